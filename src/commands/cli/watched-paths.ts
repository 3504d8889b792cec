import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isInside, MANIFEST_EXTENSION, SCRIPT_EXTENSION } from '../../config/load/files';

const NOT_A_SOURCE = /^\.|^node_modules$|(~|\.sw.|\.log|\.tmp)$/;

function nearestExisting(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));
}

/**
 * What `--watch` looks at. All of the config's folder counts, since a script may read any file there.
 * Outside that folder, it does not see a tsconfig.json, or a file that a script reads with `node:fs`.
 */
export class WatchedPaths {
  /** The files and folders that a render has read or looked for. */
  readonly inputs = new Set<string>();

  constructor(
    private readonly directory: string,
    private readonly outputs: readonly string[],
  ) {}

  /** Each exists: given a path that does not, chokidar is ready before it watches the folder above. */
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
