import { closest } from '../data/findings/suggest';
import { series, shortSeries } from '../data/findings/wording';
import { cached, oncePer } from '../data/memoize';
import { podSetsIn, portsOn } from '../network/allowance';
import { isPod, isWorkload, namespaceOf, podSetOf, type Direction, type Endpoint, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { admits } from '../network/ports-between';
import { AddressSet } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import type { QueryContext } from './context';
import { declaredInstance } from './declared-instance';
import { subjectAndPeer, type Flow } from './flow';
import { isInstanceWorkload } from './instances';
import { isUnlabelled, lastingLabels } from './remedy';

const MAX_NAMES_TO_LIST = 5;

/** Every namespace that a manifest is in or that a policy names. */
const namedNamespaces = oncePer((network: Network): ReadonlySet<string> => {
  const { namespaces, policies } = network.parts;
  return new Set([
    ...namespaces.map(({ name }) => name),
    ...network.workloadNamespaces,
    ...policies.map(namespaceOf),
    ...network.rulesOf(policies).flatMap(({ peers }) => podSetsIn(peers).flatMap(({ namespace }) => namespace ?? [])),
  ]);
});

/** Kept, since a fleet's `expect` entries ask about the same few namespaces. */
const guesses = oncePer<Network, Map<string, string[]>>(() => new Map());

/** Any namespace can be asked about, so a misspelt one would get an answer without a word. */
export function misspeltNamespace(network: Network, { namespace }: Pod): string[] {
  return network.declares(namespace) ? [] : cached(guesses(network), namespace, () => guessAt(network, namespace));
}

function guessAt(network: Network, namespace: string): string[] {
  const known = namedNamespaces(network);
  if (known.has(namespace)) return [];
  const namesake = network.parts.workloads.find(({ name }) => name === namespace);
  const meant = namesake ? network.nameOf(namesake) : closest(namespace, known);
  return meant === undefined ? [] : [`No manifest names a namespace ${namespace}. Did you mean ${meant}?`];
}

/** No rule can be suggested for a workload that has no label of its own: it would be for its whole namespace. */
export function withoutLabels(network: Network, { from, to }: Flow): string[] {
  return [from, to]
    .filter(isUnlabelled)
    .map(
      (end) =>
        `The pods of ${network.nameOf(end)} have no label that a policy could select them by. Give their template one.`,
    );
}

const getsNoPolicy = (end: Endpoint): boolean => isUnlabelled(end) || (isPod(end) && end.standsFor !== undefined);

/** A suggested policy selects by labels, and so may open more pods than were asked about. */
export function beyondWhatWasAsked(network: Network, flow: Flow, direction: Direction): string[] {
  const ends = subjectAndPeer(flow, direction);
  if (flow.to instanceof HostSet || ends.some(getsNoPolicy)) return [];
  return ends.flatMap((end, index) => {
    if (!isPod(end) || isInstanceWorkload(end)) return [];
    const [{ namespace }, labels] = [end, lastingLabels(end)];
    if (index === 0 && Object.keys(labels).length === 0)
      return `The suggested policy is for every pod in ${namespace}. To narrow it, ask about ${namespace}:key=value.`;
    const others = isWorkload(end) ? network.workloadsIn(podSetOf({ namespace, labels })) : [];
    const names = others.filter((each) => each !== end).map((each) => network.nameOf(each));
    if (names.length === 0) return [];
    return `A policy for the labels of ${network.nameOf(end)} also covers ${shortSeries(names, MAX_NAMES_TO_LIST)}. To tell them apart, give its template a label of its own.`;
  });
}

/** The config that init writes has this, and a second key of the same name is an error. */
export function withEmptyPolicyList({ environment }: QueryContext, pod: Pod, { from, to }: Flow): string[] {
  if ([from, to].some(getsNoPolicy)) return [];
  const declared = environment && isInstanceWorkload(pod) && declaredInstance(environment, pod.namespace, pod.name);
  if (!declared || declared.supplementalPolicies?.length !== 0) return [];
  return [`${declared.id} has supplementalPolicies: [] already. Put the suggested lines in its place.`];
}

/** What it takes before a host can be allowed by name. */
export function withoutHostEgress({ environment }: QueryContext, { from, to }: Flow): string[] {
  if (!(to instanceof HostSet)) return [];
  if (!isInstanceWorkload(from))
    return ["A NetworkPolicy cannot name a host. Allow its addresses, or use the network plugin's own kind."];
  return environment && !environment.cluster.hostEgress
    ? ['To allow a host by name, also set cluster.hostEgress to what will enforce it.']
    : [];
}

const IPV4 = AddressSet.ofCidrs(['0.0.0.0/0']);

/** Whoever denies 0.0.0.0/0 and is told that a host is still allowed needs to know how. */
export function onlyOverIpv6(network: Network, { from, to, ports }: Flow): string[] {
  if (!isPod(from) || !(to instanceof HostSet)) return [];
  const peers = network
    .allowancesOf(from, 'egress')
    .filter((rule) => portsOn(rule, to).overlaps(ports))
    .flatMap((rule) => rule.peers);
  const withoutIpv6 = peers.map((peer) => (peer instanceof AddressSet ? peer.intersect(IPV4) : peer));
  return admits(network, peers, to) && !admits(network, withoutIpv6, to)
    ? ['The host is reached only over IPv6, so only if it and the pod both have such an address.']
    : [];
}

/** `portal` is a pod there with no labels. If one with more labels would pass, the asker may have meant that. */
export function withMoreLabels(network: Network, flow: Flow, direction: Direction): string[] {
  const [subject, other] = subjectAndPeer(flow, direction);
  if (!isPod(subject) || !isPod(other) || isWorkload(other) || other.standsFor) return [];
  const peers = network
    .allowancesOf(subject, direction)
    .filter((rule) => portsOn(rule, flow.to).overlaps(flow.ports))
    .flatMap((rule) => podSetsIn(rule.peers))
    .filter((pods) => pods.namespaces.matches(network.labelsOfNamespace(other.namespace)))
    .filter((pods) => !network.contains(pods, other) && pods.intersect(podSetOf(other)).length > 0)
    .map(String);
  if (peers.length === 0) return [];
  const [name, verb] = [network.nameOf(subject), direction === 'ingress' ? 'admit' : 'reach'];
  return [
    `${name} may ${verb} ${series([...new Set(peers)], 'and')}. This answer is for a pod with no labels but those given.`,
  ];
}
