import { dirname, join, resolve } from 'node:path';
import type { FileScope } from '../config/load/files';
import { findConfig } from '../config/load/find-config';
import { readConfig, type LoadedConfig } from '../config/load/read-config';
import { CommandError } from '../data/findings/command-error';
import type { Report } from '../data/findings/finding';
import { OUTPUT_FOLDER } from '../kube/layout';
import { environmentsOf, type EnvironmentSource } from './environment';

export interface ProjectOptions {
  /**
   * The config file, or its folder.
   * @default - the nearest openclaw.config.ts, .yaml or .json at or above the working directory
   */
  readonly config?: string | undefined;
  /**
   * The output folder.
   * @default - dist, beside the config
   */
  readonly out?: string | undefined;
  /** @internal The config, if the command has run it already. */
  readonly loaded?: LoadedConfig | undefined;
}

/** A config on disk, read but not rendered. */
export interface Project {
  readonly out: string;
  readonly scope: FileScope;
  /** Empty, with a finding, if the config cannot be read. */
  readonly environments: ReadonlyMap<string, EnvironmentSource>;
}

export function openProject({ config, out: namedOut, loaded }: ProjectOptions, report: Report): Project {
  // An unset shell variable gives this, and it would mean the working directory.
  if (namedOut === '') throw new CommandError('The output folder is given as empty text. Name one, or leave it out.');
  const { file, config: written, findings } = loaded ?? readConfig(findConfig(config));
  findings.forEach(report);
  const directory = dirname(file);
  const usualOut = join(directory, OUTPUT_FOLDER);
  const out = resolve(namedOut ?? usualOut);
  const environments = written ? environmentsOf(written, report) : new Map<string, EnvironmentSource>();
  const outputs = [...environments.keys()].map((name) => join(out, name));
  return { out, environments, scope: { directory, excluded: [file, usualOut, ...outputs] } };
}
