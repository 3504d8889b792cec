import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CommandError } from '../../data/findings/command-error';
import { series } from '../../data/findings/wording';
import { isData } from '../../data/values';
import { filesAt } from './manifest-files';
import { readDocuments } from './parse/read';
import { SCRIPT_EXTENSION } from './script';

interface Sources {
  readonly paths?: readonly string[] | undefined;
  readonly config?: string | undefined;
}

/** Whoever reads the file next reports what is wrong with it. */
const ignore = (): void => undefined;

/** A script, or a document with `environments` and no kind. */
function isConfig(path: string): boolean {
  if (!existsSync(path) || !statSync(path).isFile()) return false;
  if (SCRIPT_EXTENSION.test(path)) return true;
  const [file] = filesAt(path, ignore);
  // Spares a large file of manifests from being parsed twice.
  if (!file?.bytes.includes('environments')) return false;
  const value = readDocuments(path, ignore, file.bytes)?.[0]?.value;
  return isData(value) && 'environments' in value && !('kind' in value);
}

/** A config that is given as a path counts as `config`. */
export function withConfigApart<T extends Sources>(options: T): T {
  const { paths = [], config } = options;
  const configs = paths.filter(isConfig);
  if (configs.length === 0) return options;
  const named = config === undefined ? configs : [...configs, config];
  if (new Set(named.map((path) => resolve(path))).size > 1) {
    throw new CommandError(`${series(named, 'and')} are each a config. Name one.`);
  }
  return { ...options, config: configs[0], paths: paths.filter((path) => !configs.includes(path)) };
}
