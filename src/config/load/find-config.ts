import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CommandError } from '../../data/findings/command-error';
import { series } from '../../data/findings/wording';
import { displayPath } from './files';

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
