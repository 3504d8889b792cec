import { cached } from '../data/memoize';
import { compareText } from '../data/values';
import { DIRECTIONS, oriented, type Direction, type Workload } from './model';
import type { Network } from './network';
import { PeerFinder } from './peer-finder';
import { addressAccess, hostsNamedBy, portsBetween } from './ports-between';
import { formatRange } from './sets/address-set';
import type { PortRanges } from './sets/port-set';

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
