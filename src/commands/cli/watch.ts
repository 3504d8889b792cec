import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, type Stats } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Chokidar from 'chokidar';
import { findConfig } from '../../config/load/config-file';
import { displayPath, isInside, MANIFEST_EXTENSION, SCRIPT_EXTENSION } from '../../config/load/files';
import { load } from '../../config/load/on-demand';
import { errorMessage } from '../../data/findings/command-error';
import { OUTPUT_FOLDER } from '../../kube/layout';
import { note } from './terminal';

/** An editor's save is several events. */
const SETTLE_MS = 100;

const NOT_A_SOURCE = /^\.|^node_modules$|(~|\.sw.|\.log|\.tmp)$/;

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

/**
 * What `--watch` looks at. All of the config's folder counts, since a script may read any file there.
 * Outside that folder, it does not see a tsconfig.json, or a file that a script reads with `node:fs`.
 */
class WatchedPaths {
  /** The files and folders that a render has read or looked for. */
  readonly inputs = new Set<string>();

  constructor(
    private readonly directory: string,
    private readonly outputs: readonly string[],
  ) {}

  /** Only paths that exist, since for any other chokidar says that it is ready before it watches the folder above. */
  roots(): string[] {
    const paths = [this.directory, ...this.inputs].filter((path) => !this.outputs.includes(path));
    return [...new Set(paths.map(nearestExisting))];
  }

  isIgnored(path: string): boolean {
    const isInScope = isInside(path, this.directory) || this.isInInput(path);
    return (!isInScope || this.outputs.includes(path) || NOT_A_SOURCE.test(basename(path))) && !this.holdsInput(path);
  }

  /** Whether a render reads this path, or may do so now that it is there. */
  isInput(path: string, isFolder: boolean): boolean {
    if (this.inputs.has(path)) return true;
    if (isFolder) return this.isInInput(path) || this.holdsInput(path);
    return (MANIFEST_EXTENSION.test(path) || SCRIPT_EXTENSION.test(path)) && this.isInInput(path);
  }

  private isInInput(path: string): boolean {
    return this.inputs.has(path) || (dirname(path) !== path && this.isInInput(dirname(path)));
  }

  private holdsInput(folder: string): boolean {
    return [...this.inputs].some((input) => isInside(input, folder));
  }
}

/** Runs this same command, less `--watch`. A process of its own sees changed imports, and cannot take the watcher down. */
async function render(paths: WatchedPaths): Promise<void> {
  const [command = '', ...words] = process.argv.slice(1).filter((word) => word !== '--watch');
  const child = fork(command, words).on('message', (input: string) => paths.inputs.add(input));
  await once(child, 'close');
}

/** A file server's clock may be ahead, and a time in the future would start one render after another. */
function wasSavedSince(time: number, stats: Stats): boolean {
  return stats.isFile() && time <= stats.ctimeMs && stats.ctimeMs <= Date.now() + SETTLE_MS;
}

/** Resolves once every path is watched. A file that was saved between `since` and then is reported as a change too. */
async function listen(
  paths: WatchedPaths,
  since: number,
  onChange: (path: string, isFolder: boolean) => void,
): Promise<Chokidar.FSWatcher> {
  const chokidar = load('chokidar') as typeof Chokidar;
  const watcher = chokidar.watch(paths.roots(), { ignored: (path) => paths.isIgnored(path) });
  let isReady = false;
  watcher.on('all', (event, path, stats) => {
    if (isReady || stats === undefined || wasSavedSince(since, stats)) onChange(path, event === 'addDir');
  });
  watcher.on('error', (error) => note(`warning: a change may go unseen: ${errorMessage(error)}`));
  await new Promise<void>((ready) => watcher.once('ready', ready));
  isReady = true;
  return watcher;
}

/** Renders again whenever an input changes, until the process is stopped. */
export async function watch(config: string | undefined, out: string | undefined): Promise<void> {
  const directory = dirname(findConfig(config));
  const output = join(directory, OUTPUT_FOLDER);
  const paths = new WatchedPaths(directory, [output, resolve(out ?? output)]);
  let watcher: Chokidar.FSWatcher | undefined;
  let [changes, quietUntil, wake] = [0, Infinity, (): void => undefined];

  function onChange(path: string, isFolder: boolean): void {
    // Any other file that changes along with a render may be its own output, as in `synth --watch > notes.txt`.
    if (Date.now() < quietUntil && !paths.isInput(path, isFolder)) return;
    changes++;
    wake();
  }

  for (;;) {
    quietUntil = Infinity;
    await sleep(SETTLE_MS);
    const [start, changesBefore, previous] = [Date.now(), changes, watcher];
    await render(paths);
    watcher = await listen(paths, start, onChange);
    await previous?.close();
    if (changes > changesBefore) continue;
    note(`Watching ${displayPath(directory)}/ and the other inputs for changes. Press Ctrl+C to stop.`);
    quietUntil = Date.now() + 2 * SETTLE_MS;
    await new Promise<void>((resolve) => (wake = resolve));
  }
}
