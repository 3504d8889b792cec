import { writtenPeer } from '../build/policies/peers';
import { shortSeries } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import { NAMESPACE_NAME_LABEL } from '../kube/names';
import { INSTANCE_LABEL, type Labels } from '../kube/object';
import { compilePeers, podSetsIn } from '../network/allowance';
import { isPod, namespaceOf, opposite, type Direction, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { selectorOf, subjectsOf } from '../network/policy';
import { AddressSet } from '../network/sets/address-set';
import { LabelSet, type Term } from '../network/sets/label-set';
import { PodSet } from '../network/sets/pod-set';
import { selectorLabels } from '../operator/pods';
import type { Fault } from './context';
import type { Flow } from './flow';
import { misspeltNamespace } from './hints';
import { isInstanceWorkload } from './instances';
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

/** Selectors with unrelated keys double the kinds, each of them. */
const MAX_KINDS = 4096;

const layoutOf = oncePer(({ parts }: Network) => {
  const policies = groupBy(
    parts.policies.filter(({ namespaceSelector }) => !namespaceSelector),
    namespaceOf,
  );
  const instances = groupBy(parts.workloads.filter(isInstanceWorkload), ({ namespace }) => namespace);
  const names = new Set([
    ...parts.namespaces.map(({ name }) => name),
    ...policies.keys(),
    ...instances.keys(),
    ...parts.foreignPolicies.flatMap(({ namespace }) => namespace ?? []),
  ]);
  return { policies, instances, names: [...names] };
});

/** A value that a term admits: none at all, if it may be missing. */
function valueOf({ negated, values }: Term, mayBeMissing: boolean): string | undefined {
  if (!negated) return values[0];
  if (mayBeMissing && !values.includes(undefined)) return undefined;
  let value = 'other';
  while (values.includes(value)) value += '-x';
  return value;
}

function labelsIn({ terms }: LabelSet): Labels {
  return Object.fromEntries(
    [...terms].flatMap(([key, term]) => {
      const value = valueOf(term, key !== NAMESPACE_NAME_LABEL);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** Parts that each selector takes in wholly or not at all. Undefined if there are too many. */
function cut(whole: readonly PodSet[], selectors: readonly PodSet[]): readonly PodSet[] | undefined {
  let kinds = whole;
  for (const selector of new Map(selectors.map((each) => [String(each), each])).values()) {
    kinds = kinds.flatMap((kind) => [...kind.intersect(selector), ...kind.subtract(selector)]);
    if (kinds.length > MAX_KINDS) return undefined;
  }
  return kinds;
}

function podOf(kind: PodSet, labels: LabelSet, hasKnownLabels: boolean): Pod {
  const namespaceLabels = labelsIn(kind.namespaces);
  const namespace = namespaceLabels[NAMESPACE_NAME_LABEL] ?? 'other';
  return { namespace, labels: labelsIn(labels), standsFor: kind, ...(!hasKnownLabels && { namespaceLabels }) };
}

/** The labels that make a pod one of a namespace's instances. */
function instanceLabels(network: Network, namespace: string): LabelSet {
  const values =
    layoutOf(network)
      .instances.get(namespace)
      ?.map(({ name }) => name) ?? [];
  return LabelSet.of({ matchLabels: selectorLabels('') }).with(INSTANCE_LABEL, { negated: false, values });
}

function kindsInNamespace(network: Network, name: string, { set, direction, peers }: Cutting): Pod[] | undefined {
  // As for a single pod, a namespace that is asked about by name has the labels that the manifests give it.
  const hasKnownLabels = network.declares(name) || set.namespace === name;
  const here = (pods: PodSet): PodSet[] => {
    if (!hasKnownLabels) return pods.intersect(PodSet.inNamespace(name, LabelSet.ALL));
    return pods.namespaces.matches(network.labelsOfNamespace(name)) ? [PodSet.inNamespace(name, pods.labels)] : [];
  };
  const whole = here(set);
  if (whole.length === 0) return [];
  const instances = instanceLabels(network, name);
  const own = (layoutOf(network).policies.get(name) ?? [])
    .filter((policy) => policy[direction])
    .map((policy) => PodSet.inNamespace(name, selectorOf(policy)));
  const selectors = [...own, ...peers.flatMap(here)].filter(({ labels }) => labels.subtract(instances).length > 0);
  return cut(whole, selectors)?.flatMap((kind) =>
    kind.labels
      .subtract(instances)
      .slice(0, 1)
      .map((labels) => podOf(kind, labels, hasKnownLabels)),
  );
}

interface Cutting {
  readonly set: PodSet;
  /** The side that the set's own policies decide. */
  readonly direction: Direction;
  /** The selectors in the rules of the other end. */
  readonly peers: readonly PodSet[];
  /** Where the other end refuses every pod outside these namespaces, one pod stands for all of those. */
  readonly admitted: readonly string[] | undefined;
}

/**
 * The workloads in a set, and one pod for each kind of other pod that the policies tell apart, so that what holds for
 * these holds for the set. A pod with an instance's labels is that instance. Undefined if there are too many kinds.
 */
export function podsStandingFor(network: Network, given: Cutting): Pod[] | undefined {
  const { set, direction } = given;
  const spanning = network.spanning.filter((policy) => policy[direction]).flatMap(subjectsOf);
  const cutting = { ...given, peers: [...given.peers, ...spanning] };
  const admitted = set.namespace === undefined ? given.admitted : undefined;
  const names = admitted ?? (set.namespace === undefined ? layoutOf(network).names : [set.namespace]);
  const within = admitted?.flatMap((name) => set.intersect(PodSet.inNamespace(name, LabelSet.ALL))) ?? [set];
  const groups = [
    ...within.map((pods) => network.workloadsIn(pods)),
    ...names.map((name) => kindsInNamespace(network, name, cutting)),
    cut(set.outside(names), cutting.peers)?.map((kind) => podOf(kind, kind.labels, false)),
  ];
  return groups.every((group) => group !== undefined) ? groups.flat() : undefined;
}
