import { compareText, textAt } from '../data/values';
import { isProtectedFromPruning, SYNC_OPTIONS } from '../kube/argocd';
import { isCrd, isNamespace, qualifiedName, type KubeObject } from '../kube/object';
import { Caveat } from '../network/caveats/caveat';
import type { Connection } from '../network/connections';
import { diff, type AccessChanges } from '../network/diff/diff';
import { identityOf, placedName } from '../network/model';
import type { Network } from '../network/network';
import { isInstanceObject } from '../operator/kinds';
import { isInstanceWorkload, networkOf, type NetworkOptions } from './instances';
import { linksOf, withReadableSelectors, type Link } from './links';
import { instanceSelector } from './targets';

export interface EnvironmentChanges {
  /** Undefined for manifests that are not of one rendered environment. */
  readonly environment: string | undefined;
  /** The new side has nothing for this cluster, so all of its access counts as lost. */
  readonly isAbandoned: boolean;
  readonly changes: AccessChanges;
  /** `gained` and `lost`, for people. */
  readonly links: Readonly<Record<'gained' | 'lost', readonly Link[]>>;
}

export const isProtected = ({ metadata }: KubeObject): boolean =>
  isProtectedFromPruning(textAt(metadata, ['annotations', SYNC_OPTIONS]));

/** The objects that have left the manifests, and that Argo CD is told not to prune. */
export function leftInCluster(oldObjects: readonly KubeObject[], newObjects: readonly KubeObject[]): KubeObject[] {
  const unchanged = new Set(newObjects);
  const candidates = oldObjects.filter((object) => !unchanged.has(object) && isProtected(object));
  const names = new Set(candidates.map(({ metadata }) => metadata.name));
  const present = new Set(newObjects.filter(({ metadata }) => names.has(metadata.name)).map(identityOf));
  return candidates.filter((object) => !present.has(identityOf(object)));
}

/** Instances, and the objects that are named `INSTANCE.SOMETHING`, as its policies are. */
function ofInstances(objects: readonly KubeObject[]): KubeObject[] {
  const instances = new Set(objects.filter(isInstanceObject).map(placedName));
  const isNamedAfterOne = (object: KubeObject): boolean => instances.has(placedName(object).split('.')[0] ?? '');
  return objects.filter(
    (object) => isInstanceObject(object) || (object.metadata.name.includes('.') && isNamedAfterOne(object)),
  );
}

const hasEntries = (changes: AccessChanges): boolean =>
  Object.values<readonly unknown[]>({ ...changes }).some((entries) => entries.length > 0);

/** An instance that a rule names comes twice: as itself, and as any other pod with its labels. People need one. */
function readable(network: Network, changes: readonly Connection[]): Link[] {
  const asSelector = (end: string): string => {
    const instance = network.find(end).find(isInstanceWorkload);
    return instance ? instanceSelector(instance) : end;
  };
  const keyOf = ({ from, to, allowed, namedPorts }: Connection): string =>
    JSON.stringify([from, to, allowed, namedPorts]);
  const echoes = new Set(
    changes
      .filter(({ from, to }) => network.find(from).length > 0 && network.find(to).length > 0)
      .flatMap((change) =>
        (['from', 'to'] as const)
          .filter((end) => asSelector(change[end]) !== change[end])
          .map((end) => keyOf({ ...change, [end]: asSelector(change[end]) })),
      ),
  );
  const distinct = changes.filter((change) => !echoes.has(keyOf(change)));
  return withReadableSelectors(network, linksOf(network, distinct));
}

/**
 * A retired instance stays in the cluster with its base policy, and a Namespace with its labels. Any other protected
 * object is taken to be gone, so that its protection cannot hide what a new cluster would allow.
 */
export function changesBetween(
  oldObjects: readonly KubeObject[],
  newObjects: readonly KubeObject[],
  environment: string | undefined,
  options?: NetworkOptions,
): EnvironmentChanges {
  const left = leftInCluster(oldObjects, newObjects);
  const isAbandoned = newObjects.length === 0;
  const staying = isAbandoned ? [] : left.filter((object) => !isCrd(object) && object.kind !== 'PersistentVolumeClaim');
  const retired = new Set(ofInstances(staying));
  const others = staying.filter((object) => !retired.has(object));
  const networkWith = (more: readonly KubeObject[]): Network =>
    networkOf([...newObjects, ...retired, ...more], options);
  const [before, after] = [networkOf(oldObjects, options), networkWith(others.filter(isNamespace))];
  const found = diff(before, after);

  const kept = new Set(left.filter(isInstanceObject).map(placedName));
  const retirements = after.parts.workloads
    .filter((workload) => isInstanceWorkload(workload) && kept.has(qualifiedName(workload)))
    .map((workload) => ({ workload: after.nameOf(workload), kind: workload.kind }));
  const removed = [...found.removed, ...retirements]
    .sort((a, b) => compareText(a.workload, b.workload))
    .map((change) => {
      const instance = before.find(change.workload).find(isInstanceWorkload);
      return instance ? { ...change, protected: kept.has(qualifiedName(instance)) } : change;
    });
  const matter = others.length > 0 && hasEntries(diff(networkWith(others), networkWith([])));
  const caveats = (matter ? others : []).map(
    ({ kind, metadata }) => new Caveat('not-pruned', `${kind} ${qualifiedName(metadata)}`),
  );
  return {
    environment,
    isAbandoned,
    changes: { ...found, removed, caveats: [...found.caveats, ...Caveat.merge(caveats)] },
    links: { gained: readable(after, found.gained), lost: readable(before, found.lost) },
  };
}

/** A caveat alone counts: it stands for a change that could not be evaluated. */
export const hasChanged = ({ changes }: EnvironmentChanges): boolean => hasEntries(changes);
