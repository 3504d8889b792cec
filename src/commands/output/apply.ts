import { cpSync, existsSync, linkSync, mkdirSync, readdirSync, statSync, writeFileSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath } from '../../config/load/files';
import { CommandError } from '../../data/findings/command-error';
import { announce } from '../../data/findings/progress';
import { groupBy } from '../../data/groups';
import { Moves, type Move } from './moves';
import { changesAnything, planFolder, type FolderPlan } from './plan';
import { claimWorkFolder, releaseWorkFolder } from './work-folder';

export { recover } from './work-folder';

// New files are written to a work folder and then renamed into place, and a failure renames everything back.
// A folder that holds only our files moves as one, so that even a fleet takes a few renames.

const FILES_PER_PROGRESS = 500;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const permissionsOf = ({ mode, uid, gid }: Stats): string => [mode, uid, gid].join();

/** One environment's changes. Paths start with its name. */
class Update {
  /** The files and folders to replace, none of them inside another. */
  private readonly moves: string[];
  readonly ours: ReadonlySet<string>;

  constructor(
    private readonly plan: FolderPlan,
    private readonly out: string,
    private readonly work: string,
  ) {
    const { environment, files, added, changed, removed } = plan;
    const inOutput = (path: string): string => `${environment}/${path}`;
    this.ours = new Set([...files.keys(), ...removed].map(inOutput));
    this.moves = changesAnything(plan)
      ? this.movesAt(environment, [...added, ...changed, ...removed].map(inOutput))
      : [];
  }

  private movesAt(path: string, changes: readonly string[]): string[] {
    if (this.ours.has(path) || !existsSync(join(this.out, path))) return [path];
    const depth = path.split('/').length;
    const byChild = groupBy(changes, (change) => change.split('/', depth + 1).join('/'));
    if (depth > 1 && byChild.size > 1 && this.isWhollyOurs(path)) return [path];
    return [...byChild].flatMap(([child, below]) => this.movesAt(child, below));
  }

  /** Whether a folder is just as we would make it, so that replacing it loses nothing. */
  private isWhollyOurs(folder: string): boolean {
    if (permissionsOf(statSync(join(this.out, folder))) !== permissionsOf(statSync(this.work))) return false;
    const entries = readdirSync(join(this.out, folder), { withFileTypes: true });
    return (
      entries.length > 0 &&
      entries.every((entry) =>
        entry.isDirectory() ? this.isWhollyOurs(`${folder}/${entry.name}`) : this.ours.has(`${folder}/${entry.name}`),
      )
    );
  }

  /** Writes the new version of each move into the work folder, and returns the moves. */
  stage(): Move[] {
    const { environment, files, kept } = this.plan;
    const [moves, unchanged, folders] = [new Set(this.moves), new Set(kept), new Set<string>()];
    const isMoved = (path: string): boolean => moves.has(path) || (path !== environment && isMoved(dirname(path)));
    const inWork = (version: 'new' | 'old', path: string): string => {
      const target = `${this.work}/${version}/${path}`;
      const folder = dirname(target);
      if (!folders.has(folder)) mkdirSync(folder, { recursive: true });
      folders.add(folder);
      return target;
    };
    [...files].forEach(([file, text], index) => {
      if (index % FILES_PER_PROGRESS === 0) announce(`${environment}: saving file ${index + 1} of ${files.size}`);
      const path = `${environment}/${file}`;
      if (!isMoved(path)) return;
      if (unchanged.has(file)) carryOver(join(this.out, path), inWork('new', path));
      else writeFileSync(inWork('new', path), text);
    });
    return this.moves.map((path) => {
      const [live, old] = [join(this.out, path), inWork('old', path)];
      const [isThere, hasSuccessor] = [existsSync(live), existsSync(join(this.work, 'new', path))];
      const isReplacedFile = isThere && hasSuccessor && this.ours.has(path);
      if (isReplacedFile) carryOver(live, old);
      return { path, setsAside: isThere && !isReplacedFile, hasSuccessor };
    });
  }
}

/** A hard link keeps the very file, with its modification time. Not every file system has them. */
function carryOver(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    cpSync(from, to, { preserveTimestamps: true });
  }
}

function updateFor({ environment, files }: FolderPlan, out: string, work: string): Update {
  // Another run may have written since the plan was made.
  const plan = planFolder(out, environment, files);
  const [foreign] = files.size > 0 ? plan.foreign : [];
  if (foreign === undefined) return new Update(plan, out, work);
  throw new CommandError(`${displayPath(join(out, environment, foreign))} appeared while synth ran. Run again.`);
}

/** Nothing in `out` is touched until every new file is written. From then on, a signal lets the run finish. */
export function applyPlans(out: string, plans: readonly FolderPlan[]): void {
  if (!plans.some(changesAnything)) return;
  const work = claimWorkFolder(out);
  const ignore = (): void => undefined;
  let updates: Update[] = [];
  try {
    updates = plans.map((plan) => updateFor(plan, out, work));
    const moves = updates.flatMap((update) => update.stage());
    for (const signal of SIGNALS) process.on(signal, ignore);
    new Moves(out, work, moves).make();
  } finally {
    try {
      releaseWorkFolder(out, work, (path) => updates.some(({ ours }) => ours.has(path)));
    } finally {
      for (const signal of SIGNALS) process.off(signal, ignore);
    }
  }
}
