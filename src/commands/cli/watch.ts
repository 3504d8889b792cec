import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Chokidar from 'chokidar';
import { displayPath } from '../../config/load/files';
import { findConfig } from '../../config/load/find-config';
import { load } from '../../config/load/on-demand';
import { errorMessage } from '../../data/findings/command-error';
import { OUTPUT_FOLDER } from '../../kube/layout';
import { note } from './terminal';
import { WatchedPaths } from './watched-paths';

/** An editor's save is several events. */
const SETTLE_MS = 100;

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
  let state: 'idle' | 'busy' | 'stale' = 'idle';
  let quietUntil = 0;

  function onChange(path: string, isFolder: boolean): void {
    // Any other file that changes along with a render may be its own output, as in `synth --watch > notes.txt`.
    if ((state !== 'idle' || Date.now() < quietUntil) && !paths.isInput(path, isFolder)) return;
    if (state === 'idle') void update();
    else state = 'stale';
  }

  async function update(): Promise<void> {
    state = 'busy';
    await sleep(SETTLE_MS);
    state = 'busy';
    const start = Date.now();
    await render(paths);
    const previous = watcher;
    watcher = await listen(paths, start, onChange);
    await previous?.close();
    if ((state as string) === 'stale') return update();
    note(`Watching ${displayPath(directory)}/ and the other inputs for changes. Press Ctrl+C to stop.`);
    [state, quietUntil] = ['idle', Date.now() + 2 * SETTLE_MS];
  }

  await update();
  await new Promise(() => undefined);
}
