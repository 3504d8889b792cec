import { posix } from 'node:path';
import type { ArgoCdConfig } from '../../../imports/config';
import type { RenderedObject, ResolvedEnvironment } from '../../config/model';
import { ARGOCD_DEFAULTS } from '../../config/schema/argocd';
import { groupBy } from '../../data/groups';
import { compareText, unlessEmpty } from '../../data/values';
import { COMPARE_OPTIONS, SYNC_OPTIONS } from '../../kube/argocd';
import { applicationFolder, ARGOCD_FOLDER, fitted, NAMESPACES_FOLDER, PLATFORM_FOLDER } from '../../kube/layout';
import { MAX_LABEL_LENGTH } from '../../kube/names';
import type { KubeObject } from '../../kube/object';
import { API_GROUP, INSTANCE_KIND } from '../../operator/kinds';
import { writeBacks } from '../../operator/write-backs';

export interface PlannedApplication {
  readonly name: string;
  /** The name without the prefix and the environment. */
  readonly shortName: string;
  readonly folder: string;
  readonly objects: readonly RenderedObject[];
}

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
  return fitted(`${argocd?.prefix ?? ARGOCD_DEFAULTS.prefix}.${name}.${short}`, MAX_LABEL_LENGTH);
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

export const ARGOCD_GROUP = 'argoproj.io';
export const ARGOCD_API_VERSION = `${ARGOCD_GROUP}/v1alpha1`;

export interface Destination {
  readonly server?: string;
  readonly name?: string;
  readonly namespace: string;
}

/** What all of an environment's Argo CD objects share. */
export interface ArgoCdSettings extends ArgoCdConfig {
  readonly environment: string;
  readonly project: string;
  readonly namespace: string;
  /** A team's file must not change the project, which then allows every namespaced kind. */
  readonly hasTeams?: boolean;
}

/** When a namespace leaves Git, this revokes its policies. In the foreground it would destroy a pruned instance's volume. */
const DELETE_IN_BACKGROUND = 'resources-finalizer.argocd.argoproj.io/background';

/** The default diff shows a CRD default inside a list as drift for ever. */
const SERVER_SIDE_DIFF = 'ServerSideDiff=true';

const ROOT_ANNOTATIONS = {
  // With IncludeMutationWebhook it would see each change to an Application's own status as drift.
  [COMPARE_OPTIONS]: SERVER_SIDE_DIFF,
  // A root that is renamed must apply its successor before it deletes itself.
  [SYNC_OPTIONS]: 'PruneLast=true',
};

/** Otherwise a default that comes back is taken for a webhook's work and discarded, so a removed field is never synced. */
const ANNOTATIONS = { [COMPARE_OPTIONS]: `${SERVER_SIDE_DIFF},IncludeMutationWebhook=true` };

const COMMON_OPTIONS = ['ServerSideApply=true', 'ApplyOutOfSyncOnly=true', 'PrunePropagationPolicy=background'];

/** About twenty minutes, for the operator's Application to bring the CRDs. Endless retries would block the next commit. */
const RETRY = { limit: 10, backoff: { duration: '10s', factor: 2, maxDuration: '3m' } };

/** Argo CD sets and clears these itself. One that goes while the root compares would start a sync with nothing to do. */
const PASSING_FIELDS = {
  group: ARGOCD_GROUP,
  kind: 'Application',
  jsonPointers: ['/metadata/annotations/argocd.argoproj.io~1refresh', '/operation', '/status'],
};

function ignoreDifferences(objects: readonly RenderedObject[]): object[] {
  return objects
    .flatMap(({ role, instance }) => (role === 'instance' && instance ? [instance] : []))
    .sort((a, b) => compareText(a.id, b.id))
    .flatMap(({ name, namespace, spec }) => {
      const written = writeBacks(spec).map(({ path }) => `/spec/${path.join('/')}`);
      // The diff is a dry run with Git's values in those fields, which raises the generation.
      const jsonPointers = [...written, '/metadata/generation'];
      return written.length > 0 ? [{ group: API_GROUP, kind: INSTANCE_KIND, name, namespace, jsonPointers }] : [];
    });
}

export function application(
  settings: ArgoCdSettings,
  { name, folder, objects }: PlannedApplication,
  destination: Destination,
): KubeObject {
  const isRoot = folder === ARGOCD_FOLDER;
  const ignored = unlessEmpty(ignoreDifferences(objects));
  return {
    apiVersion: ARGOCD_API_VERSION,
    kind: 'Application',
    metadata: {
      name,
      namespace: settings.namespace,
      annotations: isRoot ? ROOT_ANNOTATIONS : ANNOTATIONS,
      finalizers: isRoot || folder === PLATFORM_FOLDER ? undefined : [DELETE_IN_BACKGROUND],
    },
    spec: {
      project: settings.project,
      destination,
      source: {
        repoURL: settings.repoURL,
        targetRevision: settings.revision ?? ARGOCD_DEFAULTS.revision,
        path: posix.join(settings.path ?? ARGOCD_DEFAULTS.path, settings.environment, folder),
        directory: { recurse: true },
      },
      ignoreDifferences: isRoot ? [PASSING_FIELDS] : ignored,
      syncPolicy: {
        automated: { prune: true, selfHeal: true },
        retry: RETRY,
        syncOptions: [
          ...COMMON_OPTIONS,
          // Elsewhere it would undo the order of pruning, and wait for an agent that may never be healthy.
          ...(folder === PLATFORM_FOLDER ? ['PruneLast=true'] : []),
          ...(ignored ? ['RespectIgnoreDifferences=true'] : []),
        ],
      },
    },
  };
}
