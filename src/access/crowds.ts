import { writtenPeer } from '../config/policies/peers';
import { shortSeries } from '../findings/wording';
import { AddressSet } from '../net/address-set';
import { LabelSet } from '../net/label-set';
import { PodSet } from '../net/pod-set';
import { isPod, opposite, type Direction, type Pod } from '../reach/model';
import type { World } from '../reach/world';
import type { Party, PlainEnd, SingleEnd } from './ends';
import { misspeltNamespace } from './hints';
import type { Passage } from './passage';
import { podsStandingFor } from './pod-kinds';
import type { Fault } from './scene';

/** An end that means every pod of a set, whether or not a manifest describes it. */
export type Crowd = 'anywhere' | Exclude<PlainEnd, SingleEnd>;

const MAX_NAMED = 3;

export const TOO_MANY_KINDS: Fault = {
  fault: 'The policies tell too many kinds of pod apart to try them all. Name fewer namespaces, or add podLabels.',
};

export function isCrowd(written: PlainEnd): written is Crowd {
  if (typeof written === 'string') return written === 'anywhere';
  return !['instance', 'workload', 'namespace', 'cidr', 'ipBlock'].some((key) => key in written);
}

function setsOf(crowd: Crowd, other: Party | undefined): PodSet[] | Fault {
  if (crowd === 'anywhere') return [PodSet.ALL];
  const { namespaceSelector, podSelector } = writtenPeer(crowd);
  const labels = LabelSet.of(podSelector);
  if (namespaceSelector) return PodSet.split(LabelSet.of(namespaceSelector), labels);
  const [namespace, ...more] = new Set(other?.ends.map((end) => (isPod(end) ? end.namespace : undefined)));
  if (namespace !== undefined && more.length === 0) return [PodSet.inNamespace(namespace, labels)];
  return { fault: 'podLabels alone means the namespace of the other end, which is not in one. Add namespaces.' };
}

/** The selectors by which the other end may tell pods apart. If it is a crowd too, those of any policy. */
function peersOf(world: World, other: Party | undefined, direction: Direction): PodSet[] {
  const rules = other
    ? other.ends.filter(isPod).flatMap((pod) => world.allowancesOf(pod, direction))
    : world.parts.policies.flatMap((policy) => world.rulesOf(policy, direction));
  return rules.flatMap(({ peers }) => peers.flatMap((peer) => (peer.kind === 'pods' ? peer.pods : [])));
}

/** A namespace that no manifest describes may have the labels that are asked about. */
function unknownLabelsNote(pods: readonly Pod[]): string[] {
  const names = new Set(pods.flatMap((pod) => (pod.namespaceLabels && pod.standsFor?.namespace) ?? []));
  if (names.size === 0) return [];
  return [
    `No manifest gives the labels of ${shortSeries([...names], MAX_NAMED)}, which may be among these namespaces.`,
  ];
}

/** `direction` is the crowd's own side. `other` is the other end, unless that is a crowd too. */
export function crowdParty(world: World, crowd: Crowd, direction: Direction, other: Party | undefined): Party | Fault {
  const sets = setsOf(crowd, other);
  if (!Array.isArray(sets)) return sets;
  const peers = peersOf(world, other, opposite(direction));
  const groups = sets.map((set) => podsStandingFor(world, { set, direction, peers }));
  if (!groups.every((group) => group !== undefined)) return TOO_MANY_KINDS;
  const pods = groups.flat();
  if (crowd === 'anywhere') return { name: crowd, ends: [...pods, ...AddressSet.ALL.ranges()], isCrowd: true };
  const doubts = sets.flatMap(({ namespace }) =>
    namespace === undefined ? [] : misspeltNamespace(world, { namespace, labels: {} }),
  );
  const notes = sets.some(({ namespaceLabels }) => namespaceLabels.terms.size > 0) ? unknownLabelsNote(pods) : [];
  return { name: shortSeries(sets.map(String), MAX_NAMED), ends: pods, isCrowd: true, doubts, notes };
}

/** A pod that no manifest describes may give a rule's port name to any number: this is the passage to one that does. */
export function withNamedPorts(world: World, passage: Passage): Passage[] {
  const { from, to, ports } = passage;
  if (!isPod(to) || !to.standsFor) return [];
  const rules = [...(isPod(from) ? world.allowancesOf(from, 'egress') : []), ...world.allowancesOf(to, 'ingress')];
  const named = rules.flatMap(({ namedPorts }) => namedPorts);
  if (named.length === 0) return [];
  const runs = [ports, ...rules.map((rule) => rule.ports.intersect(ports))].map((set) => set.toJSON());
  const declared = named.flatMap((each) =>
    runs.flatMap((run) => run[each.protocol].map(([port]) => ({ ...each, port }))),
  );
  return [{ ...passage, to: { ...to, ports: declared } }];
}
