import { policyName } from '../build/policies/base';
import { series, shortSeries } from '../data/findings/wording';
import { distinct, groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import { textAt } from '../data/values';
import { SYNC_OPTIONS } from '../kube/argocd';
import { applicationFolder } from '../kube/layout';
import { qualifiedName, type KubeObject } from '../kube/object';
import { claimsOf } from '../kube/pod';
import type { ClusterInstance } from '../operator/instance';
import { API_GROUP, INSTANCE_KIND, PLURALS } from '../operator/kinds';
import { claimOf, claimsDeletedWith, DATA_VOLUME, isProvisioned, isScaled } from '../operator/volumes';
import {
  isProtected,
  onlyHoldsClaims,
  ownersIn,
  perObject,
  perRemoved,
  type Change,
  type EffectReader,
  type ObjectChange,
  type PartedRender,
  type PodOwner,
} from './change';
import { deletesClaims, hasReplicaClaims, theClaims, usersOf } from './data';
import { newAmong, onlyIf, type DraftEffect, type Outcome } from './effect';

// What becomes of data when its object leaves the manifests, or the Application that syncs it.

export const MOVE_BY_BACKUP =
  'A volume cannot leave its namespace. Back the old instance up (the operator does so when it is deleted, given S3 credentials), and create the new one with spec.restoreFrom set to that backup.';

const PUT_BACK = 'It was not protected from pruning. To keep it, put it back before you merge.';
const RELEASE = 'To keep a claim, remove its ownerReferences in the cluster first.';
const MAX_INSTANCES_TO_NAME = 3;

/** What goes with an object of each kind. */
const CONTENTS = new Map([
  ['Namespace', 'every instance and volume in it'],
  ['CustomResourceDefinition', 'every object of its kind'],
  ['PersistentVolumeClaim', 'its data'],
  ['PersistentVolume', 'its data, unless its reclaim policy retains that'],
]);

function removedObject(object: KubeObject): Outcome[] {
  const { kind, metadata } = object;
  if (!CONTENTS.has(kind)) return [];
  if (isProtected(object)) {
    const message = `The ${kind} leaves Git, and stays in the cluster with its data.`;
    return onlyIf(kind.startsWith('PersistentVolume'), { message });
  }
  const contents = metadata.name === `${PLURALS[INSTANCE_KIND]}.${API_GROUP}` ? 'every instance' : CONTENTS.get(kind);
  return [{ id: 'volume-deleted', message: `The ${kind} is deleted, with ${contents ?? ''}.`, fix: PUT_BACK }];
}

function staysWithVolumes(owner: PodOwner): Outcome[] {
  const hasVolumes = claimsOf(owner.pod).length > 0 || hasReplicaClaims(owner);
  const message = `Leaves Git and stays in the cluster${hasVolumes ? ' with its volumes' : ''}, until someone deletes it.`;
  if (!owner.instance) return onlyIf(hasVolumes, { message });
  const { name, namespace, spec } = owner.instance;
  const owned = claimsDeletedWith(name, spec);
  const fix = `It ${spec.suspended ? 'stays suspended' : 'keeps running'} under its base policy. To retire it, run "kubectl delete -n ${namespace} openclawinstance/${name}" after the sync, then delete the NetworkPolicy ${policyName(name, 'base')}.`;
  return [
    { id: 'instance-removed', message, fix },
    ...onlyIf<Outcome>(owned.length > 0, {
      id: 'volume-deleted',
      severity: 'info',
      message: `Deleting it also deletes ${theClaims(owned)}, which the operator does not release.`,
      fix: RELEASE,
    }),
  ];
}

function isDeleted(owner: PodOwner): Outcome[] {
  const { instance, object, pod } = owner;
  const owned = instance ? claimsDeletedWith(instance.name, instance.spec) : [];
  const left = newAmong(claimsOf(pod), owned);
  const notice = (ending: string): Outcome => ({
    message: `Is deleted, and ${ending}.`,
    ...(instance && { id: 'instance-removed', fix: PUT_BACK }),
  });
  const loss = (claims: string): Outcome => ({
    id: 'volume-deleted',
    message: `Is deleted, and ${claims} with it.`,
    fix: `${PUT_BACK} ${RELEASE}`,
  });
  const ofReplicas = deletesClaims(object, 'whenDeleted')
    ? loss('the claims of its replicas')
    : notice('leaves the claims of its replicas behind');
  return [
    ...onlyIf(owned.length > 0, loss(theClaims(owned))),
    ...onlyIf(instance && !DATA_VOLUME.isOn(instance.spec), notice('its data with it, since it has no volume')),
    ...onlyIf(hasReplicaClaims(owner), ofReplicas),
    ...onlyIf(left.length > 0, notice(`leaves ${theClaims(left)} behind`)),
  ];
}

/** The new instances that get a new data volume, by the backup that they start from. */
const freshInstances = oncePer(({ owners }: Change) =>
  groupBy(
    owners
      .flatMap(({ owner, earlier }) => (earlier || onlyHoldsClaims(owner.object) ? [] : (owner.instance ?? [])))
      .filter(({ spec }) => isProvisioned(DATA_VOLUME, spec)),
    ({ spec }) => spec.restoreFrom,
  ),
);

/** A rename without `movedFrom` is one instance that leaves and another that starts afresh. That makes a notice a warning. */
function withFreshStarts(outcome: Outcome, instance: ClusterInstance, change: Change): Outcome {
  const { name, namespace, spec } = instance;
  if (!DATA_VOLUME.isOn(spec) || usersOf(change.next.cluster, namespace, claimOf(DATA_VOLUME, name, spec)).length > 0)
    return outcome;
  // Another backup is how an agent is moved. The same one is left over from its first start.
  const fresh = distinct([undefined, spec.restoreFrom]).flatMap((from) => freshInstances(change).get(from) ?? []);
  if (fresh.length === 0) return outcome;
  const neighbour = fresh.find((each) => each.namespace === namespace);
  const rename = isScaled(spec)
    ? 'Under autoScaling the volumes cannot follow a rename. Keep the old name to keep them.'
    : `If this is a rename, set movedFrom to ${qualifiedName(instance)} on the new instance${neighbour?.spec.restoreFrom ? ', and remove restoreFrom' : ''}.`;
  const names = shortSeries(fresh.map(qualifiedName), MAX_INSTANCES_TO_NAME);
  return {
    ...outcome,
    severity: 'warning',
    message: `${outcome.message} The new ${names} will not have its data.`,
    fix: `${neighbour ? rename : MOVE_BY_BACKUP} ${outcome.fix ?? ''}`,
  };
}

function removal(object: KubeObject, change: Change): Outcome[] {
  const owner = ownersIn(change.before).get(object);
  if (!owner) return removedObject(object);
  const [first, ...rest] = isProtected(object) ? staysWithVolumes(owner) : isDeleted(owner);
  return first ? [owner.instance ? withFreshStarts(first, owner.instance, change) : first, ...rest] : [];
}

/** The name of the Application that syncs each instance. */
function applicationsIn({ argocd, objects }: PartedRender): Map<KubeObject | undefined, string | undefined> {
  // An Application's path ends with its folder, which for instances has three parts.
  const folderOf = ({ spec }: KubeObject): unknown => textAt(spec, ['source', 'path'])?.split('/').slice(-3).join('/');
  const byFolder = new Map(argocd.map((application) => [folderOf(application), application.metadata.name]));
  const instances = objects.filter(({ object }) => object.kind === INSTANCE_KIND);
  return new Map(instances.map(({ object, file = '' }) => [object, byFolder.get(applicationFolder(file))]));
}

/** An Application that loses an instance, or is replaced, may delete it before another adopts it. */
function movesBetweenApplications({ previous, next, before }: Change): DraftEffect[] {
  if (previous.argocd.length === 0) return [];
  const [was, is] = [applicationsIn(previous), applicationsIn(next)];
  return next.cluster.instanceObjects.flatMap((object) => {
    const earlier = before.counterpart(object);
    const [from, to] = [was.get(earlier), is.get(object)];
    if (!earlier || isProtected(earlier) || !from || !to || from === to) return [];
    const claims = claimsDeletedWith(object.metadata.name, next.cluster.instanceOf(object).spec);
    return onlyIf(claims.length > 0, {
      about: object,
      id: 'volume-deleted',
      message: `Passes to another Application and is not protected from pruning, so the old one may delete it, and with it ${series(claims, 'and')}.`,
      fix: 'Set prune to false, and let that sync first.',
    });
  });
}

function lostProtection({ object, earlier }: ObjectChange): Outcome[] {
  const holdsData = CONTENTS.has(object.kind) || object.kind === INSTANCE_KIND;
  return onlyIf(holdsData && earlier && isProtected(earlier) && !isProtected(object), {
    id: 'data-at-risk',
    paths: [['metadata', 'annotations', SYNC_OPTIONS]],
    message: `The ${object.kind} is no longer protected from pruning, so it is deleted if it leaves Git.`,
  });
}

export const REMOVALS: EffectReader = {
  id: 'data-left',
  kind: 'data',
  reads: [perRemoved(removal), movesBetweenApplications, perObject(lostProtection)],
};
