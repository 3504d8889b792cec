import { addressesIn, isCompiledRule, portsOn, type Allowance, type CompiledRule } from '../network/allowance';
import type { Caveat } from '../network/caveats/caveat';
import { verdictCaveats } from '../network/caveats/verdict';
import { PEERS_KEY } from '../network/kinds/network-policy';
import { isPod, isRange, oriented, type Direction, type Endpoint, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { addressAccess, admits, hostsNamedBy, jointInternet, portsOfSide } from '../network/ports-between';
import { AddressSet } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import { PortSet, PROTOCOLS, type ProtocolPort } from '../network/sets/port-set';

/** One source, one destination, and the pod ports that are asked about. At least one end is a pod. */
export interface Flow {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly ports: PortSet;
}

/** The pod whose policies decide a direction, and the other end. */
export function subjectAndPeer({ from, to }: Flow, direction: Direction): [subject: Endpoint, other: Endpoint] {
  return oriented(from, direction, to);
}

function piecesOf(network: Network, flow: Flow): Flow[] {
  const direction = isPod(flow.from) ? 'egress' : 'ingress';
  const [subject, other] = subjectAndPeer(flow, direction);
  if (!isPod(subject) || isPod(other)) return [flow];
  if (!isRange(other)) {
    const named = hostsNamedBy(network, subject).flatMap((hosts) =>
      hosts.covers(other) ? [] : (hosts.intersect(other) ?? []),
    );
    return [flow, ...named.map((to) => ({ ...flow, to }))];
  }
  return addressAccess(network, subject, direction)
    .flatMap(({ addresses }) => addresses.intersect(AddressSet.of(other)).ranges())
    .map((piece) => ({ ...flow, [PEERS_KEY[direction]]: piece }));
}

/** Splits each range of addresses or pattern of hosts into pieces, so that the policies treat all of a piece alike. */
export const uniformPieces = (network: Network, flows: readonly Flow[]): Flow[] =>
  flows.flatMap((flow) => piecesOf(network, flow));

/** The asked ports that one side lets through. */
export function openOnSide(network: Network, { from, to, ports }: Flow, direction: Direction): PortSet {
  return portsOfSide(network, from, to, direction).intersect(ports);
}

/** The rules that match any part of the flow. Of rules with a priority, only the first that matches a port counts for it. */
function deciders(network: Network, flow: Flow, direction: Direction, among: readonly Allowance[]): CompiledRule[] {
  const [, other] = subjectAndPeer(flow, direction);
  let undecided = flow.ports;
  return among.filter(isCompiledRule).filter((rule) => {
    const ports = portsOn(rule, flow.to);
    if (!ports.overlaps(undecided) || !admits(network, rule.peers, other)) return false;
    const isWhole = !isRange(other) || AddressSet.of(other).subtract(addressesIn(rule.peers)).isEmpty;
    if (rule.policy.priority !== undefined && isWhole) undecided = undecided.subtract(ports);
    return true;
  });
}

/** The rules of a pod's side that allow any of a uniform piece, and those that deny any of it outright. */
export function rulesDeciding(
  network: Network,
  pod: Pod,
  piece: Flow,
  direction: Direction,
): Record<'allowing' | 'denying', CompiledRule[]> {
  const { allowed, denied } = network.decisionOf(pod, direction);
  const refused = { ...piece, ports: piece.ports.subtract(openOnSide(network, piece, direction)) };
  const joint = piece.to instanceof HostSet ? jointInternet(allowed) : [];
  return {
    allowing: [
      ...deciders(network, piece, direction, allowed),
      ...joint.filter(({ ports }) => ports.overlaps(piece.ports)),
    ],
    denying: deciders(network, refused, direction, denied),
  };
}

function edgesOf(ports: PortSet): ProtocolPort[] {
  const ranges = ports.toJSON();
  return PROTOCOLS.flatMap((protocol) => [...new Set(ranges[protocol].flat())].map((port) => ({ protocol, port })));
}

/** Caveats are found for one port at a time. They can change only where a rule's ports start or end, so those are tried. */
export function caveatsOf(network: Network, pieces: readonly Flow[]): Caveat[] {
  const caveats = pieces.flatMap(({ from, to, ports }) => {
    const rules = [...network.rulesOver(from, 'egress'), ...network.rulesOver(to, 'ingress')];
    const rulePorts = rules.map((rule) => portsOn(rule, to).intersect(ports));
    const sets = [...rulePorts, ports.subtract(PortSet.unionOf(rulePorts))];
    const edges = new Map(sets.flatMap(edgesOf).map((edge) => [`${edge.port}/${edge.protocol}`, edge]));
    return [...edges.values()].flatMap((port) => verdictCaveats(network, { from, to, port }));
  });
  return [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()];
}
