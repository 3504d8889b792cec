import { groupBy } from '../data/groups';
import { compareText } from '../data/values';
import { applicationFolder, ARGOCD_FOLDER, fitted, NAMESPACES_FOLDER, PLATFORM_FOLDER } from '../kube/layout';
import { MAX_LABEL_LENGTH } from '../kube/names';
import type { RenderedObject, ResolvedEnvironment } from './model';

export interface PlannedApplication {
  readonly name: string;
  /** The name without the prefix and the environment. */
  readonly shortName: string;
  readonly folder: string;
  readonly objects: readonly RenderedObject[];
}

export const DEFAULT_PREFIX = 'openclaw';

function shortName(folder: string): string {
  if (folder === ARGOCD_FOLDER) return 'root';
  if (folder === PLATFORM_FOLDER) return 'operator';
  const name = folder.slice(folder.lastIndexOf('/') + 1).replace(/_$/, '');
  return `${folder.startsWith(`${NAMESPACES_FOLDER}/`) ? 'ns' : 'app'}.${name}`;
}

/**
 * Argo CD 2 writes an Application's name into `app.kubernetes.io/instance` and claims whatever bears it.
 * So the name fits in a label, and has dots, which the name of an instance never has.
 */
export function applicationName({ name, argocd }: Pick<ResolvedEnvironment, 'name' | 'argocd'>, short: string): string {
  return fitted(`${argocd?.prefix ?? DEFAULT_PREFIX}.${name}.${short}`, MAX_LABEL_LENGTH);
}

export function planApplication(
  environment: Pick<ResolvedEnvironment, 'name' | 'argocd'>,
  folder: string,
  objects: readonly RenderedObject[],
): PlannedApplication {
  const short = shortName(folder);
  return { name: applicationName(environment, short), shortName: short, folder, objects };
}

/** One Application for each folder that holds objects. An object's folder depends on that object alone. */
export function planApplications(
  environment: Pick<ResolvedEnvironment, 'name' | 'argocd'>,
  objects: readonly RenderedObject[],
): PlannedApplication[] {
  const folders = groupBy(objects, ({ file }) => applicationFolder(file));
  return [...folders]
    .sort(([a], [b]) => compareText(a, b))
    .map(([folder, members]) => planApplication(environment, folder, members));
}
