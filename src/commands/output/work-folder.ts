// A run that writes has a work folder in the output, named for its process. The folder is also its lock.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError, errorCode } from '../../data/findings/command-error';
import { announce } from '../../data/findings/progress';

export const WORK_PREFIX = '.cdk8s-openclaw-';

/** The folder in a work folder that takes the old files. It is there only while the output is a mix of two renders. */
export const SET_ASIDE = 'old';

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
export function abandonedIn(out: string): string[] {
  return workFoldersIn(out).flatMap((folder) => (isOfRunningProcess(folder) ? [] : folder.path));
}

/** Makes this run's work folder, once no other run has one. Two that start together both step back and try again. */
export function claimWorkFolder(out: string): string {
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
