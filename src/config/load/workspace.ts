import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CommandError, errorMessage } from '../../data/findings/command-error';
import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { placeOfFile, type Place } from '../../data/findings/place';
import { grouped } from '../../data/findings/wording';
import { compareText } from '../../data/values';
import { dependOn, displayPath, mayRead, statsAt, type ConfinedScope } from './files';
import { readText } from './parse/text';

/** Files that are no part of a workspace. Only some checkouts have them, so they would make renders differ. */
const LITTER = new Set(['.DS_Store', '.gitkeep', 'Thumbs.db', 'desktop.ini']);

/** The operator puts a workspace into one ConfigMap. */
const MAX_BYTES = 1_048_576;

function namesIn(folder: string): string[] {
  dependOn(folder);
  try {
    return readdirSync(folder)
      .filter((name) => !LITTER.has(name))
      .sort(compareText);
  } catch (error) {
    throw new CommandError(`Cannot read ${displayPath(folder)}: ${errorMessage(error)}.`);
  }
}

/** The text of each file below a folder, by its path there. Line ends and names are the same on every system. */
export function readWorkspace(
  root: string,
  scope: ConfinedScope,
  place: Place,
  report: Report,
): Record<string, string> {
  const texts = new Map<string, string>();
  const entered = new Set<string>();
  let bytes = 0;
  const refuse = (rule: 'invalid-value' | 'limit-exceeded', path: string, cause: string): void =>
    report(inputFinding(rule, `${displayPath(path)} ${cause}`, placeOfFile(displayPath(path))));

  const visit = (path: string, name: string): void => {
    if (!mayRead(path, scope, place, report)) return;
    const stats = statsAt(path);
    const identity = `${stats?.dev ?? ''}:${stats?.ino ?? ''}`;
    if (entered.has(identity)) {
      refuse('invalid-value', path, 'links to a folder that it is in. Remove the link.');
    } else if (stats?.isDirectory()) {
      entered.add(identity);
      for (const child of namesIn(path)) visit(join(path, child), name === '' ? child : `${name}/${child}`);
      entered.delete(identity);
    } else if (!stats?.isFile()) {
      refuse('invalid-value', path, 'is no file, or links to none. Remove it.');
    } else if (bytes + stats.size > MAX_BYTES) {
      refuse(
        'limit-exceeded',
        path,
        `takes the workspace past the ${grouped(MAX_BYTES)} bytes that its ConfigMap holds. Put it on a volume.`,
      );
    } else {
      bytes += stats.size;
      const text = readText(displayPath(path), report);
      if (text?.includes('\0'))
        refuse('invalid-value', path, 'is binary, and a workspace holds only text. Put it on a volume.');
      else if (text !== undefined) texts.set(name.normalize(), text);
    }
  };
  visit(root, '');
  return Object.fromEntries(texts);
}
