import { groupBy } from '../data/groups';
import { cached } from '../data/memoize';
import { compareText } from '../data/values';
import { describeNamedPort, podSetsIn, portsOn, possiblePorts } from './allowance';
import { DIRECTIONS, opposite, oriented, type Direction, type Workload } from './model';
import type { Network } from './network';
import { addressAccess, hostsNamedBy, partAddresses, portsBetween } from './ports-between';
import { isPodRegion, simplify, type Region } from './region';
import { AddressSet, formatRange } from './sets/address-set';
import { HostSet } from './sets/host-set';
import type { PodSet } from './sets/pod-set';
import { PortSet, PROTOCOLS, type PortRanges } from './sets/port-set';

export interface Connection {
  /** A workload as `namespace/name`, addresses as `first-last`, or hosts as a name or a pattern. */
  readonly from: string;
  readonly to: string;
  readonly allowed: PortRanges;
}

type WorkloadPair = readonly [from: Workload, to: Workload];

export function compareConnections(a: Connection, b: Connection): number {
  return compareText(a.from, b.from) || compareText(a.to, b.to);
}

function addressConnections(network: Network, workload: Workload, direction: Direction): Connection[] {
  return addressAccess(network, workload, direction)
    .filter(({ ports }) => !ports.isEmpty)
    .flatMap(({ addresses, ports }) =>
      addresses.ranges().map((range) => {
        const [from, to] = oriented(network.nameOf(workload), direction, formatRange(range));
        return { from, to, allowed: ports.toJSON() };
      }),
    );
}

function hostConnections(network: Network, workload: Workload): Connection[] {
  return hostsNamedBy(network, workload).flatMap((hosts) => {
    const ports = portsBetween(network, workload, hosts);
    return ports.isEmpty ? [] : { from: network.nameOf(workload), to: String(hosts), allowed: ports.toJSON() };
  });
}

function* pairsOf(finder: PeerFinder, workload: Workload, direction: Direction): Generator<WorkloadPair> {
  for (const peer of new Set(finder.candidates(workload, direction).flat())) yield oriented(workload, direction, peer);
}

/** A destination that admits few is searched from its own side, and any other from the side of the sources. */
function* allPairs(finder: PeerFinder, workloads: readonly Workload[]): Generator<WorkloadPair> {
  const few = 2 * Math.sqrt(workloads.length);
  const wideOpen = new Set<Workload>();
  for (const to of workloads) {
    const count = finder.candidates(to, 'ingress').reduce((sum, list) => sum + list.length, 0);
    if (count > few) wideOpen.add(to);
    else yield* pairsOf(finder, to, 'ingress');
  }
  if (wideOpen.size === 0) return;
  const narrowed = new Map<readonly Workload[], Workload[]>();
  for (const from of workloads) {
    const destinations = finder
      .candidates(from, 'egress')
      .flatMap((list) => cached(narrowed, list, () => list.filter((to) => wideOpen.has(to))));
    for (const to of new Set(destinations)) yield [from, to];
  }
}

/** Everything that is allowed, or all that starts or ends at one workload. Sorted by source, then destination. */
export function connections(network: Network, only?: Workload): Connection[] {
  const finder = new PeerFinder(network);
  const workloads = only ? [only] : network.parts.workloads;
  const found = workloads.flatMap((workload) => [
    ...DIRECTIONS.flatMap((direction) => addressConnections(network, workload, direction)),
    ...hostConnections(network, workload),
  ]);
  const pairs = only
    ? DIRECTIONS.flatMap((direction) => [...pairsOf(finder, only, direction)])
    : allPairs(finder, workloads);
  for (const [from, to] of pairs) {
    if (from === to) continue;
    const ports = portsBetween(network, from, to);
    if (!ports.isEmpty) found.push({ from: network.nameOf(from), to: network.nameOf(to), allowed: ports.toJSON() });
  }
  return found.sort(compareConnections);
}

/**
 * Narrows down the workloads that one could connect with, so that not every pair is tried.
 * A fleet shares its rules, so each list is worked out once and shared too.
 */
export class PeerFinder {
  private readonly lists = new Map<string, readonly Workload[]>();
  private readonly ceilings = { ingress: new Map<Workload, PortSet>(), egress: new Map<Workload, PortSet>() };

  constructor(private readonly network: Network) {}

  /** Lists, which may overlap, that hold every workload that this one connects with in a direction. */
  candidates(workload: Workload, direction: Direction): (readonly Workload[])[] {
    return this.network.allowancesOf(workload, direction).flatMap((rule) => {
      const ports = direction === 'ingress' ? portsOn(rule, workload) : possiblePorts(rule);
      return podSetsIn(rule.peers).map((pods) => this.among(pods, ports, direction));
    });
  }

  /** The workloads of a set whose own side opens any of these ports to some pod. */
  among(pods: PodSet, ports: PortSet, direction: Direction): readonly Workload[] {
    return cached(this.lists, `${direction} ${String(pods)} ${String(ports)}`, () =>
      this.network.workloadsIn(pods).filter((peer) => this.ceiling(peer, opposite(direction)).overlaps(ports)),
    );
  }

  private ceiling(workload: Workload, direction: Direction): PortSet {
    return cached(this.ceilings[direction], workload, () =>
      PortSet.unionOf(
        this.network
          .allowancesOf(workload, direction)
          .filter(({ peers }) => podSetsIn(peers).length > 0)
          .map((rule) => (direction === 'ingress' ? portsOn(rule, workload) : possiblePorts(rule))),
      ),
    );
  }
}

/** A connection in a diff. An end that is in no manifest is written as its selector: `portal:app=web`, `portal`, `*`. */
export interface ConnectionChange extends Connection {
  /** Ports, such as `http` or `dns/UDP`, whose numbers only a destination that is in no manifest knows. */
  readonly namedPorts?: readonly string[];
}

/** Access that a subject has with a peer, which is already written as text. */
export interface Opening extends Omit<Region, 'peer'> {
  readonly peer: string;
}

export interface Gain {
  readonly subject: string;
  readonly direction: Direction;
  readonly opening: Opening;
}

export function openingsOf(regions: readonly Region[]): Opening[] {
  const addressOpenings = [...groupBy(regions, ({ portName }) => portName)].flatMap(([portName, group]) =>
    partAddresses(group.flatMap(({ peer, ports }) => (peer instanceof AddressSet ? [{ addresses: peer, ports }] : [])))
      .filter(({ ports }) => !ports.isEmpty)
      .flatMap(({ addresses, ports }) =>
        addresses.ranges().map((range) => ({ peer: formatRange(range), ports, portName })),
      ),
  );
  const podOpenings = simplify(regions.filter(isPodRegion)).map((region) => ({ ...region, peer: String(region.peer) }));
  const hostOpenings = regions.flatMap(({ peer, ports }) =>
    peer instanceof HostSet ? { peer: String(peer), ports } : [],
  );
  return [...podOpenings, ...addressOpenings, ...hostOpenings];
}

function namesOf({ ports, portName: name }: Opening): string[] {
  if (name === undefined) return [];
  return PROTOCOLS.filter((protocol) => ports.overlaps(PortSet.every(protocol))).map((protocol) =>
    describeNamedPort({ name, protocol }),
  );
}

/** One entry for each two ends, sorted. */
export function changesOf(gains: readonly Gain[]): ConnectionChange[] {
  const byEnds = groupBy(gains, ({ subject, direction, opening }) =>
    oriented(subject, direction, opening.peer).join('\n'),
  );
  return [...byEnds]
    .map(([ends, group]): ConnectionChange => {
      const [from = '', to = ''] = ends.split('\n');
      const openings = group.map(({ opening }) => opening);
      const numbered = openings.filter(({ portName }) => portName === undefined).map(({ ports }) => ports);
      const namedPorts = [...new Set(openings.flatMap(namesOf))].sort(compareText);
      return { from, to, allowed: PortSet.unionOf(numbered).toJSON(), ...(namedPorts.length > 0 && { namedPorts }) };
    })
    .sort(compareConnections);
}
