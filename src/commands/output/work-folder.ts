import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { announce } from '../../data/findings/progress';
import { Moves, type IsOurs } from './moves';

// A run that writes has a folder in the output, named for its process. That folder is also its lock.
// Below it, `new` holds what is about to be moved into place, and `old` what has been set aside.

const PREFIX = '.cdk8s-openclaw-';
/** The part of a path that leads through a work folder. */
export const IN_WORK_FOLDER = /\.cdk8s-openclaw-\d+([\\/](new|old))?[\\/]?/;
const MAX_WAIT_MS = 60_000;
const MAX_PAUSE_MS = 200;

const workFolder = (out: string, pid: number): string => join(out, `${PREFIX}${pid}`);

function isRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

const pidsIn = (out: string): number[] =>
  (existsSync(out) ? readdirSync(out) : [])
    .map((name) => (name.startsWith(PREFIX) ? Number(name.slice(PREFIX.length)) : NaN))
    .filter((pid) => Number.isInteger(pid) && pid > 0);

const abandonedIn = (out: string): string[] =>
  pidsIn(out)
    .filter((pid) => !isRunning(pid))
    .map((pid) => workFolder(out, pid));

/** Leaves a whole render, and removes the work folder. If that fails, the folder stays for the next run to try. */
export function releaseWorkFolder(out: string, work: string, isOurs?: IsOurs): void {
  try {
    Moves.listedIn(out, work).settle(isOurs);
  } catch (error) {
    const cause = errorCode(error) === 'EACCES' ? 'permission was denied' : errorMessage(error);
    throw new CommandError(
      `Cannot clear up ${displayPath(work)}, which synth left: ${cause}. ${displayPath(out)} may be half updated. Correct that or delete the folder, and run synth again.`,
    );
  }
}

/** Makes this run's work folder, once no other run has one. Two that start together both step back and try again. */
export function claimWorkFolder(out: string): string {
  const work = workFolder(out, process.pid);
  // In a container, each run has the same process ID.
  if (existsSync(work)) releaseWorkFolder(out, work);
  const deadline = Date.now() + MAX_WAIT_MS;
  for (;;) {
    mkdirSync(work, { recursive: true });
    const rival = pidsIn(out).find(isRunning);
    if (rival === undefined) break;
    rmSync(work, { recursive: true });
    if (Date.now() > deadline) {
      const folder = displayPath(workFolder(out, rival));
      throw new CommandError(
        `Process ${rival} is still writing to ${displayPath(out)}. Wait for it. If that process is not synth, delete ${folder}.`,
      );
    }
    announce(`waiting for process ${rival}, which is writing to ${displayPath(out)}`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * MAX_PAUSE_MS);
  }
  try {
    // Only under the lock, or two runs could take back the same moves.
    for (const folder of abandonedIn(out)) if (folder !== work) releaseWorkFolder(out, folder);
  } catch (error) {
    rmSync(work, { recursive: true });
    throw error;
  }
  return work;
}

/** Clears up after killed runs. */
export function recover(out: string): void {
  if (abandonedIn(out).length > 0) rmSync(claimWorkFolder(out), { recursive: true });
}

function isHalfUpdated(folder: string): boolean {
  try {
    return abandonedIn(folder).some((work) => Moves.listedIn(folder, work).isHalfMade);
  } catch {
    // A file, or a folder that may not be listed. Whoever has to read it will say so.
    return false;
  }
}

/** For a command that only reads, and so cannot mend. `path` is an output folder, or anything in one. */
export function refuseHalfUpdated(path: string): void {
  for (let folder = resolve(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (!isHalfUpdated(folder)) continue;
    throw new CommandError(
      `${displayPath(folder)} is half updated, since a synth was killed as it wrote. Run synth, which mends it, before you commit.`,
    );
  }
}
