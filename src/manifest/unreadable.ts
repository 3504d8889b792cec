import type { Report } from '../findings/finding';
import { inputProblem, type InputRuleId } from '../findings/input-rules';
import { LIMITS } from '../findings/limits';
import { placeOfFile, type Position } from '../findings/place';
import { lineIndex } from './lines';
import { leftoverNear } from './pasted';

/** Stops the reading of one file. `reportingUnreadable` turns it into a finding. */
export class Unreadable extends Error {
  readonly position: Position | undefined;

  constructor(
    readonly rule: InputRuleId,
    message: string,
    where?: Position | { readonly text: string; readonly offset: number },
  ) {
    super(message);
    this.position = where && 'text' in where ? lineIndex(where.text)(where.offset) : where;
  }
}

export function syntaxError(message: string, text: string, offset: number): Unreadable {
  const cause = leftoverNear(text, offset) ?? { message, offset };
  return new Unreadable('parse-error', cause.message, { text, offset: cause.offset });
}

export const TOO_DEEP = `The file nests more than ${LIMITS.depth} deep. Flatten it.`;

export function reportingUnreadable<T>(file: string, report: Report, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    report(inputProblem(error.rule, error.message, { ...placeOfFile(file), position: error.position }));
    return undefined;
  }
}
