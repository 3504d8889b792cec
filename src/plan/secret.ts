import { isDeepStrictEqual } from 'node:util';
import type { Container, KeyToPath, Volume } from '../../imports/k8s';
import { series, shortSeries } from '../data/findings/wording';
import { collate, distinct } from '../data/groups';
import { oncePer } from '../data/memoize';
import { listAt, textAt, unlessEmpty, valueAt } from '../data/values';
import { groupOf } from '../kube/object';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { secretsInSettings } from '../operator/pod/credentials';
import {
  perObject,
  perOwner,
  type Change,
  type EffectReader,
  type ObjectChange,
  type OwnerChange,
  type PodOwner,
} from './change';
import { newAmong, onlyIf } from './effect';
import { covers, grantsGainedBy, scopeOf, type Grant } from './rbac';

const MAX_SECRETS_TO_NAME = 10;

/** A Secret of the pod's namespace that is handed to it. */
interface SecretUse {
  readonly name: string;
  /** Undefined for all of its keys. */
  readonly key?: string | undefined;
}

const usesOfItems = (name: string | undefined, items: readonly KeyToPath[] | undefined): SecretUse[] =>
  name === undefined ? [] : (unlessEmpty(items)?.map(({ key }) => ({ name, key })) ?? [{ name }]);

const usesInEnvironment = ({ envFrom = [], env = [] }: Container): SecretUse[] =>
  [...envFrom.map(({ secretRef }) => secretRef), ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef)].filter(
    (reference): reference is SecretUse => reference?.name !== undefined,
  );

const usesInVolume = ({ secret, projected }: Volume): SecretUse[] => [
  ...usesOfItems(secret?.secretName, secret?.items),
  ...(projected?.sources ?? []).flatMap((source) => usesOfItems(source.secret?.name, source.secret?.items)),
];

export function usesOf(owner: PodOwner | undefined): SecretUse[] {
  if (!owner) return [];
  const { instance, pod } = owner;
  return [
    ...(instance ? secretsInSettings(instance.name, instance.spec).map((name) => ({ name })) : []),
    ...pod.containers.flatMap(usesInEnvironment),
    ...pod.volumes.flatMap(usesInVolume),
  ];
}

/** A key is often given to a sidecar so that the agent does not have it. */
function usesOfAgent(owner: PodOwner | undefined): SecretUse[] {
  const agent = owner?.instance && owner.pod.containers.find(({ name }) => name === AGENT_CONTAINER);
  if (!agent) return [];
  const mounted = owner.pod.volumes.filter(({ name }) => agent.volumeMounts?.some((mount) => mount.name === name));
  return [...usesInEnvironment(agent), ...mounted.flatMap(usesInVolume)];
}

const isAmong = ({ name, key }: SecretUse, uses: readonly SecretUse[]): boolean =>
  uses.some((use) => use.name === name && (use.key === undefined || use.key === key));

function newUses(who: string, now: readonly SecretUse[], earlier: readonly SecretUse[]): string[] {
  const gained = now.filter((use) => !isAmong(use, earlier));
  return collate(gained, 'name', 'key').map(([name, used]) => {
    const keys = distinct(used.filter((key) => key !== undefined));
    const part = `the key${keys.length > 1 ? 's' : ''} ${shortSeries(keys, MAX_SECRETS_TO_NAME)} of `;
    return `${who} now read ${used.includes(undefined) ? '' : part}the Secret ${name}.`;
  });
}

/** The default roles of Kubernetes that read Secrets. */
const SECRET_READERS = ['cluster-admin', 'admin', 'edit'].map((name) => `ClusterRole ${name}`);

/** The Secrets that some grants can read, by namespace. An undefined name stands for all. */
const readableBy = oncePer((grants: readonly Grant[]) => {
  const readable = grants.flatMap(({ namespace, permissions, unknownRole = '' }) => {
    const reading = permissions.filter((held) =>
      ['get', 'list', 'watch'].some((verb) => covers(held, { verb, group: '', resource: 'secrets', name: held.name })),
    );
    const names = SECRET_READERS.includes(unknownRole) ? [undefined] : reading.map(({ name }) => name);
    return names.map((name) => ({ namespace, name }));
  });
  return collate(readable, 'namespace', 'name').map(([namespace, names]) => ({ namespace, names: distinct(names) }));
});

/** A Secret that is handed to the pod whole is reported as that, and not here. */
function throughApi(grants: readonly Grant[], own: string, uses: readonly SecretUse[]): string[] {
  const reads = readableBy(grants).flatMap(({ namespace, names }) => {
    if (names.includes(undefined)) return { namespace, what: 'every Secret' };
    const others = names.flatMap((name = '') => (namespace === own && isAmong({ name }, uses) ? [] : name));
    const what = `the Secret${others.length > 1 ? 's' : ''} ${shortSeries(others, MAX_SECRETS_TO_NAME)}`;
    return others.length > 0 ? { namespace, what } : [];
  });
  return collate(reads, 'what', 'namespace').map(
    ([what, namespaces]) => `Can now read ${what} ${scopeOf(namespaces, own)}, through the API server.`,
  );
}

/** The same Secret may be filled from another entry of a store. */
function newSources({ namespace }: PodOwner, uses: readonly SecretUse[], { before, after }: Change): string[] {
  return distinct(uses.map(({ name }) => name)).flatMap((name) => {
    const [was, is] = [before, after].map((cluster) => cluster.sourceOfSecret(namespace, name));
    const isSame = ['secretStoreRef', 'data', 'dataFrom'].every((key) =>
      isDeepStrictEqual(valueAt(was, ['spec', key]), valueAt(is, ['spec', key])),
    );
    return !is || isSame
      ? []
      : `Its Secret ${name} is now filled from other entries of a store, by the ${is.kind} ${is.metadata.name}.`;
  });
}

const VAULT = 'vault.hashicorp.com/';

/** What the Secrets Store CSI driver mounts, and what Vault's injector writes. No Secret holds these. */
function readsOfStores(owner: PodOwner | undefined): string[] {
  const { volumes = [], annotations = {} } = owner?.pod ?? {};
  const isInjected = /^(1|t|true)$/i.test(annotations[`${VAULT}agent-inject`] ?? '');
  return [
    ...volumes
      .flatMap(({ csi }) => csi?.volumeAttributes?.secretProviderClass ?? [])
      .map((name) => `Can now read the secrets of the SecretProviderClass ${name}.`),
    ...Object.entries(isInjected ? annotations : {}).flatMap(([key, value]) => [
      // A template may read all that the role can.
      ...onlyIf(key === `${VAULT}role`, `Now logs in to Vault with the role ${value}.`),
      ...onlyIf(key.startsWith(`${VAULT}agent-inject-secret-`) && value, `Can now read ${value} in Vault.`),
    ]),
  ];
}

function gainsOf(each: OwnerChange, change: Change): string[] {
  const { owner, baseline } = each;
  const [now, earlier] = [usesOf(owner), usesOf(baseline)];
  const isOld = (use: SecretUse): boolean => isAmong(use, earlier);
  return [
    ...throughApi(grantsGainedBy(each, change), owner.namespace, now),
    ...newUses('Can', now, earlier),
    ...newUses("The agent's own container can", usesOfAgent(owner).filter(isOld), usesOfAgent(baseline)),
    ...newSources(owner, now.filter(isOld), change),
    ...newAmong(readsOfStores(owner), readsOfStores(baseline)),
  ];
}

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

export const SECRETS: EffectReader = {
  id: 'secret-gained',
  kind: 'secret',
  fields: /secret|rbac|account|volumeMounts|vault/i,
  reads: [perOwner(gainsOf), perObject(newPushes)],
};
