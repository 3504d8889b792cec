import { lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';

export interface NewFile {
  /** Below the project's folder. */
  readonly path: string;
  readonly text: string;
  /** What the user should add, if a file of this name exists already. */
  readonly advice?: (existing: string) => string[];
}

export interface FileOutcome {
  readonly path: string;
  /** False if a file of that name was there, and was kept. */
  readonly created: boolean;
  /** What the user should add to a file that was kept. */
  readonly advice: readonly string[];
}

function usingPath<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new CommandError(`Cannot write ${displayPath(path)}: ${errorMessage(error)}. Correct that, and run again.`);
  }
}

/** Undefined if nothing has that name, and empty for a folder or a broken link. */
export function existingText(path: string): string | undefined {
  return usingPath(path, () => {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';
  });
}

/** Writes a file, unless one of that name is there. */
export function writeNew(directory: string, { path, text, advice }: NewFile): FileOutcome {
  const target = join(directory, path);
  const existing = existingText(target);
  if (existing !== undefined) return { path: target, created: false, advice: advice?.(existing) ?? [] };
  usingPath(target, () => {
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text, { flag: 'wx' });
  });
  return { path: target, created: true, advice: [] };
}
