import { channel, subscribe } from 'node:diagnostics_channel';
import { existsSync, realpathSync, statSync, type Stats } from 'node:fs';
import { dirname, extname, join, relative, resolve, sep } from 'node:path';
import { inputFinding, type Report } from '../../data/findings/finding';
import type { Place } from '../../data/findings/place';
import { series } from '../../data/findings/wording';

/** Where a config's file patterns are looked up. */
export interface FileScope {
  readonly directory: string;
  /** Absolute paths that a glob never matches: the config itself and the output folder. */
  readonly excluded: readonly string[];
}

/** With forward slashes on every system. Empty for the folder itself. */
export function relativePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/');
}

/** A path as findings show it. */
export function displayPath(path: string): string {
  return relativePath(process.cwd(), path) || '.';
}

/** A path that a user wrote, from a folder. Backslashes are how Windows writes one. */
export const resolveWritten = (directory: string, path: string): string =>
  resolve(directory, path.replaceAll('\\', '/'));

/** A sentence for a finding about a path that leads nowhere. */
export function whereSought(directory: string): string {
  const shown = displayPath(directory);
  return `Paths start from ${shown === '.' ? 'the current folder' : `the folder ${shown}`}`;
}

export const MANIFEST_EXTENSION = /\.(ya?ml|json)$/i;
export const SCRIPT_EXTENSION = /\.[cm]?[jt]s$/i;

export const isSkippedName = (name: string): boolean => name.startsWith('.') || name === 'node_modules';

/** Whether a broken link of this name may have led to a manifest, or to a folder of them. */
export const mayHoldManifests = (link: string): boolean => MANIFEST_EXTENSION.test(link) || extname(link) === '';

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(join(folder, sep));
}

/** A path, and each folder above it. */
export const upFrom = (path: string): string[] => (dirname(path) === path ? [path] : [path, ...upFrom(dirname(path))]);

/** Whether a path is one of some others, or inside one. They must be in Unicode's composed form. */
export const isInsideAny = (path: string, others: ReadonlySet<string>): boolean =>
  others.size > 0 && upFrom(path.normalize()).some((each) => others.has(each));

/** What is at a path that a user wrote, with links followed. Undefined if it leads nowhere, whatever the reason. */
export function statsAt(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

// A channel, so that the code which reads files carries no callback for the sake of `--watch`.
const inputs = channel('cdk8s-openclaw:inputs');

/** Says that the render depends on a file, or on which files a folder holds. Neither has to exist. */
export function dependOn(path: string): void {
  if (inputs.hasSubscribers) inputs.publish(resolve(path));
}

export function onInput(listener: (path: string) => void): void {
  subscribe(inputs.name, (path) => listener(String(path)));
}

/** Where files may be read from. Only a team's scope has limits. */
export interface ConfinedScope extends FileScope {
  readonly team?: {
    readonly name: string;
    readonly folders: readonly string[];
    readonly configFolder: string;
    /** Filled as paths are read, so that a rule can tell whether one is another team's. */
    readonly reads?: Map<string, Place> | undefined;
  };
}

/** With links followed. */
export const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** Whether a scope may read a path, with links followed. If not, that is a finding. */
export function mayRead(path: string, { team }: ConfinedScope, place: Place, report: Report): boolean {
  if (!team) return true;
  const target = real(path);
  if (team.folders.some((folder) => isInside(target, real(folder)))) {
    team.reads?.set(target, place);
    return true;
  }
  const folders = team.folders.map((folder) => `${displayPath(folder)}/`);
  const message = `${displayPath(path)} is, or links to, a path outside ${series(folders, 'or')}, which is all that the files of the team ${team.name} may read. Move it there.`;
  report(inputFinding('invalid-value', message, place));
  return false;
}
