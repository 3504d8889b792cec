import { groupBy } from '../data/groups';
import { portsOn, split, type Allowance, type PeerSet } from './allowance';
import { podSetIndexes } from './label-indexes';
import type { Direction, Pod } from './model';
import { AddressSet, holdsHosts } from './sets/address-set';
import { HostSet } from './sets/host-set';
import { PodSet } from './sets/pod-set';
import { PortSet } from './sets/port-set';

/** One set of peers, which need not exist, on some ports. Access is compared by subtracting lists of regions. */
export interface Region<P extends PeerSet = PeerSet> {
  readonly peer: P;
  readonly ports: PortSet;
  /** If set, only the destination's port of this name, provided that its number is among `ports`. */
  readonly portName?: string | undefined;
}

/** Limits on the pieces that subtraction leaves: if the other selectors only narrow the set, and if they cross it. */
const MAX_NESTED_PIECES = 32;
const MAX_CROSSED_PIECES = 4;

export function isPodRegion(region: Region): region is Region<PodSet> {
  return region.peer instanceof PodSet;
}

/** A rule's ports towards one peer. Names stay names unless the destination is known. */
export function portRegions(rule: Allowance, peer: PeerSet, destination: Pod | undefined): Region[] {
  const named = destination ? [] : rule.namedPorts;
  const taken = PortSet.unionOf(rule.except?.map((each) => portsOn(each, undefined)) ?? []);
  return [
    { peer, ports: portsOn(rule, destination) },
    ...named.map(({ name, protocol }) => ({ peer, ports: PortSet.every(protocol).subtract(taken), portName: name })),
  ].filter(({ ports }) => !ports.isEmpty);
}

/** All that some rules allow. `subject` is the pod that they govern, or undefined if it is in no manifest. */
export function regionsOf(rules: readonly Allowance[], direction: Direction, subject: Pod | undefined): Region[] {
  const destination = direction === 'ingress' ? subject : undefined;
  return rules
    .flatMap((rule) => rule.peers.flatMap((peer) => portRegions(rule, peer, destination)))
    .filter((region) => direction === 'ingress' || isPodRegion(region) || region.portName === undefined);
}

/** The peers that two regions share, and those that only the first has. */
function cut({ peer: a }: Region, { peer: b }: Region): Record<'shared' | 'rest', PeerSet[]> {
  if (!(a instanceof HostSet)) return split(a, [b]);
  const isCovered = b instanceof HostSet ? b.covers(a) : b instanceof AddressSet && holdsHosts(b);
  return isCovered ? { shared: [a], rest: [] } : { shared: [], rest: [a] };
}

function subtractOne(region: Region, other: Region): Region[] {
  // A name can stand for any number, so it covers nothing but the same name.
  const isComparable = other.portName === undefined || other.portName === region.portName;
  if (!isComparable || !region.ports.overlaps(other.ports)) return [region];
  const { shared, rest } = cut(region, other);
  const ports = region.ports.subtract(other.ports);
  return [
    ...rest.map((peer) => ({ ...region, peer })),
    ...(ports.isEmpty ? [] : shared).map((peer) => ({ ...region, peer, ports })),
  ];
}

function keyOf({ peer, ports, portName }: Region): string {
  const peers =
    peer instanceof AddressSet ? peer.ranges().map(({ family, first, last }) => [family, first, last]) : peer;
  return [String(peers), String(ports), portName].join('\n');
}

/** What is left of a region. It stops early once it has found more than `limit` pieces. */
function remainder(region: Region, others: readonly Region[], limit = Infinity): Region[] {
  const found: Region[] = [];
  const stack = [{ piece: region, next: 0 }];
  for (let top = stack.pop(); top && found.length <= limit; top = stack.pop()) {
    const other = others[top.next];
    if (!other) found.push(top.piece);
    else for (const piece of subtractOne(top.piece, other).reverse()) stack.push({ piece, next: top.next + 1 });
  }
  return found;
}

/**
 * Subtracting a selector on other label keys splits a set of pods into pieces, and each further one can double them.
 * Nobody can read that many. So past a limit the set is left whole, and then also names some pods that `others` has.
 */
function subtractFrom(region: Region, others: readonly Region[]): Region[] {
  if (!isPodRegion(region)) return remainder(region, others);
  const { labels } = region.peer;
  const relevant = others.filter(isPodRegion).filter(({ peer }) => peer.intersect(region.peer).length > 0);
  const wider = relevant.filter(({ peer }) => labels.subtract(peer.labels).length === 0);
  // The regions that contain the whole set of pods are subtracted first, since they do not split it.
  const whole = remainder(region, wider);
  if (whole.length === 0 || wider.length === relevant.length) return whole;
  const isNested = relevant.every((other) => wider.includes(other) || other.peer.labels.subtract(labels).length === 0);
  const limit = isNested ? MAX_NESTED_PIECES : MAX_CROSSED_PIECES;
  const pieces = remainder(region, relevant, limit);
  return pieces.length > limit ? whole : pieces;
}

/** What `regions` allow and `others` do not. */
export function subtractRegions(regions: readonly Region[], others: readonly Region[]): Region[] {
  // Most regions are in both lists. Dropping those first saves comparing each with every other.
  const same = new Set(others.map(keyOf));
  const changed = regions.filter((region) => !same.has(keyOf(region)));
  const namespaceOf = ({ peer }: Region): string | undefined => (peer instanceof PodSet ? peer.namespace : undefined);
  const byNamespace = groupBy(others, namespaceOf);
  return changed.flatMap((region) => {
    const namespace = namespaceOf(region);
    const near = namespace === undefined ? others : [namespace, undefined].flatMap((key) => byNamespace.get(key) ?? []);
    return subtractFrom(region, near);
  });
}

/** The same access in fewer regions: one for each set of pods and port name, less the ports that a wider set has. */
export function simplify(regions: readonly Region<PodSet>[]): Region<PodSet>[] {
  const merged = [...groupBy(regions, ({ peer, portName }) => `${portName ?? ''} ${String(peer)}`).values()].map(
    (group) => group.reduce((all, { ports }) => ({ ...all, ports: all.ports.union(ports) })),
  );
  const indexesFor = podSetIndexes(merged, ({ peer }) => peer);
  const trimmed = new Map(merged.map((region) => [region, region.ports]));
  for (const region of merged) {
    const { peer, portName } = region;
    const wider = indexesFor(peer.namespace)
      .flatMap((index) => index.covering(peer.labels))
      .filter((other) => other !== region && (other.portName === undefined || other.portName === portName))
      .filter((other) => peer.subtract(other.peer).length === 0);
    trimmed.set(region, region.ports.subtract(PortSet.unionOf(wider.flatMap((other) => trimmed.get(other) ?? []))));
  }
  return [...trimmed].filter(([, ports]) => !ports.isEmpty).map(([region, ports]) => ({ ...region, ports }));
}
