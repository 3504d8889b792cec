import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CommandError } from '../../data/findings/command-error';
import { series } from '../../data/findings/wording';
import { isData } from '../../data/values';
import { displayPath, SCRIPT_EXTENSION } from './files';
import { filesAt } from './manifest-files';
import { readDocuments } from './parse/read';

export const CONFIG_NAMES = ['ts', 'mts', 'cts', 'yaml', 'yml', 'json'].map(
  (extension) => `openclaw.config.${extension}`,
);

function configIn(directory: string): string | undefined {
  const names = CONFIG_NAMES.filter((name) => existsSync(join(directory, name)));
  if (names.length > 1) {
    throw new CommandError(`${displayPath(directory)}/ has ${series(names, 'and')}. Keep one, or name the one to use.`);
  }
  return names[0] && join(directory, names[0]);
}

/** The nearest config at or above a folder. */
export function nearestConfig(directory: string): string | undefined {
  const parent = dirname(directory);
  return configIn(directory) ?? (parent === directory ? undefined : nearestConfig(parent));
}

/** The absolute path of the config: the file named, the one in the folder named, or the nearest one. */
export function findConfig(named: string | undefined): string {
  const path = resolve(named ?? '.');
  if (!existsSync(path)) throw new CommandError(`There is no ${named ?? path}. Check the path.`);
  if (!statSync(path).isDirectory()) return path;
  const found = named === undefined ? nearestConfig(path) : configIn(path);
  if (found !== undefined) return found;
  const where = named === undefined ? 'here or in any folder above' : `in ${named}`;
  throw new CommandError(
    `There is no openclaw.config.ts, .yaml or .json ${where}. Name a config, or start one with: cdk8s-openclaw init`,
  );
}

interface Sources {
  readonly paths?: readonly string[] | undefined;
  readonly config?: string | undefined;
}

/** The file is read again later, and its findings are reported then. */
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
