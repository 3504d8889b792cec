// A run that writes has a work folder in the output, named for its process. The folder is also its lock.
// New files are written there, and then renamed into place. A failure renames everything back.
// A killed run needs no undoing: the next one compares each file with its own render, and replaces what differs.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { announce } from '../../data/findings/progress';
import { textAt } from '../../data/values';
import { CHANGES, planFolder, planStaleFolders, type FolderPlan } from './plan';

const WORK_PREFIX = '.cdk8s-openclaw-';

/** The folder in a work folder that takes the old files. It is there only while the output is a mix of two renders. */
const SET_ASIDE = 'old';

const MAX_WAIT_MS = 60_000;
const MAX_PAUSE_MS = 200;

interface WorkFolder {
  readonly path: string;
  readonly pid: number;
}

function workFoldersIn(out: string): WorkFolder[] {
  return (existsSync(out) ? readdirSync(out) : [])
    .filter((name) => name.startsWith(WORK_PREFIX))
    .map((name) => ({ path: join(out, name), pid: Number.parseInt(name.slice(WORK_PREFIX.length)) }))
    .filter(({ pid }) => pid > 0);
}

/** Our own ID is no other run's. In a container, an earlier run may have had it too. */
function isOfRunningProcess({ pid }: WorkFolder): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** The work folders of runs that were killed. */
function abandonedIn(out: string): string[] {
  return workFoldersIn(out).flatMap((folder) => (isOfRunningProcess(folder) ? [] : folder.path));
}

/** Makes this run's work folder, once no other run has one. Two that start together both step back and try again. */
function claimWorkFolder(out: string): string {
  const deadline = Date.now() + MAX_WAIT_MS;
  mkdirSync(out, { recursive: true });
  for (;;) {
    const work = mkdtempSync(join(out, `${WORK_PREFIX}${process.pid}-`));
    const rival = workFoldersIn(out).find(isOfRunningProcess);
    if (!rival) return work;
    rmSync(work, { recursive: true });
    if (Date.now() > deadline) {
      throw new CommandError(
        `Process ${rival.pid} is still writing to ${displayPath(out)}. Wait for it. If that process is not synth, delete ${displayPath(rival.path)}.`,
      );
    }
    announce(`waiting for process ${rival.pid}, which is writing to ${displayPath(out)}`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * MAX_PAUSE_MS);
  }
}

function isHalfUpdated(folder: string): boolean {
  try {
    return abandonedIn(folder).some((work) => existsSync(join(work, SET_ASIDE)));
  } catch {
    // It is a file, or a folder that may not be listed. Whoever has to read it will say so.
    return false;
  }
}

/** For a command that only reads, and so cannot mend. `path` is an output folder, or anything in one. */
export function refuseHalfUpdated(path: string): void {
  for (let folder = resolve(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (!isHalfUpdated(folder)) continue;
    throw new CommandError(
      `${displayPath(folder)} may be half updated, since a synth was killed as it wrote. Run synth with no --env, which mends it, before you commit.`,
    );
  }
}

const FILES_PER_PROGRESS = 500;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const SYSTEM_FIXES: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full. Free some space',
  EDQUOT: 'the disk quota is used up. Free some space',
  EACCES: 'permission was denied. Make its folder readable and writable',
  EROFS: 'the file system is read-only. Choose another folder with --out',
  ENOENT: 'it is gone, or is a link that leads nowhere. Correct that',
  ELOOP: 'it is a link that leads back to itself. Remove it',
  ENOTDIR: 'a file is in the way. Move it, or choose another folder with --out',
  EEXIST: 'a file is in the way. Move it, or choose another folder with --out',
};

const causeAndFix = (error: unknown): string =>
  SYSTEM_FIXES[String(errorCode(error))] ?? `${errorMessage(error)}. Correct that`;

/** Turns what the system refuses in the output folder into a CommandError. */
export function usingOutput<T>(out: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    const paths = [textAt(error, ['path']), textAt(error, ['dest'])];
    const path = paths.find((each) => each !== undefined && each !== out && !each.includes(WORK_PREFIX));
    const where = path === undefined ? '' : ` at ${displayPath(path)}`;
    throw new CommandError(
      `Cannot update ${displayPath(out)}${where}: ${causeAndFix(error)}, and run again. It is as it was.`,
    );
  }
}

type Rename = readonly [from: string, to: string];

/** Writes the new files to the work folder, and returns the renames that take the old ones out and put these in. */
function stage(out: string, work: string, plans: readonly FolderPlan[]): Rename[] {
  // Removals come first, since on some file systems two names that differ only in case are one file.
  const changes = plans.flatMap((plan) =>
    CHANGES.toReversed().flatMap((change) => plan[change].map((path) => ({ plan, change, path }))),
  );
  return changes.flatMap(({ plan, change, path }, index): Rename[] => {
    if (index % FILES_PER_PROGRESS === 0) announce(`saving file ${index + 1} of ${changes.length}`);
    const [live, staged] = [join(out, plan.environment, path), join(work, String(index))];
    const takeOut: Rename = [live, join(work, SET_ASIDE, String(index))];
    const text = plan.files.get(path);
    if (text === undefined) return [takeOut];
    writeFileSync(staged, text);
    return change === 'added' ? [[staged, live]] : [takeOut, [staged, live]];
  });
}

/** Removes the folders of these files that are empty, and those above that this empties. */
function removeEmptyFolders(out: string, files: readonly string[]): void {
  for (const folder of new Set(files.map(dirname))) {
    try {
      for (let path = folder; path !== out && !path.includes(WORK_PREFIX); path = dirname(path)) rmdirSync(path);
    } catch {
      // It holds something, so it stays.
    }
  }
}

function removeWorkFolder(work: string): void {
  try {
    rmSync(work, { recursive: true, force: true });
  } catch (error) {
    throw new CommandError(`Cannot remove ${displayPath(work)}, which synth left: ${causeAndFix(error)}.`);
  }
}

/** Another run may have written since the plans were made. */
function plannedAgain(out: string, plans: readonly FolderPlan[], isWhole: boolean): FolderPlan[] {
  const fresh = plans.map(({ environment, files }) => planFolder(out, environment, files));
  const blocked = fresh.find(({ files, foreign }) => files.size > 0 && foreign.length > 0);
  if (blocked) {
    const path = join(out, blocked.environment, blocked.foreign[0] ?? '');
    throw new CommandError(`${displayPath(path)} appeared while synth ran. Run again.`);
  }
  return isWhole ? [...fresh, ...planStaleFolders(out, new Set(plans.map(({ environment }) => environment)))] : fresh;
}

/** Makes every change or none, and removes the work folder. If it cannot undo, that folder stays, as after a kill. */
function update(out: string, work: string, plan: () => FolderPlan[]): void {
  let renames: Rename[] = [];
  let done = 0;
  try {
    renames = stage(out, work, plan());
    const folders = new Set([join(work, SET_ASIDE), ...renames.map(([, to]) => dirname(to))]);
    for (const folder of folders) mkdirSync(folder, { recursive: true });
    for (const rename of renames) {
      renameSync(...rename);
      done++;
    }
  } finally {
    if (done < renames.length) undo(out, renames.slice(0, done));
    removeEmptyFolders(out, renames.flat());
    removeWorkFolder(work);
  }
}

function undo(out: string, renames: readonly Rename[]): void {
  try {
    for (const [from, to] of renames.toReversed()) renameSync(to, from);
  } catch (error) {
    throw new CommandError(`${displayPath(out)} may be half updated: ${causeAndFix(error)}, and run synth again.`);
  }
}

/** Brings the output up to date. With `isWhole`, the plans are for every environment, so they mend a killed run. */
export function applyPlans(out: string, plans: readonly FolderPlan[], isWhole: boolean): void {
  const abandoned = (): string[] => (isWhole ? abandonedIn(out) : []);
  const isUpToDate = plans.every((plan) => CHANGES.every((change) => plan[change].length === 0));
  if (abandoned().length === 0 && isUpToDate) return;
  const work = claimWorkFolder(out);
  // While a signal has a listener, it does not end the process.
  const ignore = (): void => undefined;
  for (const signal of SIGNALS) process.on(signal, ignore);
  try {
    const mended = abandoned();
    update(out, work, () => plannedAgain(out, plans, isWhole));
    mended.forEach(removeWorkFolder);
  } finally {
    for (const signal of SIGNALS) process.off(signal, ignore);
  }
}
