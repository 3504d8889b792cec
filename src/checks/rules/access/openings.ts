import type { ClusterComponent } from '../../../../imports/config';
import { AddressSet } from '../../../net/address-set';
import { LabelSet } from '../../../net/label-set';
import { PodSet } from '../../../net/pod-set';
import type { Port } from '../../../net/port-set';
import type { Direction, Pod } from '../../../reach/model';
import { regionsOf, type Region } from '../../../reach/region';
import type { World } from '../../../reach/world';

/** Peers of which little is known. A rule warns only when none of them could get through. */
export type Party = Region['peer'];

/** The keys below which an instance is given access. */
export const OPENING_KEYS = ['networkPolicy', 'metricsIngress', 'supplementalPolicies', 'from', 'to', 'ports'];

export const tcpPort = (port: number): Port => ({ protocol: 'TCP', port });

export function podsIn(namespace: string, matchLabels?: Pod['labels']): PodSet {
  return PodSet.inNamespace(namespace, LabelSet.of(matchLabels && { matchLabels }));
}

export function partiesOf({ namespace, podLabels, cidr, cidrs = [] }: ClusterComponent): Party[] {
  const addresses = AddressSet.ofCidrs(cidr === undefined ? cidrs : [cidr, ...cidrs]);
  return namespace === undefined ? [addresses] : [podsIn(namespace, podLabels), addresses];
}

export function anyoneOutside(namespace: string): Party[] {
  return [...PodSet.ALL.outside([namespace]), AddressSet.ALL];
}

function couldMeet(world: World, peer: Party, party: Party): boolean {
  if (peer instanceof AddressSet) return party instanceof AddressSet && peer.overlaps(party);
  if (party instanceof AddressSet) return false;
  return peer
    .intersect(party)
    .some(
      ({ namespace, namespaces }) =>
        namespace === undefined || !world.declares(namespace) || namespaces.matches(world.labelsOfNamespace(namespace)),
    );
}

/** Whether a pod's own side opens a port to any pod or address that could be one of the parties. */
export function opensTo(world: World, pod: Pod, direction: Direction, parties: readonly Party[], port: Port): boolean {
  return regionsOf(world.allowancesOf(pod, direction), direction, pod).some(
    ({ peer, ports }) => ports.has(port) && parties.some((party) => couldMeet(world, peer, party)),
  );
}
