import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { addressesIn, jointInternet, podSetsIn, portsOn, type CompiledRule } from '../network/allowance';
import { isUnevaluated, isWhollyEvaluated, verdictCaveats, type Caveat } from '../network/caveats';
import { connectionOn, type Connection } from '../network/connections';
import { PEERS_KEY } from '../network/kinds/network-policy';
import {
  DIRECTIONS,
  isPod,
  isRange,
  isWorkload,
  opposite,
  oriented,
  podSetOf,
  subjectAndPeer,
  type Direction,
  type Flow,
  type Pod,
} from '../network/model';
import type { Network } from '../network/network';
import { nameOfPolicy } from '../network/policy';
import { AddressSet } from '../network/sets/address-set';
import { HostSet } from '../network/sets/host-set';
import { PortSet, PROTOCOLS, type ProtocolPort } from '../network/sets/port-set';
import type { QueryContext } from './cluster';
import { resolveQuestion, type Question, type ResolvedQuestion } from './question';
import { reasonFor, type Reason } from './reasons';
import { notesOnRemedy, remedyFor, type Remedy } from './remedy';

/** How much of the asked ports and addresses is allowed. */
export type Extent = 'all' | 'some' | 'none';

/** What the policies of one pod say, in one direction. */
export interface SideAnswer {
  readonly direction: Direction;
  readonly subject: string;
  readonly extent: Extent;
  /** Empty if no policy isolates it, which allows all that no rule denies. */
  readonly isolatedBy: readonly string[];
  readonly allowedBy: readonly Reason[];
  /** The rules that deny any of it outright, if there are some. */
  readonly deniedBy?: readonly Reason[];
}

/** An answer before its remedies are written as text, which is all that a rule needs. */
export interface DraftAnswer {
  /** True only if all of it is allowed. To forbid something, ask for an `extent` of `none`. */
  readonly allowed: boolean;
  readonly extent: Extent;
  readonly from: string;
  readonly to: string;
  readonly port: string;
  /** The pod ports that `port` stands for, such as `18790` or `53/UDP`. */
  readonly podPorts: string;
  /** The parts that are allowed. */
  readonly open: readonly Connection[];
  /** The source's egress, then the destination's ingress. An address has no side. A set of pods has one for each pod that matters. */
  readonly sides: readonly SideAnswer[];
  readonly blockedBy: readonly Direction[];
  /** Together, they allow all of it. There are none if an end is a set of pods, or for a side with a rule that denies. */
  readonly remedies: readonly Remedy[];
  readonly notes: readonly string[];
  readonly caveats: readonly Caveat[];
}

export interface Answer extends DraftAnswer {
  /** `lines` is the supplemental policy in the config's own syntax, or else the NetworkPolicy as YAML. */
  readonly remedies: readonly (Remedy & { readonly lines: string })[];
}

/** An answer without its reasons. Those are slow to find, and a test that passes does not need them. */
export type Verdict = Pick<Answer, 'allowed' | 'extent' | 'from' | 'to' | 'port' | 'podPorts'>;

export const VERDICTS: Readonly<Record<Extent, string>> = { all: 'allowed', some: 'partly allowed', none: 'denied' };

/** `portal -> agents/support on gateway (18790)`. */
export function connectionText({ from, to, port, podPorts }: Verdict): string {
  return `${from} -> ${to} on ${port}${port.toUpperCase() === podPorts.toUpperCase() ? '' : ` (pod port ${podPorts})`}`;
}

function piecesOf(network: Network, flow: Flow): Flow[] {
  const direction = isPod(flow.from) ? 'egress' : 'ingress';
  const [subject, other] = subjectAndPeer(flow, direction);
  if (!isPod(subject) || isPod(other)) return [flow];
  if (!isRange(other)) {
    const named = network
      .hostsNamedBy(subject)
      .flatMap((hosts) => (hosts.covers(other) ? [] : (hosts.intersect(other) ?? [])));
    return [flow, ...named.map((to) => ({ ...flow, to }))];
  }
  return network
    .addressAccess(subject, direction)
    .flatMap(({ addresses }) => addresses.intersect(AddressSet.of(other)).ranges())
    .map((piece) => ({ ...flow, [PEERS_KEY[direction]]: piece }));
}

/** Splits each range of addresses or pattern of hosts into pieces, so that the policies treat all of a piece alike. */
const uniformPieces = (network: Network, flows: readonly Flow[]): Flow[] =>
  flows.flatMap((flow) => piecesOf(network, flow));

/** The asked ports that one side lets through. */
export function openOnSide(network: Network, { from, to, ports }: Flow, direction: Direction): PortSet {
  return network.portsOfSide(from, to, direction).intersect(ports);
}

/** The rules that match any part of the flow. Of rules with a priority, only the first that matches a port counts for it. */
function deciders(network: Network, flow: Flow, direction: Direction, rules: readonly CompiledRule[]): CompiledRule[] {
  const [, other] = subjectAndPeer(flow, direction);
  let undecided = flow.ports;
  return rules.filter((rule) => {
    const ports = portsOn(rule, flow.to);
    if (!ports.overlaps(undecided) || !network.admits(rule.peers, other)) return false;
    const isWhole = !isRange(other) || AddressSet.of(other).subtract(addressesIn(rule.peers)).isEmpty;
    if (rule.policy.priority !== undefined && isWhole) undecided = undecided.subtract(ports);
    return true;
  });
}

function edgesOf(ports: PortSet): ProtocolPort[] {
  const ranges = ports.toJSON();
  return PROTOCOLS.flatMap((protocol) => [...new Set(ranges[protocol].flat())].map((port) => ({ protocol, port })));
}

/** Caveats are found for one port at a time. They can change only where a rule's ports start or end, so those are tried. */
function caveatsOf(network: Network, pieces: readonly Flow[]): Caveat[] {
  const caveats = pieces.flatMap(({ from, to, ports }) => {
    const rules = [...network.rulesOver(from, 'egress'), ...network.rulesOver(to, 'ingress')];
    const rulePorts = rules.map((rule) => portsOn(rule, to).intersect(ports));
    const sets = [...rulePorts, ports.subtract(PortSet.unionOf(rulePorts))];
    const edges = new Map(sets.flatMap(edgesOf).map((edge) => [`${edge.port}/${edge.protocol}`, edge]));
    return [...edges.values()].flatMap((port) => verdictCaveats(network, { from, to, port }));
  });
  return [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()];
}

const IPV4 = AddressSet.ofCidrs(['0.0.0.0/0']);

/** A note if a host is allowed over IPv6 alone, which surprises someone who has denied 0.0.0.0/0. */
function onlyOverIpv6(network: Network, { from, to, ports }: Flow): string[] {
  if (!isPod(from) || !(to instanceof HostSet)) return [];
  const peers = network
    .allowancesOf(from, 'egress')
    .filter((rule) => portsOn(rule, to).overlaps(ports))
    .flatMap((rule) => rule.peers);
  const withoutIpv6 = peers.map((peer) => (peer instanceof AddressSet ? peer.intersect(IPV4) : peer));
  return network.admits(peers, to) && !network.admits(withoutIpv6, to)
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

function extentOf(pieces: readonly Flow[], openOf: (piece: Flow) => PortSet): Extent {
  if (pieces.every((piece) => openOf(piece).equals(piece.ports))) return 'all';
  return pieces.every((piece) => openOf(piece).isEmpty) ? 'none' : 'some';
}

const openOn = (network: Network, { from, to, ports }: Flow): PortSet =>
  network.portsBetween(from, to).intersect(ports);

export function verdictOn(network: Network, { source, destination, port, flows }: ResolvedQuestion): Verdict {
  const extent = extentOf(uniformPieces(network, flows), (piece) => openOn(network, piece));
  const podPorts = String(PortSet.unionOf(flows.map(({ ports }) => ports)));
  const written = typeof port !== 'object' ? String(port) : typeof port.port === 'string' ? port.port : podPorts;
  return { allowed: extent === 'all', extent, from: source.name, to: destination.name, port: written, podPorts };
}

/** The caveats that keep a verdict from proving anything. */
export function unevaluatedIn(network: Network, { flows }: ResolvedQuestion): Caveat[] {
  return isWhollyEvaluated(network) ? [] : caveatsOf(network, uniformPieces(network, flows)).filter(isUnevaluated);
}

/** The flows whose side is worth showing. For a pod group, those under a policy that the other end does not refuse anyway. */
function flowsToShow(network: Network, question: ResolvedQuestion, direction: Direction): readonly Flow[] {
  const { source, destination, flows } = question;
  const [own, other] = oriented(source, direction, destination);
  if (!own.isPodGroup) return flows;
  return flows.filter((flow) => {
    const [subject] = subjectAndPeer(flow, direction);
    if (!isPod(subject) || !network.policiesSelecting(subject).some((policy) => policy[direction])) return false;
    return other.isPodGroup ?? !openOnSide(network, flow, opposite(direction)).isEmpty;
  });
}

const BYPASSES: Readonly<Record<Direction, string>> = {
  egress: 'The connection goes through a proxy, so it works only for a program that uses it.',
  ingress: 'Tailscale Funnel serves the gateway to the whole internet through a tunnel, which no policy can close.',
};

interface SideResult extends Pick<Answer, 'notes'> {
  readonly side: SideAnswer;
  readonly remedies: () => Remedy[];
}

/** What one pod's policies say about some flows, and what would let the rest through. */
function sideOf(context: QueryContext, pod: Pod, direction: Direction, flows: readonly Flow[]): SideResult {
  const { network } = context;
  const extentFor = (asked: readonly Flow[]): Extent =>
    extentOf(uniformPieces(network, asked), (piece) => openOnSide(network, piece, direction));
  const { allowed, denied } = network.decisionOf(pod, direction);
  const pieces = uniformPieces(network, flows);
  const allowing = pieces.flatMap((piece) => [
    ...deciders(network, piece, direction, network.rulesAllowing(pod, direction)),
    ...(piece.to instanceof HostSet ? jointInternet(allowed) : []).filter(({ ports }) => ports.overlaps(piece.ports)),
  ]);
  const denying = pieces.flatMap((piece) => {
    const ports = piece.ports.subtract(openOnSide(network, piece, direction));
    return deciders(network, { ...piece, ports }, direction, denied);
  });
  const reasons = (found: readonly CompiledRule[]): Reason[] => {
    const deciding = new Set(found.map(({ rule }) => rule));
    const rules = network.rulesInOrder(pod, direction).filter(({ rule }) => deciding.has(rule));
    const distinct = new Map(rules.map((rule) => [`${nameOfPolicy(rule.policy)} ${rule.name}`, rule]));
    return [...distinct.values()].map((rule) => reasonFor(network, rule));
  };
  const deniedBy = reasons(denying);
  const refused = flows.filter((flow) => extentFor([flow]) !== 'all');
  // An added policy cannot lift a deny, so there is no remedy for one.
  const [mendable, ...others] = deniedBy.length === 0 ? refused : [];
  return {
    side: {
      direction,
      subject: network.nameOf(pod),
      extent: extentFor(flows),
      isolatedBy: [...new Set(network.policiesSelecting(pod, direction).map(nameOfPolicy))],
      allowedBy: reasons(allowing),
      ...(deniedBy.length > 0 && { deniedBy }),
    },
    remedies: () => (mendable ? remedyFor(context, pod, direction, [mendable, ...others]) : []),
    notes: [
      ...refused.flatMap((flow) => withMoreLabels(network, flow, direction)),
      ...(mendable ? notesOnRemedy(context, mendable, direction) : []),
      ...flows.flatMap((flow) => onlyOverIpv6(network, flow)),
      ...(allowing.some(({ policy }) => policy.tier === 'bypass') ? [BYPASSES[direction]] : []),
    ],
  };
}

export function answerTo(context: QueryContext, resolved: ResolvedQuestion): DraftAnswer {
  const { network } = context;
  const { source, destination, flows } = resolved;
  const pieces = uniformPieces(network, flows);
  const results = DIRECTIONS.toReversed().flatMap((direction) => {
    const bySubject = groupBy(flowsToShow(network, resolved, direction), (flow) => subjectAndPeer(flow, direction)[0]);
    return [...bySubject].flatMap(([subject, own]) => (isPod(subject) ? sideOf(context, subject, direction, own) : []));
  });
  const sides = results.map(({ side }) => side);
  return {
    ...verdictOn(network, resolved),
    open: pieces.flatMap((piece) =>
      connectionOn(network.nameOf(piece.from), network.nameOf(piece.to), openOn(network, piece)),
    ),
    sides,
    blockedBy: [...new Set(sides.filter((side) => side.extent !== 'all').map(({ direction }) => direction))],
    remedies: source.isPodGroup || destination.isPodGroup ? [] : results.flatMap(({ remedies }) => remedies()),
    notes: [...new Set([...resolved.notes, ...results.flatMap(({ notes }) => notes)])],
    caveats: caveatsOf(network, pieces),
  };
}

/** Whether a connection is allowed, over all of its ports and addresses: by which rules, or what is missing. */
export function ask(context: QueryContext, question: Question): DraftAnswer {
  return answerTo(context, resolveQuestion(context, question));
}
