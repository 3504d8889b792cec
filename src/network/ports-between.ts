import { groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import {
  addressesIn,
  hostSetsIn,
  isCompiledRule,
  portsOn,
  type Allowance,
  type CompiledRule,
  type PeerSet,
} from './allowance';
import { isPod, isRange, oriented, type Direction, type Endpoint, type Pod } from './model';
import type { Network } from './network';
import { AddressSet, holdsHosts, PUBLIC_ADDRESSES } from './sets/address-set';
import { anyCovers, type HostSet } from './sets/host-set';
import { PodSet } from './sets/pod-set';
import { PortSet } from './sets/port-set';

export interface AddressAccess {
  readonly addresses: AddressSet;
  readonly ports: PortSet;
}

const coverageOf = oncePer((peers: readonly PeerSet[]) => anyCovers(hostSetsIn(peers)));

/** Whether any of the peers matches a pod, some address of a range, or every host of a pattern. */
export function admits(network: Network, peers: readonly PeerSet[], end: Endpoint): boolean {
  if (isRange(end)) return addressesIn(peers).overlaps(AddressSet.of(end));
  if (!isPod(end)) return holdsHosts(addressesIn(peers)) || coverageOf(peers)(end);
  return peers.some((peer) => peer instanceof PodSet && network.contains(peer, end));
}

/** Divides all addresses into groups by the ports that the entries open to them. No two groups have the same ports. */
export function partAddresses(entries: readonly AddressAccess[]): AddressAccess[] {
  const merged = [...groupBy(entries, ({ ports }) => String(ports)).values()].flatMap((group) =>
    group
      .slice(0, 1)
      .map(({ ports }) => ({ ports, addresses: AddressSet.unionOf(group.map((each) => each.addresses)) })),
  );
  let parts: AddressAccess[] = [{ addresses: AddressSet.ALL, ports: PortSet.NONE }];
  for (const entry of merged.filter(({ addresses }) => !addresses.isEmpty)) {
    const byPorts = new Map<string, AddressAccess>();
    const add = (addresses: AddressSet, ports: PortSet): void => {
      if (addresses.isEmpty) return;
      const key = String(ports);
      byPorts.set(key, { addresses: byPorts.get(key)?.addresses.union(addresses) ?? addresses, ports });
    };
    for (const { addresses, ports } of parts) {
      add(addresses.intersect(entry.addresses), ports.union(entry.ports));
      add(addresses.subtract(entry.addresses), ports);
    }
    parts = [...byPorts.values()];
  }
  return parts;
}

/** What a pod's own side opens to addresses. */
export function addressAccess(network: Network, pod: Pod, direction: Direction): AddressAccess[] {
  const destination = direction === 'ingress' ? pod : undefined;
  const rules = network.allowancesOf(pod, direction);
  return partAddresses(
    rules.map((rule) => ({ addresses: addressesIn(rule.peers), ports: portsOn(rule, destination) })),
  );
}

/** The patterns by which the egress of a pod allows hosts. */
export function hostsNamedBy(network: Network, pod: Pod): HostSet[] {
  const sets = network.allowancesOf(pod, 'egress').flatMap(({ peers }) => hostSetsIn(peers));
  return [...new Map(sets.map((hosts) => [String(hosts), hosts])).values()];
}

/** The ports that one side opens: the source's egress or the destination's ingress. */
export function portsOfSide(network: Network, from: Endpoint, to: Endpoint, direction: Direction): PortSet {
  const [subject, other] = oriented(from, direction, to);
  if (!isPod(subject)) return PortSet.ALL;
  if (isRange(other)) {
    return addressAccess(network, subject, direction)
      .filter(({ addresses }) => addresses.overlaps(AddressSet.of(other)))
      .reduce((common, { ports }) => common.intersect(ports), PortSet.ALL);
  }
  const allowances = network.allowancesOf(subject, direction);
  const rules = allowances.filter(({ peers }) => admits(network, peers, other));
  if (!isPod(other)) rules.push(...jointInternet(allowances));
  return PortSet.unionOf(rules.map((rule) => portsOn(rule, to)));
}

/** Every port on which one end can connect to another. For a range, those that are open for all of its addresses. */
export function portsBetween(network: Network, from: Endpoint, to: Endpoint): PortSet {
  const egress = portsOfSide(network, from, to, 'egress');
  return egress.isEmpty ? egress : egress.intersect(portsOfSide(network, from, to, 'ingress'));
}

const addressesOfAll = (rules: readonly Allowance[]): AddressSet =>
  AddressSet.unionOf(rules.map(({ peers }) => addressesIn(peers)));

/**
 * The rules that together open most of the internet, and so reach any host, though none does alone. Each is narrowed to
 * the ports on which that holds.
 */
export const jointInternet = oncePer((allowances: readonly Allowance[]): CompiledRule[] => {
  const parts = allowances
    .filter(isCompiledRule)
    .filter(({ peers }) => addressesIn(peers).overlaps(PUBLIC_ADDRESSES) && !holdsHosts(addressesIn(peers)));
  if (parts.length < 2 || !holdsHosts(addressesOfAll(parts))) return [];
  const portsOf = (rule: Allowance): PortSet => portsOn(rule, undefined);
  // Split the ports into pieces, so that each rule has all of a piece or none of it.
  const pieces = parts
    .map(portsOf)
    .reduce(
      (all, ports) =>
        all.flatMap((each) => [each.intersect(ports), each.subtract(ports)].filter((set) => !set.isEmpty)),
      [PortSet.ALL],
    );
  const open = PortSet.unionOf(
    pieces.filter((piece) => holdsHosts(addressesOfAll(parts.filter((rule) => portsOf(rule).overlaps(piece))))),
  );
  return parts.map((rule) => ({ ...rule, ports: portsOf(rule).intersect(open) })).filter(({ ports }) => !ports.isEmpty);
});
