import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CommandError } from '../../data/findings/command-error';
import { collecting, inputFinding, type DraftFinding, type Report } from '../../data/findings/finding';
import { originIn, wholeFile, type Located } from '../../data/findings/place';
import { series } from '../../data/findings/wording';
import { isData, textAt } from '../../data/values';
import { displayPath, SCRIPT_EXTENSION, statsAt } from './files';
import { filesAt } from './manifest-files';
import { readDocuments } from './parse/read';
import { ScriptRun } from './script/run';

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
  if (!statsAt(path)?.isFile()) return false;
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

function readData(file: string, report: Report): Located<unknown> | undefined {
  const documents = readDocuments(file, report);
  if (!documents) return undefined;
  const [first = { value: {}, source: wholeFile(file) }, second] = documents;
  const kind = textAt(first.value, ['kind']);
  if (kind !== undefined) {
    const message = `This is a manifest of kind ${kind}, not a config. Name it under include in a config, or run: cdk8s-openclaw init`;
    report(inputFinding('parse-error', message, { source: first.source, path: ['kind'] }));
    return undefined;
  }
  if (second) {
    const message = 'A config is one document, and this is a second. Join them, or move manifests to include.';
    const path = Object.keys(second.value ?? {}).slice(0, 1);
    report(inputFinding('parse-error', message, { source: second.source, path }));
  }
  return { value: first.value, origin: originIn(first.source) };
}

/** What a config file gave, not checked yet. */
export interface LoadedConfig {
  readonly file: string;
  /** Undefined, with a finding, if the file cannot be read. */
  readonly config: Located<unknown> | undefined;
  readonly findings: readonly DraftFinding[];
}

/** Reads a config at once. A script that would have to be waited for gets a finding. */
export function readConfig(file: string): LoadedConfig {
  const [config, findings] = collecting((report) =>
    SCRIPT_EXTENSION.test(file) ? new ScriptRun(file, report).now() : readData(displayPath(file), report),
  );
  return { file, config, findings };
}

/** Runs a script to its end, which is when Node has nothing left to do. So only the command can use this. */
export async function awaitConfig(file: string): Promise<LoadedConfig> {
  const [running, findings] = collecting((report) => new ScriptRun(file, report).toTheEnd());
  return { file, config: await running, findings };
}
