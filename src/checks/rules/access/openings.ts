import type { ClusterComponent } from '../../../../imports/config';
import { componentPeers } from '../../../build/policies/cluster';
import { compilePeers, isCompiledRule, type Allowance, type PeerSet } from '../../../network/allowance';
import { namespaceOf, podSetOf, type Direction, type Pod } from '../../../network/model';
import type { Network } from '../../../network/network';
import { allows } from '../../../network/policy';
import { regionsOf } from '../../../network/region';
import { AddressSet } from '../../../network/sets/address-set';
import { HostSet } from '../../../network/sets/host-set';
import { PodSet } from '../../../network/sets/pod-set';
import type { ProtocolPort } from '../../../network/sets/port-set';

/** The keys below which an instance is given access. */
export const OPENING_KEYS = ['networkPolicy', 'metricsIngress', 'supplementalPolicies', 'from', 'to', 'ports'];

export const tcpPort = (port: number): ProtocolPort => ({ protocol: 'TCP', port });

export const podsIn = (namespace: string, labels: Pod['labels'] = {}): PodSet => podSetOf({ namespace, labels });

export const peerSetsOf = (component: ClusterComponent): readonly PeerSet[] =>
  compilePeers(componentPeers(component), '');

export function anyoneOutside(namespace: string): PeerSet[] {
  return [...PodSet.ALL.outside([namespace]), AddressSet.ALL];
}

/** What a pod admits from the network. A tunnel is no way in for a Service. */
export function admittedTo(network: Network, pod: Pod): Allowance[] {
  return network.allowancesOf(pod, 'ingress').filter((each) => !isCompiledRule(each) || each.policy.tier !== 'bypass');
}

function couldMeet(network: Network, peer: PeerSet, peerSet: PeerSet): boolean {
  if (peer instanceof AddressSet) return peerSet instanceof AddressSet && peer.overlaps(peerSet);
  if (peer instanceof HostSet) return peerSet instanceof HostSet && peer.covers(peerSet);
  if (!(peerSet instanceof PodSet)) return false;
  return peer
    .intersect(peerSet)
    .some(
      ({ namespace, namespaces }) =>
        namespace === undefined ||
        !network.declares(namespace) ||
        namespaces.matches(network.labelsOfNamespace(namespace)),
    );
}

/** Whether a pod's own side opens a port to any of some peers, of which little is known: a rule warns only if none could get through. */
export function opensTo(
  network: Network,
  pod: Pod,
  direction: Direction,
  peerSets: readonly PeerSet[],
  port: ProtocolPort,
): boolean {
  const unknown = network
    .rulesOver(pod, direction)
    .flatMap(({ rule, policy, ...ports }) =>
      rule.unknownPeers && allows(rule)
        ? { ...ports, peers: compilePeers(rule.unknownPeers, namespaceOf(policy)) }
        : [],
    );
  return regionsOf(
    [...(direction === 'ingress' ? admittedTo(network, pod) : network.allowancesOf(pod, direction)), ...unknown],
    direction,
    pod,
  ).some(({ peer, ports }) => ports.has(port) && peerSets.some((peerSet) => couldMeet(network, peer, peerSet)));
}
