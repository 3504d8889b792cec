import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CommandError, errorMessage } from '../../data/findings/command-error';
import { inputFinding, type Report } from '../../data/findings/finding';
import { placeOfFile, type Place } from '../../data/findings/place';
import { grouped, quote, shortSeries } from '../../data/findings/wording';
import { append, distinct } from '../../data/groups';
import { oncePer } from '../../data/memoize';
import { compareText } from '../../data/values';
import { dependOn, displayPath, isInside, isInsideAny, mayRead, real, statsAt, type ConfinedScope } from './files';
import type { GitIgnores } from './git-ignores';
import { readText } from './parse/text';

/** Files that are no part of a workspace, and not worth a word. Only some checkouts have them. */
const LITTER = new Set(['.DS_Store', '.gitkeep', '.gitignore', 'Thumbs.db', 'desktop.ini']);

/** What a config, its manifests and its scripts are written in. */
const CONFIG_EXTENSION = /\.(ya?ml|json5?|[cm]?[jt]s)$/i;

/** The operator puts a workspace into one ConfigMap. */
const MAX_BYTES = 1_048_576;

const MAX_FILES_TO_NAME = 10;

/** Where `files` is written, and what may be read from there. */
export interface FilesContext {
  readonly scope: ConfinedScope;
  readonly ignores: GitIgnores;
  readonly place: Place;
  /** The folder of the file that has the key. */
  readonly directory: string;
}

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

const realPathsOf = oncePer((paths: readonly string[]) => new Set(paths.map((path) => real(path).normalize())));

/** Why a file or folder must not be copied into the render, if it must not. `name` is its path below `root`. */
function whyLeftOut(root: string, name: string, { scope, ignores, directory }: FilesContext): string | undefined {
  if (/(^|\/)\./.test(name)) return 'the operator takes no hidden file';
  if (/(^|\/)node_modules$/.test(name)) return 'installed packages are no part of a workspace';
  // A link counts both where it lies and where it leads.
  const path = join(root, name);
  const places = distinct([join(real(dirname(path)), basename(path)), real(path)]);
  if (places.some((each) => isInsideAny(each, realPathsOf(scope.excluded))))
    return 'a render never takes in its config or its output';
  if (CONFIG_EXTENSION.test(name) && [directory, scope.directory].some((each) => isInside(each, root)))
    return 'the folder holds the config, so YAML, JSON and scripts may be part of that. Give the workspace a folder of its own';
  if (places.some((each) => ignores.has(each))) return 'what Git ignores would be committed with the render';
  return undefined;
}

/** The text of each file below a folder, by its path there. Line ends and names are the same on every system. */
export function readWorkspace(root: string, context: FilesContext, report: Report): Record<string, string> {
  const { scope, place } = context;
  const texts = new Map<string, string>();
  const leftOut = new Map<string, string[]>();
  const entered = new Set<string>();
  let bytes = 0;
  const refuse = (rule: 'invalid-value' | 'limit-exceeded', path: string, cause: string): void =>
    report(inputFinding(rule, `${displayPath(path)} ${cause}`, placeOfFile(displayPath(path))));

  const visit = (path: string, name: string): void => {
    const reason = name === '' ? undefined : whyLeftOut(root, name, context);
    if (reason !== undefined) append(leftOut, reason, quote(name));
    if (reason !== undefined || !mayRead(path, scope, place, report)) return;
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
      const cause = `takes the workspace past the ${grouped(MAX_BYTES)} bytes that its ConfigMap holds. Put it on a volume.`;
      refuse('limit-exceeded', path, cause);
    } else {
      bytes += stats.size;
      const text = readText(displayPath(path), report);
      if (text?.includes('\0'))
        refuse('invalid-value', path, 'is binary, and a workspace holds only text. Put it on a volume.');
      else if (text !== undefined) texts.set(name.normalize(), text);
    }
  };
  visit(root, '');
  for (const [reason, names] of leftOut) {
    const message = `files.workspace leaves out ${shortSeries(names, MAX_FILES_TO_NAME)} of ${displayPath(root)}/, since ${reason}.`;
    report(inputFinding('left-out-of-workspace', message, place));
  }
  return Object.fromEntries(texts);
}
