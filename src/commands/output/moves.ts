import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { isInside } from '../../config/load/files';
import { generatedAs } from '../../kube/comments';
import { entriesBelow, readAsCommitted } from './plan';

// Several renames cannot be made as one, so a run first lists them in its work folder.
// With that list, the run itself or any later one can see how far it got, and take it all back.

const JOURNAL = 'moves.json';

/** One file or folder of the output that is added, replaced or removed. */
export interface Move {
  readonly path: string;
  /** Whether it first goes to `old` in the work folder. A file that is replaced has a link there, and so is never missing. */
  readonly setsAside: boolean;
  /** Whether its successor comes from `new` in the work folder. */
  readonly hasSuccessor: boolean;
}

/** Whether a path below the output folder is one of our files. */
export type IsOurs = (path: string) => boolean;

function removeIfEmpty(out: string, folder: string): void {
  try {
    for (let path = folder; path !== '.'; path = dirname(path)) rmdirSync(join(out, path));
  } catch {
    // It holds something, so it stays.
  }
}

export class Moves {
  constructor(
    private readonly out: string,
    private readonly work: string,
    private readonly moves: readonly Move[],
  ) {}

  /** The moves that a work folder lists. */
  static listedIn(out: string, work: string): Moves {
    const text = existsSync(join(work, JOURNAL)) ? readFileSync(join(work, JOURNAL), 'utf8') : '';
    // A list that was cut short was never acted on.
    const moves = text.endsWith('\n') ? (JSON.parse(text) as Move[]) : [];
    return new Moves(
      out,
      work,
      moves.filter(({ path }) => isInside(join(out, path), out)),
    );
  }

  private placesOf({ path }: Move): Record<'live' | 'old' | 'new', string> {
    return { live: join(this.out, path), old: join(this.work, 'old', path), new: join(this.work, 'new', path) };
  }

  private isPlaced(move: Move): boolean {
    return move.hasSuccessor && !existsSync(this.placesOf(move).new);
  }

  private isMissing(move: Move): boolean {
    const { live, old } = this.placesOf(move);
    return existsSync(old) && !existsSync(live);
  }

  private get isComplete(): boolean {
    return this.moves.every((move) => (move.hasSuccessor ? this.isPlaced(move) : existsSync(this.placesOf(move).old)));
  }

  /** Whether the output is neither the old render nor the new one. */
  get isHalfMade(): boolean {
    return !this.isComplete && this.moves.some((move) => this.isPlaced(move) || this.isMissing(move));
  }

  make(): void {
    writeFileSync(join(this.work, JOURNAL), `${JSON.stringify(this.moves)}\n`);
    for (const move of this.moves) {
      const places = this.placesOf(move);
      if (move.setsAside) renameSync(places.live, places.old);
      if (move.hasSuccessor) renameSync(places.new, places.live);
    }
  }

  /** Leaves the new render if every move was made, and else the old one. If it is itself cut short, it can be run again. */
  settle(isOurs?: IsOurs): void {
    const { isComplete } = this;
    if (!isComplete) this.undo();
    this.returnOthersFiles(join(this.work, isComplete ? 'old' : 'new'), isOurs);
    if (isComplete)
      for (const folder of new Set(this.moves.map(({ path }) => dirname(path)))) removeIfEmpty(this.out, folder);
    // The list goes first: beside a half-deleted `new`, it would pass for moves that were made.
    rmSync(join(this.work, JOURNAL), { force: true });
    rmSync(this.work, { recursive: true, force: true });
  }

  private undo(): void {
    for (const move of this.moves) {
      const places = this.placesOf(move);
      if (this.isPlaced(move) && existsSync(places.live)) renameSync(places.live, places.new);
      if (!this.isMissing(move)) continue;
      mkdirSync(dirname(places.live), { recursive: true });
      renameSync(places.old, places.live);
    }
  }

  /** Someone may have saved a file into a folder that is about to be discarded. */
  private returnOthersFiles(discarded: string, isOurs: IsOurs | undefined): void {
    for (const { path: folder } of this.moves) {
      if (!statSync(join(discarded, folder), { throwIfNoEntry: false })?.isDirectory()) continue;
      for (const [path, entry] of entriesBelow(discarded, `${folder}/`)) {
        const file = join(discarded, path);
        if (isOurs ? isOurs(path) : entry.isFile() && generatedAs(readAsCommitted(file)) !== undefined) continue;
        cpSync(file, join(this.out, path), { verbatimSymlinks: true, force: false });
      }
    }
  }
}
