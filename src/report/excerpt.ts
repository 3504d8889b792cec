import type { Finding } from '../findings/finding';
import { decodeText, readBytes } from '../manifest/read-text';
import { cached } from '../net/maps';

const MAX_WIDTH = 110;

/** Findings reach CI logs. Any line that might carry a secret is left out, whichever rule points at it. */
const MAY_HOLD_SECRET =
  /\b(value|data|stringData|raw)\b|key|token|secret|passw|credential|auth|:\/\/[^/\s]*@|(?=[\w+/=-]*\d)[\w+/=-]{24,}/i;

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
  const withSecrets = new Set(findings.filter(({ rule }) => rule.includes('secret')).map(({ file }) => file));
  return ({ file, line, column = 1, path = '' }) => {
    if (file === undefined || line === undefined || withSecrets.has(file) || /\b(data|stringData|raw)\b/.test(path))
      return undefined;
    const whole = cached(files, file, () => linesOf(file))[line - 1];
    if (!whole?.trim()) return undefined;
    const start = whole.length > MAX_WIDTH ? Math.max(0, column - 1 - MAX_WIDTH / 2) : 0;
    const surroundings = whole.slice(Math.max(0, start - MAX_WIDTH), start + 2 * MAX_WIDTH);
    return MAY_HOLD_SECRET.test(surroundings)
      ? undefined
      : { line, text: whole.slice(start, start + MAX_WIDTH), column: column - start };
  };
}
