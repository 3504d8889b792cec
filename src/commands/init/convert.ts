import { isAbsolute } from 'node:path';
import { relativePath } from '../../config/load/files';
import { groupBy } from '../../data/groups';
import { withoutEmpty, type Data } from '../../data/values';
import { safeSegment } from '../../kube/layout';
import { qualifiedName, type KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { DOCUMENT_SEPARATOR, toYaml } from '../../kube/yaml';
import { identityOf } from '../../network/model';
import {
  API_VERSION,
  CLUSTER_DEFAULTS_KIND,
  CLUSTER_DEFAULTS_NAME,
  isInstanceObject,
  OPERATOR_VERSION_ANNOTATION,
} from '../../operator/kinds';
import type { EnvironmentPlan } from './config-outline';
import type { NewFile } from './scaffold';
import { fileAt, type Survey } from './survey';

const COPIES_FOLDER = 'included';

interface Conversion extends Pick<EnvironmentPlan, 'instances' | 'clusterDefaults' | 'include'> {
  /** The files that are included where they are. */
  readonly inPlace: ReadonlySet<string>;
  readonly copies: readonly NewFile[];
  readonly notices: readonly string[];
}

const fileOf = ({ origin }: LocatedObject): string => fileAt(origin());

function instanceEntry({ metadata, spec }: KubeObject): Data {
  // Only our own render of `policy: operator` has that annotation.
  const { [OPERATOR_VERSION_ANNOTATION]: renderedFor, ...annotations } = metadata.annotations ?? {};
  const { name, namespace, labels } = metadata;
  return { name, namespace, policy: renderedFor && 'operator', ...withoutEmpty({ labels, annotations, spec }) };
}

/** `clusterDefaults` has no place for labels or annotations. */
function isBareClusterDefaults({ apiVersion, kind, metadata: { name, ...more } }: KubeObject): boolean {
  const isSingleton = apiVersion === API_VERSION && kind === CLUSTER_DEFAULTS_KIND && name === CLUSTER_DEFAULTS_NAME;
  return isSingleton && Object.keys(withoutEmpty(more)).length === 0;
}

function copyPath({ kind, metadata: { name, namespace } }: KubeObject): string {
  const folder = namespace === undefined ? [] : [safeSegment(namespace)];
  return [COPIES_FOLDER, ...folder, `${safeSegment(`${kind.toLowerCase()}.${name}`)}.yaml`].join('/');
}

/**
 * Turns instances into entries of the config. A file with nothing to change is included where it is; all else is copied.
 * `cleaned` is `written`, less what the cluster added and what the operator makes.
 */
export function convert(
  written: readonly LocatedObject[],
  cleaned: readonly LocatedObject[],
  { untouchable, secrets, isRendered }: Survey,
  directory: string,
): Conversion {
  const secretIds = new Set(secrets.map(identityOf));
  const defaults = cleaned.find(
    (located) => !untouchable.has(fileOf(located)) && isBareClusterDefaults(located.object),
  )?.object;
  const fateOf = (object: KubeObject): 'instance' | 'defaults' | 'secret' | 'rendered' | 'kept' => {
    if (isInstanceObject(object)) return 'instance';
    if (object === defaults) return 'defaults';
    if (secretIds.has(identityOf(object))) return 'secret';
    return isRendered(object) ? 'rendered' : 'kept';
  };
  const pathOf = (file: string): string => relativePath(directory, file);
  const isInside = (file: string): boolean => !pathOf(file).startsWith('../') && !isAbsolute(pathOf(file));
  const unchanged = new Set(cleaned.map(({ object }) => object).filter((object) => fateOf(object) === 'kept'));
  const inPlace = [...groupBy(written, fileOf)]
    .filter(
      ([file, objects]) =>
        untouchable.has(file) || (isInside(file) && objects.every(({ object }) => unchanged.has(object))),
    )
    .map(([file]) => file);

  const staying = new Set(inPlace);
  const moving = cleaned.filter((located) => !staying.has(fileOf(located))).map(({ object }) => object);
  const byFate = groupBy(moving, fateOf);
  const copies = [...groupBy(byFate.get('kept') ?? [], copyPath)].map(([path, objects]) => ({
    path,
    text: objects.map(toYaml).join(DOCUMENT_SEPARATOR),
  }));
  const replaced = (byFate.get('rendered') ?? []).map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  return {
    instances: (byFate.get('instance') ?? []).map(instanceEntry),
    clusterDefaults: defaults && (defaults.spec ?? {}),
    // A leading ! would mean "leave out".
    include: [...inPlace.map((file) => pathOf(file).replace(/^!/, './!')), ...copies.map(({ path }) => path)],
    inPlace: staying,
    copies,
    notices: [
      ...inPlace
        .filter((file) => untouchable.has(file))
        .map(
          (file) =>
            `${file} holds a secret or a mistake, so nothing was copied out of it. It is included where it is: correct it there.`,
        ),
      ...(byFate.get('secret') ?? []).map(
        ({ metadata }) =>
          `The Secret ${qualifiedName(metadata)} is left out, since the output is committed. Keep it in the cluster by other means.`,
      ),
      ...(replaced.length > 0 ? [`Now rendered from the operator's settings: ${replaced.join(', ')}.`] : []),
    ],
  };
}
