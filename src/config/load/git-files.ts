import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { CommandError, errorCode, errorMessage } from '../../data/findings/command-error';
import { OUTPUT_FOLDER } from '../../kube/layout';
import { isSkippedName, MANIFEST_EXTENSION, mayHoldManifests, relativePath } from './files';
import type { ManifestFile } from './manifest-files';

const SYMBOLIC_LINK = '120000';
const SUBMODULE = '160000';

/** A file that is found but not yet read. */
type TreeEntry = Omit<ManifestFile, 'bytes'> & { readonly id: string };

export function git(args: readonly string[], cwd?: string, input?: string): { output?: Buffer; reason: string } {
  const options = { cwd, input, maxBuffer: Infinity };
  const { error, status, stdout, stderr } = spawnSync('git', ['--literal-pathspecs', ...args], options);
  if (errorCode(error) === 'ENOENT') return { reason: 'git is not installed' };
  if (error) return { reason: errorMessage(error) };
  const reason = stderr.toString().replace(/^fatal: |\.?\n[^]*/g, '');
  return status === 0 ? { output: stdout, reason } : { reason };
}

/** The files of one Git revision, read with no checkout. */
export class Revision {
  private constructor(
    private readonly name: string,
    private readonly root: string,
    private readonly tree: string,
  ) {}

  /** `written` is the whole argument, for a message. */
  static open(name: string, written: string): Revision {
    const isName = name !== '' && !name.startsWith('-');
    const { output, reason } = isName
      ? git(['rev-parse', '--show-toplevel', '--verify', '--quiet', `${name}^{tree}`])
      : { reason: 'a revision is not empty, and does not start with a dash' };
    const [root, tree] = output?.toString().split('\n') ?? [];
    if (root && tree && /^[\da-f]+$/.test(tree)) return new Revision(name, resolve(root), tree);
    if (name === 'HEAD' && reason === '')
      throw new CommandError(`This branch has no commit yet, so ${written} has nothing to compare. Commit first.`);
    if (basename(written) === OUTPUT_FOLDER && !written.includes(':'))
      throw new CommandError(`${written} does not exist. Run synth first, or name the folder that it wrote.`);
    const fix = reason === '' ? '. Check the name. In a shallow clone, as in CI, fetch it first' : `: ${reason}`;
    throw new CommandError(`${written} is neither a path nor a Git revision${fix}.`);
  }

  /** A path on disk as the repository knows it. Undefined if it lies outside. */
  pathOf(onDisk: string): string | undefined {
    const path = relativePath(this.root, onDisk);
    return path.split('/')[0] === '..' || isAbsolute(path) ? undefined : path;
  }

  /** The file at a path from the repository's root, or the YAML and JSON files below it. Links are followed. */
  filesAt(written: string): ManifestFile[] {
    const path = posix.normalize(`${written || '.'}/`).slice(0, -1);
    const entries = this.entriesAt(path === '.' ? '' : path, undefined, []);
    if (entries.length === 0) return [];
    const batch = this.run(['cat-file', '--batch'], entries.map(({ id }) => `${id}\n`).join(''));
    let offset = 0;
    return entries.map(({ id, ...file }) => {
      const start = batch.indexOf('\n', offset) + 1;
      const size = Number(/ blob (\d+)\n$/.exec(batch.toString('latin1', offset, start))?.[1]);
      if (Number.isNaN(size))
        throw new CommandError(`Cannot read ${file.path}: Git does not have its content. Fetch it.`);
      offset = start + size + 1;
      return { ...file, bytes: batch.subarray(start, start + size) };
    });
  }

  /** `entered` are the folders on the way here, so that a link back to one of them is not followed for ever. */
  private entriesAt(path: string, below: string | undefined, entered: readonly string[]): TreeEntry[] {
    const found = this.run(['cat-file', '--batch-check', '--follow-symlinks'], `${this.tree}:${path}\n`).toString();
    const [, id, type] = /^([\da-f]+) (blob|tree) /.exec(found) ?? [];
    if (id === undefined) {
      this.refuseSubmoduleAround(path);
      if (below === undefined ? / missing\n$|^notdir /.test(found) : !mayHoldManifests(below)) return [];
      throw new CommandError(
        `Cannot read ${this.name}:${path}: Git does not have its content. If it is a link, commit its target.`,
      );
    }
    if (type === 'blob')
      return below === undefined || MANIFEST_EXTENSION.test(below) ? [{ path: `${this.name}:${path}`, below, id }] : [];
    if (entered.includes(id)) return [];
    return this.run(['ls-tree', '-r', '-z', id])
      .toString()
      .split('\0')
      .flatMap((line) => {
        const [, mode, blob, name] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
        if (blob === undefined || name === undefined || name.split('/').some(isSkippedName)) return [];
        const [file, inner] = [posix.join(path, name), posix.join(below ?? '', name)];
        if (mode === SUBMODULE) throw this.inSubmodule(file);
        if (mode === SYMBOLIC_LINK) return this.entriesAt(file, inner, [...entered, id]);
        return MANIFEST_EXTENSION.test(name) ? { path: `${this.name}:${file}`, below: inner, id: blob } : [];
      });
  }

  /** Git says of a submodule, and of all in it, that it is missing. */
  private refuseSubmoduleAround(path: string): void {
    for (let folder = path; !['.', '..', '/', ''].includes(folder); folder = posix.dirname(folder)) {
      const listed = git(['ls-tree', this.tree, '--', folder], this.root).output?.toString();
      if (listed?.startsWith(SUBMODULE)) throw this.inSubmodule(folder);
    }
  }

  private inSubmodule(path: string): CommandError {
    return new CommandError(
      `Cannot read ${this.name}:${path}: it is a submodule, whose files are in another repository. Run diff inside it, as in "diff HEAD .", or compare two checkouts.`,
    );
  }

  private run(args: readonly string[], input?: string): Buffer {
    const { output, reason } = git(args, this.root, input);
    if (!output) throw new CommandError(`Cannot read ${this.name} from Git: ${reason}.`);
    return output;
  }
}

/** A folder's path from the root of the Git repository around it, if there is one. */
export function pathInRepository(folder: string, root = folder): string | undefined {
  if (existsSync(join(root, '.git'))) return relativePath(root, folder) || '.';
  return dirname(root) === root ? undefined : pathInRepository(folder, dirname(root));
}
