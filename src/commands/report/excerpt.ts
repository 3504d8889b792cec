import { decodeText, readBytes } from '../../config/load/parse/read-text';
import type { Finding } from '../../data/findings/finding';
import { cached } from '../../data/memoize';

const MAX_WIDTH = 110;

/** Findings reach CI logs. Any line that might carry a secret is left out, whichever rule points at it. */
const MAY_HOLD_SECRET =
  /\b(value|data|stringData|raw)\b|key|token|secret|passw|credential|auth|:\/\/[^/\s]*@|(?=[\w+/=-]*\d)[\w+/=-]{24,}/i;

/** A line that opens a block in which any value may be a secret. */
const OPENS_SECRET_BLOCK = /^\W*(data|stringData|raw|env)\W*:/;
const IN_SECRET_BLOCK = /\b(data|stringData|raw|env)\b/;

export interface Excerpt {
  readonly line: number;
  readonly text: string;
  /** Counted from 1, in `text`. */
  readonly column: number;
}

function linesOf(file: string): string[] {
  try {
    return decodeText(readBytes(file)).split('\n');
  } catch {
    // The finding itself says why the file cannot be read.
    return [];
  }
}

/** Gives the source line of a finding, where it has one that is safe to print. */
export function excerptReader(findings: readonly Finding[]): (finding: Finding) => Excerpt | undefined {
  const files = new Map<string, string[]>();
  const firstBlocks = new Map<string, number>();
  const withSecrets = new Set(findings.filter(({ rule }) => rule.includes('secret')).map(({ file }) => file));
  return ({ file, line, column = 1, path = '' }) => {
    if (file === undefined || line === undefined || withSecrets.has(file)) return undefined;
    const lines = cached(files, file, () => linesOf(file));
    // Text that cannot be parsed has no path, so any block that opened above it may be the one that holds it.
    const firstBlock = (): number =>
      cached(firstBlocks, file, () => lines.findIndex((text) => OPENS_SECRET_BLOCK.test(text)));
    if (path ? IN_SECRET_BLOCK.test(path) : firstBlock() >= 0 && firstBlock() < line) return undefined;
    const whole = lines[line - 1];
    if (!whole?.trim()) return undefined;
    const start = whole.length > MAX_WIDTH ? Math.max(0, column - 1 - MAX_WIDTH / 2) : 0;
    const surroundings = whole.slice(Math.max(0, start - MAX_WIDTH), start + 2 * MAX_WIDTH);
    return MAY_HOLD_SECRET.test(surroundings)
      ? undefined
      : { line, text: whole.slice(start, start + MAX_WIDTH), column: column - start };
  };
}
