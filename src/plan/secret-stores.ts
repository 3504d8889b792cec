import { isDeepStrictEqual } from 'node:util';
import { series } from '../data/findings/wording';
import { listAt, textAt, valueAt } from '../data/values';
import { groupOf } from '../kube/object';
import type { Change, ObjectChange, OwnerChange } from './change';
import { newAmong, onlyIf, remarksOn, type Remark } from './effect';
import { podAnnotationsOf, volumesOf, type PodOwner } from './pod-owner';
import { idOf } from './state';

// Secrets that come from a store outside the cluster with no Secret between, or go to one.

const VAULT = 'vault.hashicorp.com/';

/** The Secrets Store CSI driver mounts them. */
function throughVolumes(owner: PodOwner | undefined): string[] {
  return volumesOf(owner)
    .flatMap((volume) => textAt(volume, ['csi', 'volumeAttributes', 'secretProviderClass']) ?? [])
    .map((name) => `Can now read the secrets of the SecretProviderClass ${name}.`);
}

/** Vault's injector writes them into every container. The role counts too, since a template may read all that it can. */
function throughVault(owner: PodOwner | undefined): string[] {
  const annotations = podAnnotationsOf(owner);
  if (!/^(1|t|true)$/i.test(annotations[`${VAULT}agent-inject`] ?? '')) return [];
  return Object.entries(annotations).flatMap(([key, value]) => [
    ...onlyIf(key === `${VAULT}role`, `Now logs in to Vault with the role ${value}.`),
    ...onlyIf(key.startsWith(`${VAULT}agent-inject-secret-`) && value, `Can now read ${value} in Vault.`),
  ]);
}

const readsOf = (owner: PodOwner | undefined): string[] => [...throughVolumes(owner), ...throughVault(owner)];

const newReads = ({ owner, baseline }: OwnerChange): string[] => newAmong(readsOf(owner), readsOf(baseline));

/** Where the spec of a PushSecret is, in the kinds of External Secrets that have one. */
const PUSH_SPEC = new Map([
  ['PushSecret', ['spec']],
  ['ClusterPushSecret', ['spec', 'pushSecretSpec']],
]);

/** What decides which values are pushed, and where to. */
const PUSHED = ['selector', 'secretStoreRefs', 'data', 'dataTo', 'template'];

function newPushes({ object, earlier }: ObjectChange): string[] {
  const path = PUSH_SPEC.get(object.kind);
  if (!path || groupOf(object) !== 'external-secrets.io') return [];
  const deciding = [...PUSHED.map((key) => [...path, key]), ['spec', 'namespaceSelectors']];
  if (deciding.every((each) => isDeepStrictEqual(valueAt(object, each), valueAt(earlier, each)))) return [];
  const name = textAt(object, [...path, 'selector', 'secret', 'name']);
  const stores = listAt(object, [...path, 'secretStoreRefs']).map((store) => textAt(store, ['name']) ?? '');
  const what = name === undefined ? 'the secrets that it selects' : `the Secret ${name}`;
  const where = stores.length === 0 || stores.includes('') ? 'the stores that it selects' : series(stores, 'and');
  return [`A new or changed ${object.kind} copies ${what} to ${where}.`];
}

export function secretStoreEffects({ owners, objects }: Change): Remark[] {
  return [
    ...owners.flatMap((change) => remarksOn(change.owner.id, newReads(change))),
    ...objects.flatMap((change) => remarksOn(idOf(change.object), newPushes(change))),
  ];
}
