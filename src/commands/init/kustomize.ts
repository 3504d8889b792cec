import { basename, dirname, resolve } from 'node:path';
import { displayPath, isInside } from '../../config/load/files';
import { inputFinding, type Report } from '../../data/findings/finding';
import type { Located, Path, Place } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { isData, listAt, textAt } from '../../data/values';
import { builtInScope, soundsClusterScoped } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { CLUSTER_DEFAULTS_KIND } from '../../operator/kinds';

/** The files that were read, by absolute path. */
export interface Inputs {
  readonly kustomizations: ReadonlyMap<string, Located<unknown>>;
  readonly manifests: ReadonlyMap<string, readonly LocatedObject[]>;
}

/** What is applied as one: a kustomization that no other names, or a file that is below none. */
export interface Root {
  readonly file: string;
  readonly objects: readonly LocatedObject[];
}

/** `bases` is the older name, and kustomize puts its entries last. */
const RESOURCE_KEYS = ['resources', 'bases'];
const UNDERSTOOD = ['apiVersion', 'kind', 'metadata', 'namespace', ...RESOURCE_KEYS];

export const isKustomization = (file: string): boolean => /^kustomization\.ya?ml$/.test(basename(file));

/** The object in a namespace, unless its kind has none. */
export function inNamespace(located: LocatedObject, namespace: string | undefined): LocatedObject {
  const { object, origin } = located;
  const hasNone =
    builtInScope(object) === 'Cluster' || object.kind === CLUSTER_DEFAULTS_KIND || soundsClusterScoped(object.kind);
  if (namespace === undefined || namespace === object.metadata.namespace || hasNone) return located;
  return { object: { ...object, metadata: { ...object.metadata, namespace } }, origin };
}

/**
 * Follows the `resources` and `namespace` of each kustomization. Any other key is an error, as it would change the objects.
 * `isPassedOver` tells the paths that may be named and are not among the inputs.
 */
export function rootsOf(
  { kustomizations, manifests }: Inputs,
  isPassedOver: (path: string) => boolean,
  report: Report,
): Root[] {
  const inFolder = new Map([...kustomizations.keys()].map((file) => [dirname(file), file]));
  const resourcesOf = (file: string): { name: string; at: Path; target: string }[] =>
    RESOURCE_KEYS.flatMap((key) =>
      listAt(kustomizations.get(file)?.value, [key]).map((entry, index) => {
        const path = resolve(dirname(file), String(entry));
        return { name: quote(String(entry)), at: [key, index], target: inFolder.get(path) ?? path };
      }),
    );

  function build(file: string, ancestors: readonly string[]): readonly LocatedObject[] {
    const kustomization = kustomizations.get(file);
    if (!kustomization) return manifests.get(file) ?? [];
    const { value, origin } = kustomization;
    const refuse = (cause: string, place: Place): [] => {
      const fix = `Give --manifests the output of: kubectl kustomize ${displayPath(dirname(ancestors[0] ?? file))}`;
      report(inputFinding('invalid-value', `${cause} ${fix}`, place));
      return [];
    };
    for (const key of Object.keys(isData(value) ? value : {}).filter((each) => !UNDERSTOOD.includes(each)))
      refuse(`kustomize is not run, so what ${key} does would be lost.`, origin(key));
    const objects = resourcesOf(file).flatMap(({ name, at, target }) => {
      if (ancestors.includes(target)) return refuse(`${name} leads back to itself.`, origin(...at));
      return kustomizations.has(target) || manifests.has(target) || isPassedOver(target)
        ? build(target, [...ancestors, file])
        : refuse(`${name} is not among the manifests that were given.`, origin(...at));
    });
    return objects.map((located) => inNamespace(located, textAt(value, ['namespace'])));
  }

  const named = new Set([...kustomizations.keys()].flatMap(resourcesOf).map(({ target }) => target));
  const isLoose = (file: string): boolean => ![...inFolder.keys()].some((folder) => isInside(file, folder));
  return [...kustomizations.keys(), ...[...manifests.keys()].filter(isLoose)]
    .filter((file) => !named.has(file))
    .map((file) => ({ file, objects: build(file, []) }));
}
