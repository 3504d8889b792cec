import type { ConnectionEnd, Port } from '../../imports/config';
import { groupBy } from '../net/maps';
import { PortSet } from '../net/port-set';
import type { Caveat } from '../reach/caveat';
import type { Connection } from '../reach/connections';
import { describeEnd, isWorkload } from '../reach/ends';
import { isPod, placedName, type Direction, type Pod } from '../reach/model';
import { portsBetween } from '../reach/ports-between';
import { resolveAskedPorts } from './asked-ports';
import { resolveEnd } from './ends';
import { misspeltNamespace, withMoreLabels } from './hints';
import { caveatsOf, openOnSide, rulesAllowing, standOf, uniformPieces, type Passage } from './passage';
import { reasonFor, type Reason } from './reasons';
import { remedyFor, type Remedy } from './remedy';
import { isFault, type Fault, type Scene } from './scene';

export interface Question {
  readonly from: ConnectionEnd;
  readonly to: ConnectionEnd;
  /** As the config writes a port, or the name of a container's or a Service's. */
  readonly port: Port | (string & {});
}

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
  /** The source's egress, then the destination's ingress. An address has no side. */
  readonly sides: readonly SideAnswer[];
  readonly blockedBy: readonly Direction[];
  /** Together, they allow all of it. */
  readonly remedies: readonly Remedy[];
  readonly notes: readonly string[];
  readonly caveats: readonly Caveat[];
}

export interface QuestionFault extends Fault {
  readonly field: keyof Question;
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
): { side: SideAnswer; remedies: Remedy[]; notes: string[] } {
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
    remedies: first ? [remedyFor(scene, pod, direction, [first, ...others])] : [],
    notes: refused.flatMap((passage) => withMoreLabels(world, passage, direction)),
  };
}

function answerFor(scene: Scene, passages: readonly Passage[]): Omit<Answer, 'from' | 'to' | 'port'> {
  const { world } = scene;
  const pieces = passages.flatMap((passage) => uniformPieces(world, passage));
  const openOf = ({ from, to, ports }: Passage): PortSet => portsBetween(world, from, to).intersect(ports);
  const extent = extentOf(pieces, openOf);
  const results = IN_TRAFFIC_ORDER.flatMap((direction) =>
    [...groupBy(passages, (passage) => standOf(passage, direction)[0])].flatMap(([subject, own]) =>
      isPod(subject) ? sideOf(scene, subject, direction, own) : [],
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
    remedies: results.flatMap(({ remedies }) => remedies),
    notes: results.flatMap(({ notes }) => notes),
    caveats: [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()],
  };
}

function portText(port: Question['port'], podPorts: string): string {
  if (typeof port !== 'object') return String(port);
  return typeof port.port === 'string' ? port.port : podPorts;
}

/** Whether a connection is allowed, over all of its ports and addresses: by which rules, or what is missing. */
export function ask(scene: Scene, question: Question): Answer | QuestionFault {
  const { world } = scene;
  const [source, destination] = [resolveEnd(scene, question.from), resolveEnd(scene, question.to)];
  if (isFault(source)) return { field: 'from', ...source };
  if (isFault(destination)) return { field: 'to', ...destination };
  const passages: Passage[] = [];
  const notes = [...source.ends, ...destination.ends].flatMap((end) =>
    isPod(end) && !isWorkload(end) ? misspeltNamespace(world, end) : [],
  );
  for (const to of destination.ends) {
    const asked = resolveAskedPorts(world, question.port as Port, to, destination.service);
    if (isFault(asked)) return { field: 'port', ...asked };
    if (asked.note !== undefined) notes.push(asked.note);
    for (const from of source.ends) if (isPod(from) || isPod(to)) passages.push({ from, to, ports: asked.ports });
  }
  if (passages.length === 0) {
    return { field: 'to', fault: 'Both ends are addresses, and policies govern only pods. Make one end a pod.' };
  }
  const { allowed, extent, ...answer } = answerFor(scene, passages);
  const heading = { from: source.name, to: destination.name, port: portText(question.port, answer.podPorts) };
  return { allowed, extent, ...heading, ...answer, notes: [...new Set([...notes, ...answer.notes])] };
}
