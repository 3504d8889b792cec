import { groupBy } from '../data/groups';
import { isUnevaluated, type Caveat } from '../network/caveats/caveat';
import { isWhollyEvaluated } from '../network/caveats/verdict';
import type { Connection } from '../network/connections';
import { isPod, opposite, type Direction } from '../network/model';
import type { Network } from '../network/network';
import { portsBetween } from '../network/ports-between';
import { PortSet } from '../network/sets/port-set';
import { isFault, type QueryContext } from './context';
import { caveatsOf, openOnSide, subjectAndPeer, uniformPieces, type Flow } from './flow';
import { resolveQuestion, type Question, type QuestionFault, type ResolvedQuestion } from './question';
import type { Remedy } from './remedy';
import { extentOf, sideOf, type Extent, type SideAnswer } from './side';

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
export function ask(context: QueryContext, question: Question): Answer | QuestionFault {
  const resolved = resolveQuestion(context, question);
  return isFault(resolved) ? resolved : answerTo(context, resolved);
}
