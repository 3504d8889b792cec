import { valueAt } from '../data/values';
import type { KubeObject } from '../kube/object';
import { isInstanceObject } from '../operator/kinds';
import { onlyHoldsClaims, withoutSettings, type PodOwner } from './pod-owner';
import { ClusterState } from './state';

/** An instance or workload that the change may touch. */
export interface OwnerChange {
  readonly owner: PodOwner;
  /** Undefined for a new one. */
  readonly earlier: PodOwner | undefined;
  /** What it is compared with: its earlier self, or for a new instance one with no settings. */
  readonly baseline: PodOwner | undefined;
}

export interface ObjectChange {
  readonly object: KubeObject;
  readonly earlier: KubeObject | undefined;
}

/** One cluster, before and after new manifests are applied to it. */
export interface Change {
  readonly before: ClusterState;
  readonly after: ClusterState;
  /** Those that are new, or in a file that differs. */
  readonly objects: readonly ObjectChange[];
  /** Those that have left the manifests, whether or not they stay in the cluster. */
  readonly removed: readonly KubeObject[];
  readonly owners: readonly OwnerChange[];
}

const ACCOUNT_NAME = ['spec', 'security', 'rbac', 'serviceAccountName'];

/** Any other object may reach an instance that is itself unchanged. So may another instance, by sharing its account. */
const concernsOnlyItself = (object: KubeObject): boolean =>
  isInstanceObject(object) && valueAt(object, ACCOUNT_NAME) === undefined;

/** What only holds claims runs no pod, so the settings that it sheds are no news. If it ever starts, it is as new. */
function baselineOf(owner: PodOwner, earlier: PodOwner | undefined): PodOwner | undefined {
  if (!earlier) return withoutSettings(owner);
  if (onlyHoldsClaims(owner)) return owner;
  return onlyHoldsClaims(earlier) ? withoutSettings(owner) : earlier;
}

/** `retained` have left the manifests and stay in the cluster. */
export function changeBetween(
  oldObjects: readonly KubeObject[],
  newObjects: readonly KubeObject[],
  retained: readonly KubeObject[],
): Change {
  const [before, after] = [new ClusterState(oldObjects), new ClusterState([...newObjects, ...retained])];
  const objects = after.objects
    .map((object) => ({ object, earlier: before.counterpart(object) }))
    .filter(({ object, earlier }) => object !== earlier);
  const removed = [...retained, ...before.objects.filter((object) => !after.counterpart(object))];
  const isLocal = [...objects.map(({ object }) => object), ...removed].every(concernsOnlyItself);
  const owners = [...after.owners.values()].flatMap((owner) => {
    const object = before.counterpart(owner.object);
    if (isLocal && object === owner.object && concernsOnlyItself(object)) return [];
    const earlier = object && before.owners.get(object);
    return { owner, earlier, baseline: baselineOf(owner, earlier) };
  });
  return { before, after, objects, removed, owners };
}
