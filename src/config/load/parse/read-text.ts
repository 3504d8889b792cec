import { readFileSync, statSync } from 'node:fs';
import { CommandError, errorCode, errorMessage } from '../../../data/findings/command-error';
import { LIMITS } from '../../../data/findings/limits';
import { dependOn } from '../inputs';
import { lineIndex } from './lines';
import { Unreadable } from './unreadable';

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
    throw new Unreadable('parse-error', message, lineIndex(shown)(shown.indexOf('\ufffd')));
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
  throw new Unreadable(
    'limit-exceeded',
    `The file is over ${LIMITS.fileBytes / 2 ** 20} MiB. Split it, and use include.`,
  );
}
