import { series } from '../data/findings/wording';
import { listAt, textAt, valueAt } from '../data/values';
import { listedOptions, SYNC_OPTIONS } from '../kube/argocd';
import type { KubeObject } from '../kube/object';
import { claimsDeletedWith } from '../operator/deletion';
import type { ReconciledInstance } from '../operator/pod/template-inputs';
import { BROWSER_VOLUME, claimOf, DATA_VOLUME, isProvisioned, isScaled } from '../operator/volumes';
import { isProtected } from '../query/changes';
import type { Change, ObjectChange, OwnerChange } from './change';
import { newAmong, onlyIf, remarksOn, type Remark } from './effect';
import { claimsOf, type PodOwner } from './pod-owner';
import { restartOf } from './restart';
import { idOf } from './state';

/** What goes with an object of each kind. */
const CONTENTS: Readonly<Record<string, string>> = {
  Namespace: 'every instance and volume in it',
  CustomResourceDefinition: 'every object of its kind',
  PersistentVolumeClaim: 'its data',
  PersistentVolume: 'its data, unless its reclaim policy retains that',
};

const theClaims = (names: readonly string[]): string =>
  `the claim${names.length > 1 ? 's' : ''} ${series(names, 'and')}`;

/** Whether the StatefulSet makes a claim for each replica. */
function hasReplicaClaims({ instance, object }: PodOwner): boolean {
  if (instance) return isScaled(instance.spec) && DATA_VOLUME.isOn(instance.spec);
  return listAt(object, ['spec', 'volumeClaimTemplates']).length > 0;
}

const deletesClaims = (statefulSet: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean =>
  textAt(statefulSet, ['spec', 'persistentVolumeClaimRetentionPolicy', when]) === 'Delete';

function removedOwner(owner: PodOwner): string[] {
  const { instance, object } = owner;
  const claims = claimsOf(owner);
  if (isProtected(object)) {
    const isStateful = claims.length > 0 || hasReplicaClaims(owner);
    return isStateful ? ['Leaves Git and stays in the cluster with its volumes, until someone deletes it.'] : [];
  }
  const owned = instance ? claimsDeletedWith(instance.name, instance.spec) : [];
  const left = newAmong(claims, owned);
  const deletesReplicas = deletesClaims(object, 'whenDeleted');
  return [
    ...(owned.length > 0 ? [`Is deleted, and ${theClaims(owned)} with it.`] : []),
    ...(instance && !DATA_VOLUME.isOn(instance.spec)
      ? ['Is deleted, and its data with it, since it has no volume.']
      : []),
    ...(hasReplicaClaims(owner)
      ? [
          `Is deleted, and ${deletesReplicas ? 'the claims of its replicas with it' : 'leaves the claims of its replicas behind'}.`,
        ]
      : []),
    ...(left.length > 0 ? [`Is deleted, and leaves ${theClaims(left)} behind.`] : []),
  ];
}

function removedObject(object: KubeObject): string[] {
  const { kind } = object;
  if (!Object.hasOwn(CONTENTS, kind)) return [];
  if (!isProtected(object)) return [`The ${kind} is deleted, with ${CONTENTS[kind] ?? ''}.`];
  return kind.startsWith('PersistentVolume') ? [`The ${kind} leaves Git, and stays in the cluster with its data.`] : [];
}

/** The operator deletes the claim that it made for the browser, once that has no use for one. */
function deletedClaims({ name, spec: before }: ReconciledInstance, { spec: now }: ReconciledInstance): string[] {
  const own = name + BROWSER_VOLUME.suffix;
  const isDropped = !BROWSER_VOLUME.isOn(now) && !now.chromium?.persistence?.existingClaim;
  return isDropped && claimOf(BROWSER_VOLUME, name, before) === own ? [own] : [];
}

/** A claim that the instance made and now names in `existingClaim` is no longer released. */
function newlyAtRisk({ name, spec: before }: ReconciledInstance, { spec: now }: ReconciledInstance): string[] {
  const own = name + DATA_VOLUME.suffix;
  if (!isProvisioned(DATA_VOLUME, before) || claimsDeletedWith(name, before).includes(own)) return [];
  const isNamed = !isProvisioned(DATA_VOLUME, now) && claimOf(DATA_VOLUME, name, now) === own;
  return isNamed || claimsDeletedWith(name, now).includes(own) ? [own] : [];
}

function changedInstance(before: ReconciledInstance, after: ReconciledInstance, isRestarted: boolean): string[] {
  const [{ restoreFrom }, atRisk] = [after.spec, newlyAtRisk(before, after)];
  const isErased = isRestarted && !before.spec.suspended && !DATA_VOLUME.isOn(before.spec);
  return [
    ...(isErased ? ['Loses its data when its pod stops, since it has no volume.'] : []),
    ...(restoreFrom && restoreFrom !== before.spec.restoreFrom ? [`Restores ${restoreFrom} over its data.`] : []),
    ...(atRisk.length > 0 ? [`Deleting it would now delete ${theClaims(atRisk)} too.`] : []),
  ];
}

function changedStatefulSet(before: KubeObject, after: KubeObject): string[] {
  const [was = 1, is = 1] = [before, after].map((each) => Number(valueAt(each, ['spec', 'replicas']) ?? 1));
  const isNew = (when: 'whenDeleted' | 'whenScaled'): boolean =>
    deletesClaims(after, when) && !deletesClaims(before, when);
  return [
    ...(is < was && deletesClaims(after, 'whenScaled')
      ? [`Goes from ${was} replicas to ${is}, and deletes the claims of the others.`]
      : onlyIf(isNew('whenScaled'), 'Scaling it down would now delete the claims of the replicas that go.')),
    ...onlyIf(isNew('whenDeleted'), 'Deleting it would now delete the claims of its replicas too.'),
  ];
}

/** The settings of a claim or a volume under which its data can go. */
function hazardsOf(object: KubeObject | undefined): string[] {
  if (!object?.kind.startsWith('PersistentVolume')) return [];
  const options = listedOptions(textAt(object.metadata, ['annotations', SYNC_OPTIONS]));
  return [
    ...onlyIf(
      options.includes('Force=true'),
      `Argo CD may now delete the ${object.kind} and create it again, without its data.`,
    ),
    ...onlyIf(
      ['Delete', 'Recycle'].includes(textAt(object, ['spec', 'persistentVolumeReclaimPolicy']) ?? ''),
      'The PersistentVolume now loses its data when its claim is deleted.',
    ),
  ];
}

function changedOwner(change: OwnerChange): string[] {
  const { owner, earlier } = change;
  if (!earlier) return [];
  const [before, after] = [earlier.instance, owner.instance];
  const deleted = before && after ? deletedClaims(before, after) : [];
  const left = newAmong(claimsOf(earlier), [...claimsOf(owner), ...deleted]);
  return [
    ...(deleted.length > 0 ? [`The operator deletes ${theClaims(deleted)}, with ${BROWSER_VOLUME.holds}.`] : []),
    ...(left.length > 0 ? [`Leaves ${theClaims(left)} behind, and starts without that data.`] : []),
    ...(hasReplicaClaims(earlier) && !hasReplicaClaims(owner)
      ? ['Leaves the claims of its replicas behind, and starts without that data.']
      : []),
    ...(!after && hasReplicaClaims(owner) ? changedStatefulSet(earlier.object, owner.object) : []),
    ...(before && after ? changedInstance(before, after, restartOf(change) !== undefined) : []),
  ];
}

export function dataEffects({ before, after, objects, removed, owners }: Change): Remark[] {
  const losesProtection = ({ object, earlier }: ObjectChange): boolean =>
    earlier !== undefined &&
    isProtected(earlier) &&
    !isProtected(object) &&
    (Object.hasOwn(CONTENTS, object.kind) || after.owners.get(object)?.instance !== undefined);
  return [
    ...removed.flatMap((object) => {
      const owner = before.owners.get(object);
      return remarksOn(idOf(object), owner ? removedOwner(owner) : removedObject(object));
    }),
    ...owners.flatMap((change) => remarksOn(change.owner.id, changedOwner(change))),
    ...objects.flatMap(({ object, earlier }) =>
      earlier ? remarksOn(idOf(object), newAmong(hazardsOf(object), hazardsOf(earlier))) : [],
    ),
    ...objects.filter(losesProtection).map(({ object }) => ({
      object: idOf(object),
      message: `The ${object.kind} is no longer protected from pruning, so it is deleted if it leaves Git.`,
    })),
  ];
}
