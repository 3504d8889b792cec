import { dirname, join, resolve } from 'node:path';
import { Construct } from 'constructs';
import { build, type Build } from '../build/build';
import type { OutputFacts } from '../checks/rule';
import { deliveriesOf } from '../checks/rules/argocd';
import { runChecks } from '../checks/run';
import { resolveEnvironment, writtenEnvironments } from '../config/environment';
import { findConfig, readConfig, type LoadedConfig } from '../config/load/config-file';
import type { FileScope } from '../config/load/files';
import { environmentsInApp } from '../constructs/app';
import type { Environment } from '../constructs/environment';
import { CommandError } from '../data/findings/command-error';
import { collecting, type DraftFinding, type Report } from '../data/findings/finding';
import type { Located } from '../data/findings/place';
import { announce } from '../data/findings/progress';
import { didYouMean, series } from '../data/findings/wording';
import { cached } from '../data/memoize';
import { OUTPUT_FOLDER } from '../kube/layout';
import { filesOf } from './output/files';

/** An environment as a config has it: a construct of an App, or plain data. */
export type EnvironmentSource = Environment | Located<unknown>;

/** The environments of a config that is an App or plain data, by name and in order. */
export function environmentsOf(config: Located<unknown>, report: Report): Map<string, EnvironmentSource> {
  if (!Construct.isConstruct(config.value)) return new Map(writtenEnvironments(config, report));
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- an Environment is known by its tag
  return environmentsInApp(config.value.node.root, config.origin, report) as Map<string, Environment>;
}

/** The one environment that is meant. `holder` is what has them, for a message. */
export function chooseEnvironment(names: readonly string[], wanted: string | undefined, holder: string): string {
  const [only, ...others] = names.filter((name) => wanted === undefined || name === wanted);
  if (only !== undefined && others.length === 0) return only;
  const all = names.length === 0 ? 'none' : series(names, 'and');
  throw new CommandError(
    wanted === undefined
      ? `${holder} has the environments ${all}. Choose one with --env.`
      : `There is no environment ${wanted}.${didYouMean(wanted, names)} ${holder} has ${all}.`,
  );
}

/** All of a config's environments, or the one that is asked for. A config that has none has a finding for that. */
export function selectEnvironments<T>(environments: ReadonlyMap<string, T>, wanted: string | undefined): [string, T][] {
  if (wanted === undefined || environments.size === 0) return [...environments];
  const chosen = chooseEnvironment([...environments.keys()], wanted, 'The config');
  return [...environments].filter(([name]) => name === chosen);
}

export interface BuiltEnvironment extends Build {
  /** What validation found. What they are about is left out, and the rest is still built. */
  readonly findings: readonly DraftFinding[];
}

export function buildEnvironment(name: string, source: EnvironmentSource, scope: FileScope): BuiltEnvironment {
  announce(`${name}: building the objects`);
  if (Construct.isConstruct(source)) return source._synthesize();
  const written = { ...source, name, filesAt: () => scope };
  const [built, findings] = collecting((report) => build(resolveEnvironment(written, report), report));
  return { ...built, findings };
}

export interface RenderedEnvironment extends BuiltEnvironment {
  readonly files: ReadonlyMap<string, string>;
  /** Runs the rules. What validation found comes with it. */
  check(output: Omit<OutputFacts, 'files'>): DraftFinding[];
}

export function renderEnvironment(name: string, source: EnvironmentSource, scope: FileScope): RenderedEnvironment {
  const built = buildEnvironment(name, source, scope);
  announce(`${name}: writing YAML`);
  const files = filesOf(built.environment, built.objects);
  const check = (output: Omit<OutputFacts, 'files'>): DraftFinding[] => {
    announce(`${name}: running the checks`);
    return runChecks({ ...built, output: { ...output, files } }, built.findings).map((draft) => ({
      ...draft,
      environment: name,
    }));
  };
  return { ...built, files, check };
}

/** One after another, so that a caller need not hold them all. Each is checked against those before it. */
export function* renderEnvironments(
  sources: readonly [string, EnvironmentSource][],
  scope: FileScope,
): Generator<RenderedEnvironment> {
  const senders = new Map<string, string>();
  for (const [name, source] of sources) {
    const rendered = renderEnvironment(name, source, scope);
    for (const [key] of deliveriesOf(rendered)) cached(senders, key, () => name);
    yield { ...rendered, check: (output) => rendered.check({ ...output, senders }) };
  }
}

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
  /** What is wrong with the config as a whole. */
  readonly findings: readonly DraftFinding[];
  /** Empty, with a finding, if the config cannot be read. */
  readonly environments: ReadonlyMap<string, EnvironmentSource>;
}

export function openProject({ config, out: namedOut, loaded }: ProjectOptions): Project {
  // An unset shell variable gives this, and it would mean the working directory.
  if (namedOut === '') throw new CommandError('The output folder is given as empty text. Name one, or leave it out.');
  const { file, config: written, findings: inFile } = loaded ?? readConfig(findConfig(config));
  const findings = [...inFile];
  const directory = dirname(file);
  const usualOut = join(directory, OUTPUT_FOLDER);
  const out = resolve(namedOut ?? usualOut);
  const environments = written ? environmentsOf(written, (draft) => findings.push(draft)) : new Map<string, never>();
  const outputs = [...environments.keys()].map((name) => join(out, name));
  return { out, findings, environments, scope: { directory, excluded: [file, usualOut, ...outputs] } };
}
