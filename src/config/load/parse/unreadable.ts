import type { Report } from '../../../data/findings/finding';
import { inputFinding, type InputRuleId } from '../../../data/findings/input-rules';
import { LIMITS } from '../../../data/findings/limits';
import { placeOfFile, type Position } from '../../../data/findings/place';
import { lineIndex } from './lines';
import { leftoverNear } from './pasted';

/** Stops the reading of one file. `reportingUnreadable` turns it into a finding. */
export class Unreadable extends Error {
  constructor(
    readonly rule: InputRuleId,
    message: string,
    readonly position?: Position,
    /** Where the fault is in another file than the one being read, as in a script's import. */
    readonly file?: string,
  ) {
    super(message);
  }
}

export function syntaxError(message: string, text: string, offset: number): Unreadable {
  const cause = leftoverNear(text, offset) ?? { message, offset };
  return new Unreadable('parse-error', cause.message, lineIndex(text)(cause.offset));
}

export const TOO_DEEP = `The file nests more than ${LIMITS.depth} deep, or holds itself. Flatten it.`;

export function reportingUnreadable<T>(file: string, report: Report, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    report(inputFinding(error.rule, error.message, { ...placeOfFile(error.file ?? file), position: error.position }));
    return undefined;
  }
}
