import { isDeepStrictEqual } from 'node:util';
import { shortSeries } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import { listAt, textAt, unlessEmpty, valueAt } from '../data/values';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { secretsInSettings } from '../operator/pod/credentials';
import type { Change, OwnerChange } from './change';
import { remarksOn, type Remark } from './effect';
import { grantsGainedBy } from './grants';
import { covers, scopeOf, type Grant } from './permissions';
import { containersOf, volumesOf, type PodOwner } from './pod-owner';

const MAX_SECRETS_TO_NAME = 10;

/** A Secret of the pod's namespace that is handed to it. */
interface SecretUse {
  readonly name: string;
  /** Undefined for all of its keys. */
  readonly key?: string | undefined;
}

function usesAt(source: unknown, nameKey = 'name'): SecretUse[] {
  const name = textAt(source, [nameKey]);
  const items = unlessEmpty(listAt(source, ['items'])) ?? [source];
  return name === undefined ? [] : items.map((item) => ({ name, key: textAt(item, ['key']) }));
}

const usesInEnvironment = (container: unknown): SecretUse[] => [
  ...listAt(container, ['envFrom']).flatMap((source) => usesAt(valueAt(source, ['secretRef']))),
  ...listAt(container, ['env']).flatMap((variable) => usesAt(valueAt(variable, ['valueFrom', 'secretKeyRef']))),
];

const usesInVolume = (volume: unknown): SecretUse[] => [
  ...usesAt(valueAt(volume, ['secret']), 'secretName'),
  ...listAt(volume, ['projected', 'sources']).flatMap((source) => usesAt(valueAt(source, ['secret']))),
];

function usesOf(owner: PodOwner | undefined): SecretUse[] {
  const instance = owner?.instance;
  return [
    ...(instance ? secretsInSettings(instance.name, instance.spec).map((name) => ({ name })) : []),
    ...[...containersOf(owner).values()].flatMap(usesInEnvironment),
    ...volumesOf(owner).flatMap(usesInVolume),
  ];
}

/** A key is often given to a sidecar so that the agent does not have it. */
function usesOfAgent(owner: PodOwner | undefined): SecretUse[] {
  const agent = owner?.instance && containersOf(owner).get(AGENT_CONTAINER);
  const mounted = listAt(agent, ['volumeMounts']).flatMap((mount) => textAt(mount, ['name']) ?? []);
  return [
    ...usesInEnvironment(agent),
    ...volumesOf(owner)
      .filter((volume) => mounted.includes(textAt(volume, ['name']) ?? ''))
      .flatMap(usesInVolume),
  ];
}

const isAmong = ({ name, key }: SecretUse, uses: readonly SecretUse[]): boolean =>
  uses.some((use) => use.name === name && (use.key === undefined || use.key === key));

function newUses(who: string, now: readonly SecretUse[], earlier: readonly SecretUse[]): string[] {
  return [
    ...groupBy(
      now.filter((use) => !isAmong(use, earlier)),
      ({ name }) => name,
    ),
  ].map(([name, uses]) => {
    const keys = [...new Set(uses.flatMap(({ key }) => key ?? []))];
    const part = `the key${keys.length > 1 ? 's' : ''} ${shortSeries(keys, MAX_SECRETS_TO_NAME)} of `;
    return `${who} now read ${uses.some(({ key }) => key === undefined) ? '' : part}the Secret ${name}.`;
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
  return [...groupBy(readable, ({ namespace }) => namespace)].map(([namespace, group]) => ({
    namespace,
    names: [...new Set(group.map(({ name }) => name))],
  }));
});

/** A Secret that is handed to the pod whole is told as that. */
function throughApi(grants: readonly Grant[], own: string, uses: readonly SecretUse[]): string[] {
  const reads = readableBy(grants).flatMap(({ namespace, names }) => {
    if (names.includes(undefined)) return { namespace, what: 'every Secret' };
    const others = names.flatMap((name = '') => (namespace === own && isAmong({ name }, uses) ? [] : name));
    const what = `the Secret${others.length > 1 ? 's' : ''} ${shortSeries(others, MAX_SECRETS_TO_NAME)}`;
    return others.length > 0 ? { namespace, what } : [];
  });
  return [...groupBy(reads, ({ what }) => what)].map(
    ([what, group]) =>
      `Can now read ${what} ${scopeOf(
        group.map(({ namespace }) => namespace),
        own,
      )}, through the API server.`,
  );
}

/** The same Secret may be filled from another entry of a store. */
function newSources({ namespace }: PodOwner, uses: readonly SecretUse[], { before, after }: Change): string[] {
  return [...new Set(uses.map(({ name }) => name))].flatMap((name) => {
    const [was, is] = [before, after].map((state) => state.sourceOfSecret(namespace, name));
    const isSame = ['secretStoreRef', 'data', 'dataFrom'].every((key) =>
      isDeepStrictEqual(valueAt(was, ['spec', key]), valueAt(is, ['spec', key])),
    );
    return !is || isSame
      ? []
      : `Its Secret ${name} is now filled from other entries of a store, by the ${is.kind} ${is.metadata.name}.`;
  });
}

function gainsOf(each: OwnerChange, change: Change): string[] {
  const { owner, baseline } = each;
  const [now, earlier] = [usesOf(owner), usesOf(baseline)];
  return [
    ...throughApi(grantsGainedBy(each, change), owner.namespace, now),
    ...newUses('Can', now, earlier),
    ...newUses(
      "The agent's own container can",
      usesOfAgent(owner).filter((use) => isAmong(use, earlier)),
      usesOfAgent(baseline),
    ),
    ...newSources(
      owner,
      now.filter((use) => isAmong(use, earlier)),
      change,
    ),
  ];
}

export function secretEffects(change: Change): Remark[] {
  return change.owners.flatMap((each) => remarksOn(each.owner.id, gainsOf(each, change)));
}
