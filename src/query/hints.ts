import { closest, series } from '../data/findings/wording';
import { cached, oncePer } from '../data/memoize';
import { podSetsIn, portsOn } from '../network/allowance';
import { isPod, isWorkload, namespaceOf, podSetOf, type Direction, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { admits } from '../network/ports-between';
import { AddressSet } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import { subjectAndPeer, type Flow } from './flow';

// Notes for an answer that is right, but may surprise the one who asked.

/** Every namespace that a manifest is in or that a policy names. */
const namedNamespaces = oncePer((network: Network): ReadonlySet<string> => {
  const { namespaces, policies } = network.parts;
  return new Set([
    ...namespaces.map(({ name }) => name),
    ...network.workloadNamespaces,
    ...policies.map(namespaceOf),
    ...network.podPeersOf(policies).flatMap(({ namespace }) => namespace ?? []),
  ]);
});

/** The guesses are cached, since a fleet's `expect` entries ask about the same few namespaces. */
const guesses = oncePer<Network, Map<string, string[]>>(() => new Map());

/** A note if the namespace looks like a typo. Any name can be asked about, so a typo would otherwise pass unnoticed. */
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

const IPV4 = AddressSet.ofCidrs(['0.0.0.0/0']);

/** A note if a host is allowed over IPv6 alone, which surprises someone who has denied 0.0.0.0/0. */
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
