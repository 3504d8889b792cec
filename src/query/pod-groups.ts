import { writtenPeer } from '../build/policies/peers';
import { shortSeries } from '../data/findings/wording';
import { oncePer } from '../data/memoize';
import { compilePeers, podSetsIn } from '../network/allowance';
import { isPod, opposite, type Direction, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { AddressSet } from '../network/sets/address-set';
import { PodSet } from '../network/sets/pod-set';
import type { Fault } from './context';
import type { Flow } from './flow';
import { misspeltNamespace } from './hints';
import { podsStandingFor } from './pod-kinds';
import type { NamedEndpoint, Target, WrittenEndpoint } from './targets';

/** An end that means every pod of a set, whether or not a manifest describes it. */
export type PodGroup = 'anywhere' | Exclude<WrittenEndpoint, NamedEndpoint>;

const MAX_NAMED = 3;

export const TOO_MANY_KINDS: Fault = {
  fault: 'The policies tell too many kinds of pod apart to try them all. Name fewer namespaces, or add podLabels.',
};

export function isPodGroup(written: WrittenEndpoint): written is PodGroup {
  if (typeof written === 'string') return written === 'anywhere';
  return !['instance', 'workload', 'namespace', 'cidr', 'ipBlock', 'host'].some((key) => key in written);
}

function setsOf(podGroup: PodGroup, other: Target | undefined): PodSet[] | Fault {
  if (podGroup === 'anywhere') return [PodSet.ALL];
  const peer = writtenPeer(podGroup);
  const [namespace, ...more] = new Set(other?.ends.map((end) => (isPod(end) ? end.namespace : undefined)));
  if (peer.namespaceSelector ?? (namespace !== undefined && more.length === 0))
    return podSetsIn(compilePeers([peer], namespace ?? ''));
  return { fault: 'podLabels alone means the namespace of the other end, which is not in one. Add namespaces.' };
}

/** The selectors by which the other end may tell pods apart. If it is a pod group too, those of any policy. */
function peersOf(network: Network, other: Target | undefined, direction: Direction): PodSet[] {
  const rules = other
    ? other.ends.filter(isPod).flatMap((pod) => network.allowancesOf(pod, direction))
    : network.rulesOf(network.parts.policies, direction);
  return rules.flatMap(({ peers }) => podSetsIn(peers));
}

const hasHostNetworkPods = oncePer(({ parts }: Network) => parts.workloads.some(({ hostNetwork }) => hostNetwork));

/** The only namespaces that the other end's own side could let through, if there is such a list. */
function admittedBy(network: Network, other: Target | undefined, direction: Direction): string[] | undefined {
  // A pod on its node's network earns a caveat wherever it is.
  if (!other?.ends.every((end) => isPod(end) && network.isIsolated(end, direction)) || hasHostNetworkPods(network))
    return undefined;
  const rules = other.ends.flatMap((end) => network.rulesOver(end, direction));
  const names = rules.flatMap(({ peers }) => podSetsIn(peers).map(({ namespace }) => namespace));
  const isKnown = rules.every(({ rule }) => !rule.unknownPeers);
  return isKnown && names.every((name) => name !== undefined) ? [...new Set(names)] : undefined;
}

/** A namespace that no manifest describes may have the labels that are asked about. */
function unknownLabelsNote(pods: readonly Pod[]): string[] {
  const names = new Set(pods.flatMap((pod) => (pod.namespaceLabels && pod.standsFor?.namespace) ?? []));
  if (names.size === 0) return [];
  return [
    `No manifest gives the labels of ${shortSeries([...names], MAX_NAMED)}, which may be among these namespaces.`,
  ];
}

/** `direction` is the pod group's own side. `other` is the other end, unless that is a pod group too. */
export function podGroupTarget(
  network: Network,
  podGroup: PodGroup,
  direction: Direction,
  other: Target | undefined,
): Target | Fault {
  const sets = setsOf(podGroup, other);
  if (!Array.isArray(sets)) return sets;
  const peers = peersOf(network, other, opposite(direction));
  const admitted = admittedBy(network, other, opposite(direction));
  const groups = sets.map((set) => podsStandingFor(network, { set, direction, peers, admitted }));
  if (!groups.every((group) => group !== undefined)) return TOO_MANY_KINDS;
  const pods = groups.flat();
  if (podGroup === 'anywhere') return { name: podGroup, ends: [...pods, ...AddressSet.ALL.ranges()], isPodGroup: true };
  const doubts = sets.flatMap(({ namespace }) =>
    namespace === undefined ? [] : misspeltNamespace(network, { namespace, labels: {} }),
  );
  const notes = sets.some(({ namespaceLabels }) => namespaceLabels.terms.size > 0) ? unknownLabelsNote(pods) : [];
  return { name: shortSeries(sets.map(String), MAX_NAMED), ends: pods, isPodGroup: true, doubts, notes };
}

/** A pod that no manifest describes may give a rule's port name to any number: this is the flow to one that does. */
export function withNamedPorts(network: Network, flow: Flow): Flow[] {
  const { from, to, ports } = flow;
  if (!isPod(to) || !to.standsFor) return [];
  const rules = [...(isPod(from) ? network.allowancesOf(from, 'egress') : []), ...network.allowancesOf(to, 'ingress')];
  const named = rules.flatMap(({ namedPorts }) => namedPorts);
  if (named.length === 0) return [];
  const runs = [ports, ...rules.map((rule) => rule.ports.intersect(ports))].map((set) => set.toJSON());
  const declared = named.flatMap((each) =>
    runs.flatMap((run) => run[each.protocol].map(([port]) => ({ ...each, port }))),
  );
  return [{ ...flow, to: { ...to, ports: declared } }];
}
