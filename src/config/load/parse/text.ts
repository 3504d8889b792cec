// What every parser starts from: a file's text, positions in it, and the way to stop at a mistake.
import { readFileSync, statSync } from 'node:fs';
import { CommandError, errorCode, errorMessage } from '../../../data/findings/command-error';
import { inputFinding, type Report } from '../../../data/findings/finding';
import { placeOfFile, type FilePosition, type Position, type Source } from '../../../data/findings/place';
import { LIMITS } from '../../../data/limits';
import { dependOn } from '../files';

/** One document of a file, not yet checked. */
export interface ParsedDocument {
  readonly value: unknown;
  readonly source: Source;
}

/**
 * A finding past which a file cannot be parsed. It is thrown, since a parser's callbacks have no other way to stop it.
 * It never leaves config/load: `parsing` catches it and reports the finding.
 */
export class ParseError extends Error {
  constructor(
    message: string,
    readonly at: Partial<FilePosition> = {},
    readonly rule: 'parse-error' | 'limit-exceeded' = 'parse-error',
  ) {
    super(message);
  }

  /** `file` is the one that was being parsed. The error may name another, such as one that a script imports. */
  reportTo(report: Report, file: string): void {
    const { line, column = 1 } = this.at;
    const position = line === undefined ? undefined : { line, column };
    report(inputFinding(this.rule, this.message, { ...placeOfFile(this.at.file ?? file), position }));
  }
}

/** What `parse` returns. Undefined, with a finding, if it stops at a mistake in the file. */
export function parsing<T>(file: string, report: Report, parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    error.reportTo(report, file);
    return undefined;
  }
}

/** Turns offsets in a text into lines and columns, counted from 1. The text is scanned on first use. */
export function lineIndex(text: string): (offset: number) => Position {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

/** What a chat, a web page or a merge leaves in a file. A parser's own message for these points elsewhere. */
const LEFTOVERS: readonly (readonly [RegExp, string])[] = [
  [/^```/m, 'This is a Markdown code fence. Remove it, and the one at the end.'],
  [/^(<{7}|={7}|>{7})( |$)/m, 'This is the marker of a merge conflict. Resolve the conflict.'],
  [/(?<=^[ -]*|:)[\u00a0\u2007\u202f\u3000]/m, 'This is a no-break or wide space, not a plain one. Type it again.'],
  [/(?<=^\s*|: )[\u201c\u201d]/m, 'This is a curly quote. Type a straight one.'],
];

/** A parser's error at an offset. A leftover on that line, or on the one before, is reported in its place. */
export function syntaxError(message: string, text: string, offset: number): ParseError {
  const lineStart = text.lastIndexOf('\n', offset - 1);
  const start = lineStart <= 0 ? 0 : text.lastIndexOf('\n', lineStart - 1) + 1;
  const lines = text.slice(start, text.includes('\n', offset) ? text.indexOf('\n', offset) : undefined);
  const [leftover, cause = message] = LEFTOVERS.find(([pattern]) => pattern.test(lines)) ?? [];
  return new ParseError(cause, lineIndex(text)(leftover ? start + lines.search(leftover) : offset));
}

/** A file declares these by its byte order mark. Any other file is UTF-8. */
const ENCODING_OF_MARK: Readonly<Record<string, string>> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

/** The text of a file, with no byte order mark and with LF line ends. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = ENCODING_OF_MARK[bytes.subarray(0, 2).join()] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r(\r?\n)?/g, '\n');
  } catch {
    const shown = new TextDecoder(encoding).decode(bytes);
    const message = `The file is not valid ${encoding.toUpperCase()}, and any other encoding would be a guess. Save it as UTF-8.`;
    throw new ParseError(message, lineIndex(shown)(shown.indexOf('\ufffd')));
  }
}

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file, or it is a broken link. Check the path',
  EISDIR: 'it is a folder. Name a file',
  EACCES: 'permission was denied. Make it readable',
};

export function readBytes(file: string): Buffer {
  dependOn(file);
  try {
    if (statSync(file).size <= LIMITS.fileBytes) return readFileSync(file);
  } catch (error) {
    throw new CommandError(`Cannot read ${file}: ${SYSTEM_REASONS[String(errorCode(error))] ?? errorMessage(error)}.`);
  }
  const message = `The file is over ${LIMITS.fileBytes / 2 ** 20} MiB. Split it, and use include.`;
  throw new ParseError(message, {}, 'limit-exceeded');
}

export const textOf = (file: string): string => decodeText(readBytes(file));

/** Undefined, with a finding, for a file that is too large or is not text. */
export function readText(file: string, report: Report): string | undefined {
  return parsing(file, report, () => textOf(file));
}
