import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { CommandError } from '../../data/findings/command-error';
import { cached } from '../../data/memoize';
import { dependOn, displayPath, isInside, isInsideAny, real, upFrom } from './files';
import { git } from './git-files';

const IGNORE_FILE = '.gitignore';

/** The files and folders below `top` that Git ignores and does not track, or why Git cannot tell. */
function listIgnored(top: string, gitFolder: string, rules: string): ReadonlySet<string> | string {
  const where = [`--git-dir=${gitFolder}`, `--work-tree=${top}`, '-c', 'core.fsmonitor='];
  const { output, reason } = git([...where, 'ls-files', '-z', '--others', '--ignored', '--directory', rules], top);
  const names = output?.toString().split('\0').filter(Boolean);
  return names ? new Set(names.map((name) => resolve(top, name).normalize())) : reason;
}

/** With no repository, Git reads the `.gitignore` files through an empty one, and no setting of this machine. */
function listWithoutRepository(top: string): ReadonlySet<string> | string {
  const empty = mkdtempSync(join(tmpdir(), 'cdk8s-openclaw-'));
  try {
    const { output, reason } = git(['init', '--quiet', '--bare', '--template=', empty]);
    return output ? listIgnored(top, empty, `--exclude-per-directory=${IGNORE_FILE}`) : reason;
  } finally {
    rmSync(empty, { recursive: true, force: true });
  }
}

/**
 * What Git ignores, asked once for each repository. A file that only this machine's excludes hide counts too: it is
 * never committed, so every other clone renders without it.
 */
export class GitIgnores {
  private readonly listings = new Map<string, ReadonlySet<string> | string>();
  private readonly byFolder = new Map<string, ReadonlySet<string>>();

  private readonly project: string;

  constructor(configFolder: string) {
    this.project = real(configFolder);
  }

  /** The folders on the way to `path` must be no links. */
  has(path: string): boolean {
    const ignored = cached(this.byFolder, dirname(path), (folder) => this.ignoredAround(folder));
    return isInsideAny(path, ignored);
  }

  /** A repository that ignores the config's own folder is not the project's, as one of a home folder may do. */
  private ignoredAround(folder: string): ReadonlySet<string> {
    const { project } = this;
    const repository = upFrom(folder).find((each) => existsSync(join(each, '.git')));
    const ignored = repository === undefined ? undefined : this.ignoredBelow(repository, folder, true);
    if (ignored && !isInsideAny(project, ignored)) return ignored;
    return this.ignoredBelow(isInside(folder, project) ? project : folder, folder, false);
  }

  private ignoredBelow(top: string, folder: string, isRepository: boolean): ReadonlySet<string> {
    const ruleFiles = upFrom(folder)
      .filter((each) => isInside(each, top))
      .map((each) => join(each, IGNORE_FILE));
    ruleFiles.forEach(dependOn);
    const ruleFile = ruleFiles.find((file) => existsSync(file));
    if (!isRepository && !ruleFile) return new Set();
    const listing = cached(this.listings, top, () =>
      isRepository ? listIgnored(top, join(top, '.git'), '--exclude-standard') : listWithoutRepository(top),
    );
    if (typeof listing !== 'string') return listing;
    if (!ruleFile) return new Set();
    throw new CommandError(
      `Cannot tell which files of ${displayPath(folder)}/ are ignored by ${displayPath(ruleFile)}, and files.workspace must leave those out: ${listing}.`,
    );
  }
}
