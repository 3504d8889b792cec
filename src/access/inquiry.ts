import type { ConnectionEnd, Port } from '../../imports/config';
import { isPod, type Direction } from '../reach/model';
import { resolveAskedPorts, resolvePodPorts } from './asked-ports';
import { crowdParty, isCrowd, TOO_MANY_KINDS, withNamedPorts } from './crowds';
import { resolveEnd, type Party, type PlainEnd } from './ends';
import type { Passage } from './passage';
import { isFault, type Fault, type Scene } from './scene';

/** An end that is not text must have been validated. */
export interface Question {
  readonly from: ConnectionEnd;
  readonly to: ConnectionEnd;
  /** As the config writes a port, or the name of a container's or a Service's. */
  readonly port: Port | (string & {});
}

export interface QuestionFault extends Fault {
  readonly field: keyof Question;
}

/** A question, taken apart into single pods and ranges. */
export interface Inquiry {
  readonly source: Party;
  readonly destination: Party;
  readonly port: Question['port'];
  readonly passages: readonly Passage[];
  readonly notes: readonly string[];
}

const MAX_PASSAGES = 100_000;

function partyAt(scene: Scene, written: PlainEnd, direction: Direction, other: PlainEnd): Party | Fault {
  if (!isCrowd(written)) return resolveEnd(scene, written);
  const party = isCrowd(other) ? undefined : resolveEnd(scene, other);
  return crowdParty(scene.world, written, direction, party && !isFault(party) ? party : undefined);
}

export function inquiryOf(scene: Scene, question: Question): Inquiry | QuestionFault {
  const { world } = scene;
  const [fromEnd, toEnd] = [question.from as PlainEnd, question.to as PlainEnd];
  const source = partyAt(scene, fromEnd, 'egress', toEnd);
  const destination = partyAt(scene, toEnd, 'ingress', fromEnd);
  // A crowd rests on the other end, so a fault there comes first.
  if (isFault(destination) && isCrowd(fromEnd)) return { field: 'to', ...destination };
  if (isFault(source)) return { field: 'from', ...source };
  if (isFault(destination)) return { field: 'to', ...destination };
  if (source.ends.length * destination.ends.length > MAX_PASSAGES) return { field: 'to', ...TOO_MANY_KINDS };
  const hasCrowd = source.isCrowd ?? destination.isCrowd ?? false;
  const passages: Passage[] = [];
  const notes = [source, destination].flatMap((party) => [...(party.doubts ?? []), ...(party.notes ?? [])]);
  for (const to of destination.ends) {
    const port = question.port as Port;
    const asked = destination.isCrowd ? resolvePodPorts(port) : resolveAskedPorts(world, port, to, destination.service);
    if (isFault(asked)) return { field: 'port', ...asked };
    if (asked.note !== undefined) notes.push(asked.note);
    for (const from of source.ends) {
      if ((!isPod(from) && !isPod(to)) || (hasCrowd && from === to)) continue;
      const passage = { from, to, ports: asked.ports };
      passages.push(passage, ...withNamedPorts(world, passage));
    }
  }
  if (passages.length > 0) return { source, destination, port: question.port, passages, notes };
  const fault = hasCrowd
    ? 'These labels leave no pod but the other end, or belong to an instance. Write {instance: NAMESPACE/NAME}.'
    : 'Both ends are addresses, and policies govern only pods. Make one end a pod.';
  return { field: 'to', fault };
}

/** For a test, whose notes nobody reads while it passes: a name from `cluster` is never taken for a namespace. */
export function strictInquiryOf(scene: Scene, question: Question): Inquiry | QuestionFault {
  const inquiry = inquiryOf(scene, question);
  if (isFault(inquiry)) return inquiry;
  if (inquiry.source.unset) return { field: 'from', ...inquiry.source.unset };
  return inquiry.destination.unset ? { field: 'to', ...inquiry.destination.unset } : inquiry;
}
