import { fileURLToPath } from 'node:url';
import type { Position } from '../../../data/findings/place';

/** Follows the name of a file that we compiled, in a stack. Under a test runner, the same file may also run as written. */
export const COMPILED = '?compiled';

/** One call on the stack. */
export interface Frame extends Position {
  readonly file: string;
  /** If so, the position is in the compiled code. */
  readonly isCompiled: boolean;
}

const FRAME = /(?:\(|at (?:async )?)((?:file:\/\/|\/|[A-Z]:\\)[^\n]*?)(\?compiled)?:(\d+):(\d+)\)?$/gm;

/** The frames of a stack that are in files, nearest first. */
export function framesOf(stack = ''): Frame[] {
  return [...stack.matchAll(FRAME)].map(([, written = '', compiled, line, column]) => ({
    file: written.startsWith('file:') ? fileURLToPath(written) : written,
    isCompiled: compiled !== undefined,
    line: Number(line),
    column: Number(column),
  }));
}
