// New files are written to a work folder, and then renamed into place. A failure renames everything back.
// A killed run needs no undoing: the next one compares each file with its own render, and replaces what differs.
import { mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { announce } from '../../data/findings/progress';
import { textAt } from '../../data/values';
import { CHANGES, changesAnything, planFolder, planStaleFolders, type FolderPlan } from './plan';
import { abandonedIn, claimWorkFolder, SET_ASIDE, WORK_PREFIX } from './work-folder';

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
  if (abandoned().length === 0 && !plans.some(changesAnything)) return;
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
