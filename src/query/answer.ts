import { groupBy } from '../data/groups';
import { isUnevaluated, type Caveat } from '../network/caveats/caveat';
import { isWhollyEvaluated } from '../network/caveats/verdict';
import type { Connection } from '../network/connections';
import { inDecidingOrder } from '../network/decision';
import { isPod, opposite, type Direction, type Pod } from '../network/model';
import type { Network } from '../network/network';
import { nameOfPolicy } from '../network/policy';
import { portsBetween } from '../network/ports-between';
import { PortSet } from '../network/sets/port-set';
import type { QueryContext } from './context';
import { caveatsOf, openOnSide, rulesDeciding, subjectAndPeer, uniformPieces, type Flow } from './flow';
import {
  beyondWhatWasAsked,
  onlyOverIpv6,
  withEmptyPolicyList,
  withMoreLabels,
  withoutHostEgress,
  withoutLabels,
} from './hints';
import { resolveQuestion, type Question, type ResolvedQuestion } from './question';
import { reasonFor, type Reason } from './reasons';
import { remedyFor, type Remedy } from './remedy';

export interface Answer {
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
  /** The source's egress, then the destination's ingress. An address has no side, and a set of pods only those that decide something. */
  readonly sides: readonly SideAnswer[];
  readonly blockedBy: readonly Direction[];
  /** Together, they allow all of it. There are none if an end is a set of pods, or for a side with a rule that denies. */
  readonly remedies: readonly Remedy[];
  readonly notes: readonly string[];
  readonly caveats: readonly Caveat[];
}

const IN_TRAFFIC_ORDER = ['egress', 'ingress'] as const;

/** Of a pod group, only the pods under some policy that the other end does not refuse anyway are worth a word. */
function decidingFlows(
  { network }: QueryContext,
  { source, destination, flows }: ResolvedQuestion,
  direction: Direction,
): readonly Flow[] {
  const [own, other] = direction === 'egress' ? [source, destination] : [destination, source];
  if (!own.isPodGroup) return flows;
  return flows.filter((flow) => {
    const [subject] = subjectAndPeer(flow, direction);
    if (!isPod(subject) || !network.policiesSelecting(subject).some((policy) => policy[direction])) return false;
    return other.isPodGroup ?? !openOnSide(network, flow, opposite(direction)).isEmpty;
  });
}

const openOn = (network: Network, { from, to, ports }: Flow): PortSet =>
  portsBetween(network, from, to).intersect(ports);

const distinct = (caveats: readonly Caveat[]): Caveat[] => [
  ...new Map(caveats.map((caveat) => [caveat.message, caveat])).values(),
];

/** An answer without its reasons, which cost more than all the rest and which a test that passes does not need. */
export type Verdict = Pick<Answer, 'allowed' | 'extent' | 'from' | 'to' | 'port' | 'podPorts'>;

export function verdictOn(network: Network, { source, destination, port, flows }: ResolvedQuestion): Verdict {
  const pieces = flows.flatMap((flow) => uniformPieces(network, flow));
  const extent = extentOf(pieces, (piece) => openOn(network, piece));
  const podPorts = String(PortSet.unionOf(flows.map(({ ports }) => ports)));
  return {
    allowed: extent === 'all',
    extent,
    from: source.name,
    to: destination.name,
    port: portText(port, podPorts),
    podPorts,
  };
}

/** The caveats for which a verdict proves nothing. */
export function unevaluatedIn(network: Network, { flows }: ResolvedQuestion): Caveat[] {
  if (isWhollyEvaluated(network)) return [];
  const pieces = flows.flatMap((flow) => uniformPieces(network, flow));
  return distinct(pieces.flatMap((piece) => caveatsOf(network, piece).filter(isUnevaluated)));
}

export function answerTo(context: QueryContext, resolved: ResolvedQuestion): Answer {
  const { network } = context;
  const { source, destination, flows } = resolved;
  const pieces = flows.flatMap((flow) => uniformPieces(network, flow));
  const openOf = (piece: Flow): PortSet => openOn(network, piece);
  const results = IN_TRAFFIC_ORDER.flatMap((direction) =>
    [...groupBy(decidingFlows(context, resolved, direction), (flow) => subjectAndPeer(flow, direction)[0])].flatMap(
      ([subject, own]) => (isPod(subject) ? sideOf(context, subject, direction, own) : []),
    ),
  );
  const sides = results.map(({ side }) => side);
  return {
    ...verdictOn(network, resolved),
    open: pieces
      .filter((piece) => !openOf(piece).isEmpty)
      .map((piece) => ({
        from: network.nameOf(piece.from),
        to: network.nameOf(piece.to),
        allowed: openOf(piece).toJSON(),
      })),
    sides,
    blockedBy: [...new Set(sides.filter((side) => side.extent !== 'all').map(({ direction }) => direction))],
    remedies: source.isPodGroup || destination.isPodGroup ? [] : results.flatMap(({ remedies }) => remedies()),
    notes: [...new Set([...resolved.notes, ...results.flatMap(({ notes }) => notes)])],
    caveats: distinct(pieces.flatMap((piece) => caveatsOf(network, piece))),
  };
}

function portText(port: Question['port'], podPorts: string): string {
  if (typeof port !== 'object') return String(port);
  return typeof port.port === 'string' ? port.port : podPorts;
}

/** Whether a connection is allowed, over all of its ports and addresses: by which rules, or what is missing. */
export const ask = (context: QueryContext, question: Question): Answer =>
  answerTo(context, resolveQuestion(context, question));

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

const BYPASSES: Readonly<Record<Direction, string>> = {
  egress: 'The connection goes through a proxy, so it works only for a program that uses it.',
  ingress: 'Tailscale Funnel serves the gateway to the whole internet through a tunnel, which no policy can close.',
};

export function extentOf(pieces: readonly Flow[], openOf: (piece: Flow) => PortSet): Extent {
  if (pieces.every((piece) => openOf(piece).equals(piece.ports))) return 'all';
  return pieces.every((piece) => openOf(piece).isEmpty) ? 'none' : 'some';
}

/** What one pod's policies say about some flows, and what would let the rest through. */
export function sideOf(
  context: QueryContext,
  pod: Pod,
  direction: Direction,
  flows: readonly Flow[],
): { side: SideAnswer; remedies: () => Remedy[]; notes: string[] } {
  const { network } = context;
  const extentFor = (asked: readonly Flow[]): Extent =>
    extentOf(
      asked.flatMap((flow) => uniformPieces(network, flow)),
      (piece) => openOnSide(network, piece, direction),
    );
  const decided = flows
    .flatMap((flow) => uniformPieces(network, flow))
    .map((piece) => rulesDeciding(network, pod, piece, direction));
  const reasons = (key: 'allowing' | 'denying'): Reason[] => {
    const deciding = new Set(decided.flatMap((each) => each[key].map(({ rule }) => rule)));
    const rules = inDecidingOrder(network.rulesOver(pod, direction)).filter(({ rule }) => deciding.has(rule));
    return [...new Map(rules.map((rule) => [`${nameOfPolicy(rule.policy)} ${rule.name}`, rule])).values()].map((rule) =>
      reasonFor(network, rule),
    );
  };
  const deniedBy = reasons('denying');
  const isBypassed = decided.some(({ allowing }) => allowing.some(({ policy }) => policy.tier === 'bypass'));
  const refused = flows.filter((flow) => extentFor([flow]) !== 'all');
  // No added policy lifts a deny.
  const [mendable, ...others] = deniedBy.length === 0 ? refused : [];
  return {
    side: {
      direction,
      subject: network.nameOf(pod),
      extent: extentFor(flows),
      isolatedBy: [...new Set(network.policiesSelecting(pod, direction).map(nameOfPolicy))],
      allowedBy: reasons('allowing'),
      ...(deniedBy.length > 0 && { deniedBy }),
    },
    remedies: () => (mendable ? remedyFor(context, pod, direction, [mendable, ...others]) : []),
    notes: [
      ...refused.flatMap((flow) => withMoreLabels(network, flow, direction)),
      ...(mendable ? [...withoutLabels(network, mendable), ...withoutHostEgress(context, mendable)] : []),
      ...(mendable
        ? [...beyondWhatWasAsked(network, mendable, direction), ...withEmptyPolicyList(context, pod, mendable)]
        : []),
      ...flows.flatMap((flow) => onlyOverIpv6(network, flow)),
      ...(isBypassed ? [BYPASSES[direction]] : []),
    ],
  };
}
