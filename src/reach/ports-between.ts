import { AddressSet } from '../net/address-set';
import type { AddressRange } from '../net/cidr';
import { PortSet } from '../net/port-set';
import { cached } from './maps';
import { type Direction, type End, isPod, type Pod } from './model';
import { type Allowance, type Peer, portsOn } from './rule';
import type { World } from './world';

export interface AddressAccess {
  readonly addresses: AddressSet;
  readonly ports: PortSet;
}

function addressesOf(peer: Peer): AddressSet {
  if (peer.kind === 'pods') return AddressSet.NONE;
  return peer.kind === 'anywhere' ? AddressSet.ALL : peer.addresses;
}

/** Whether a peer takes in a pod, or any address of a range. */
export function admits(world: World, peer: Peer, end: End): boolean {
  if (!isPod(end)) return addressesOf(peer).overlaps(AddressSet.of(end));
  return peer.kind === 'anywhere' || (peer.kind === 'pods' && world.contains(peer.pods, end));
}

/** All addresses, parted by the ports that the rules open to them. `destination` is the pod itself, for ingress. */
export function addressAccess(rules: readonly Allowance[], destination: Pod | undefined): AddressAccess[] {
  let parts: AddressAccess[] = [{ addresses: AddressSet.ALL, ports: PortSet.NONE }];
  for (const rule of rules) {
    const admitted = rule.peers.reduce((all, peer) => all.union(addressesOf(peer)), AddressSet.NONE);
    if (admitted.isEmpty) continue;
    const opened = portsOn(rule, destination);
    parts = mergeByPorts(
      parts.flatMap(({ addresses, ports }) => [
        { addresses: addresses.intersect(admitted), ports: ports.union(opened) },
        { addresses: addresses.subtract(admitted), ports },
      ]),
    );
  }
  return parts;
}

/** Joins the parts that have the same ports, and drops those without addresses. */
export function mergeByPorts(parts: readonly AddressAccess[]): AddressAccess[] {
  const merged = new Map<string, { addresses: AddressSet; ports: PortSet }>();
  for (const { addresses, ports } of parts.filter((part) => !part.addresses.isEmpty)) {
    const entry = cached(merged, String(ports), () => ({ addresses, ports }));
    entry.addresses = entry.addresses.union(addresses);
  }
  return [...merged.values()];
}

function portsForRange(rules: readonly Allowance[], destination: Pod | undefined, range: AddressRange): PortSet {
  return addressAccess(rules, destination)
    .filter(({ addresses }) => addresses.overlaps(AddressSet.of(range)))
    .reduce((common, { ports }) => common.intersect(ports), PortSet.ALL);
}

/** The ports that one side opens: the source's egress or the destination's ingress. */
export function portsOfSide(world: World, from: End, to: End, direction: Direction): PortSet {
  const [subject, other] = direction === 'egress' ? [from, to] : [to, from];
  if (!isPod(subject)) return PortSet.ALL;
  const rules = world.allowancesOf(subject, direction);
  const destination = isPod(to) ? to : undefined;
  if (!isPod(other)) return portsForRange(rules, destination, other);
  let ports = PortSet.NONE;
  for (const rule of rules) {
    if (rule.peers.some((peer) => admits(world, peer, other))) ports = ports.union(portsOn(rule, destination));
  }
  return ports;
}

/** Every port on which one end can connect to another. For a range, those that are open for all of its addresses. */
export function portsBetween(world: World, from: End, to: End): PortSet {
  const egress = portsOfSide(world, from, to, 'egress');
  return egress.isEmpty ? egress : egress.intersect(portsOfSide(world, from, to, 'ingress'));
}
