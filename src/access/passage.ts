import { AddressSet } from '../net/address-set';
import { PortSet, PROTOCOLS, type Port } from '../net/port-set';
import type { Caveat } from '../reach/caveat';
import { isPod, oriented, type Direction, type End, type Pod } from '../reach/model';
import { addressAccess, admits, portsOfSide } from '../reach/ports-between';
import { portsOn, type Rule } from '../reach/rule';
import { verdictCaveats } from '../reach/verdict-caveats';
import type { World } from '../reach/world';

/** One source, one destination, and the pod ports that are asked about. At least one end is a pod. */
export interface Passage {
  readonly from: End;
  readonly to: End;
  readonly ports: PortSet;
}

/** The pod whose policies decide a direction, and the other end. */
export function standOf({ from, to }: Passage, direction: Direction): [subject: End, other: End] {
  return oriented(from, direction, to);
}

function cutAlongRules(world: World, pod: Pod, direction: Direction, asked: AddressSet): End[] {
  return addressAccess(world.allowancesOf(pod, direction), direction === 'ingress' ? pod : undefined).flatMap(
    ({ addresses }) => addresses.intersect(asked).ranges(),
  );
}

/** Cuts a range of addresses until the policies treat all of each piece alike. */
export function uniformPieces(world: World, passage: Passage): Passage[] {
  const { from, to } = passage;
  if (isPod(from) && !isPod(to)) {
    return cutAlongRules(world, from, 'egress', AddressSet.of(to)).map((piece) => ({ ...passage, to: piece }));
  }
  if (isPod(to) && !isPod(from)) {
    return cutAlongRules(world, to, 'ingress', AddressSet.of(from)).map((piece) => ({ ...passage, from: piece }));
  }
  return [passage];
}

/** The asked ports that one side lets through. */
export function openOnSide(world: World, { from, to, ports }: Passage, direction: Direction): PortSet {
  return portsOfSide(world, from, to, direction).intersect(ports);
}

/** The rules of one side that allow any of the passage. */
export function rulesAllowing(world: World, passage: Passage, direction: Direction): Rule[] {
  const [subject, other] = standOf(passage, direction);
  const destination = isPod(passage.to) ? passage.to : undefined;
  return (isPod(subject) ? world.policiesSelecting(subject, direction) : [])
    .flatMap((policy) => world.rulesOf(policy, direction))
    .filter((rule) => portsOn(rule, destination).overlaps(passage.ports))
    .filter(({ peers }) => peers.some((peer) => admits(world, peer, other)));
}

function edgesOf(ports: PortSet): Port[] {
  const ranges = ports.toJSON();
  return PROTOCOLS.flatMap((protocol) => [...new Set(ranges[protocol].flat())].map((port) => ({ protocol, port })));
}

/** A caveat is about one port, and can change only where a rule's ports start or end: so those ports are asked. */
export function caveatsOf(world: World, passage: Passage): Caveat[] {
  const { from, to, ports } = passage;
  const rulePorts = (['egress', 'ingress'] as const).flatMap((direction) => {
    const [subject] = standOf(passage, direction);
    const rules = isPod(subject) ? world.allowancesOf(subject, direction) : [];
    return rules.map((rule) => portsOn(rule, isPod(to) ? to : undefined).intersect(ports));
  });
  const sets = [...rulePorts, ports.subtract(PortSet.unionOf(rulePorts))];
  return sets.flatMap(edgesOf).flatMap((port) => verdictCaveats(world, { from, to, port }));
}
