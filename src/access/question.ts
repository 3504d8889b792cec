import { groupBy } from '../net/maps';
import { PortSet } from '../net/port-set';
import type { Caveat } from '../reach/caveat';
import type { Connection } from '../reach/connections';
import { describeEnd } from '../reach/ends';
import { isPod, opposite, placedName, type Direction, type Pod } from '../reach/model';
import { portsBetween } from '../reach/ports-between';
import { withMoreLabels } from './hints';
import { inquiryOf, type Inquiry, type Question, type QuestionFault } from './inquiry';
import { caveatsOf, openOnSide, rulesAllowing, standOf, uniformPieces, type Passage } from './passage';
import { reasonFor, type Reason } from './reasons';
import { remedyFor, type Remedy } from './remedy';
import { isFault, type Scene } from './scene';

/** How much of the asked ports and addresses is allowed. */
export type Extent = 'all' | 'some' | 'none';

/** What the policies of one pod say, in one direction. */
export interface SideAnswer {
  readonly direction: Direction;
  readonly subject: string;
  readonly extent: Extent;
  /** Empty if no policy isolates it, which allows everything. */
  readonly isolatedBy: readonly string[];
  readonly allowedBy: readonly Reason[];
}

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
  /** Together, they allow all of it. There are none if an end is a set of pods. */
  readonly remedies: readonly Remedy[];
  readonly notes: readonly string[];
  readonly caveats: readonly Caveat[];
}

const IN_TRAFFIC_ORDER = ['egress', 'ingress'] as const;

function extentOf(pieces: readonly Passage[], openOf: (piece: Passage) => PortSet): Extent {
  if (pieces.every((piece) => openOf(piece).equals(piece.ports))) return 'all';
  return pieces.every((piece) => openOf(piece).isEmpty) ? 'none' : 'some';
}

function sideOf(
  scene: Scene,
  pod: Pod,
  direction: Direction,
  passages: readonly Passage[],
): { side: SideAnswer; remedies: () => Remedy[]; notes: string[] } {
  const { world } = scene;
  const extentFor = (asked: readonly Passage[]): Extent =>
    extentOf(
      asked.flatMap((passage) => uniformPieces(world, passage)),
      (piece) => openOnSide(world, piece, direction),
    );
  const rules = new Set(passages.flatMap((passage) => rulesAllowing(world, passage, direction)));
  const refused = passages.filter((passage) => extentFor([passage]) !== 'all');
  const [first, ...others] = refused;
  return {
    side: {
      direction,
      subject: describeEnd(world, pod),
      extent: extentFor(passages),
      isolatedBy: world.policiesSelecting(pod, direction).map(placedName),
      allowedBy: [...rules].map((rule) => reasonFor(scene, rule, direction)),
    },
    remedies: () => (first ? [remedyFor(scene, pod, direction, [first, ...others])] : []),
    notes: refused.flatMap((passage) => withMoreLabels(world, passage, direction)),
  };
}

/** Of a crowd, only the isolated pods that the other end does not refuse anyway are worth a word. */
function decidingPassages(
  { world }: Scene,
  { source, destination, passages }: Inquiry,
  direction: Direction,
): readonly Passage[] {
  const [own, other] = direction === 'egress' ? [source, destination] : [destination, source];
  if (!own.isCrowd) return passages;
  return passages.filter((passage) => {
    const [subject] = standOf(passage, direction);
    if (!isPod(subject) || !world.isIsolated(subject, direction)) return false;
    return other.isCrowd ?? !openOnSide(world, passage, opposite(direction)).isEmpty;
  });
}

function answerFor(scene: Scene, inquiry: Inquiry): Omit<Answer, 'from' | 'to' | 'port'> {
  const { world } = scene;
  const { source, destination, passages } = inquiry;
  const pieces = passages.flatMap((passage) => uniformPieces(world, passage));
  const openOf = ({ from, to, ports }: Passage): PortSet => portsBetween(world, from, to).intersect(ports);
  const extent = extentOf(pieces, openOf);
  const results = IN_TRAFFIC_ORDER.flatMap((direction) =>
    [...groupBy(decidingPassages(scene, inquiry, direction), (passage) => standOf(passage, direction)[0])].flatMap(
      ([subject, own]) => (isPod(subject) ? sideOf(scene, subject, direction, own) : []),
    ),
  );
  const sides = results.map(({ side }) => side);
  const caveats = pieces.flatMap((piece) => caveatsOf(world, piece));
  return {
    allowed: extent === 'all',
    extent,
    podPorts: String(PortSet.unionOf(passages.map(({ ports }) => ports))),
    open: pieces
      .filter((piece) => !openOf(piece).isEmpty)
      .map((piece) => ({
        from: describeEnd(world, piece.from),
        to: describeEnd(world, piece.to),
        allowed: openOf(piece).toJSON(),
      })),
    sides,
    blockedBy: [...new Set(sides.filter((side) => side.extent !== 'all').map(({ direction }) => direction))],
    remedies: source.isCrowd || destination.isCrowd ? [] : results.flatMap(({ remedies }) => remedies()),
    notes: [...new Set([...inquiry.notes, ...results.flatMap(({ notes }) => notes)])],
    caveats: [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()],
  };
}

function portText(port: Question['port'], podPorts: string): string {
  if (typeof port !== 'object') return String(port);
  return typeof port.port === 'string' ? port.port : podPorts;
}

/** Whether a connection is allowed, over all of its ports and addresses: by which rules, or what is missing. */
export function ask(scene: Scene, question: Question): Answer | QuestionFault {
  const inquiry = inquiryOf(scene, question);
  return isFault(inquiry) ? inquiry : answerTo(scene, inquiry);
}

export function answerTo(scene: Scene, inquiry: Inquiry): Answer {
  const { allowed, extent, ...answer } = answerFor(scene, inquiry);
  const { source, destination, port } = inquiry;
  return { allowed, extent, from: source.name, to: destination.name, port: portText(port, answer.podPorts), ...answer };
}
