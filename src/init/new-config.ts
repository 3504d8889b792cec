import { join, posix, resolve } from 'node:path';
import { cleanExports } from '../config/exports';
import { readMatchingObjects } from '../config/files';
import {
  ARGOCD_DEFAULTS,
  config as configSchema,
  environment as environmentSchema,
} from '../config/schema/environment';
import { hasErrors, type Problem, type Report } from '../findings/finding';
import { originIn } from '../findings/place';
import type { KubeObject } from '../manifest/object';
import { validate } from '../schema/validate';
import { configOutline, STARTER_INSTANCE } from './config-outline';
import { convert, fileOf, isSecret } from './convert';
import { withoutCredentials, type Checkout } from './git';
import { readHelmValues } from './helm-values';
import { planOperator, type OperatorChoices } from './operator-plan';
import type { NewFile } from './scaffold';
import { survey } from './survey';
import { typeScriptConfig } from './write-typescript';
import { yamlConfig } from './write-yaml';

export const WRITERS = { ts: typeScriptConfig, yaml: yamlConfig };
export const DEFAULT_ENVIRONMENT = 'prod';

/** What a folder of manifests may hold once it is a project too. */
const NOT_MANIFESTS = ['package.json', 'package-lock.json', 'tsconfig.json', ARGOCD_DEFAULTS.path];

export interface ConfigChoices extends OperatorChoices {
  readonly format?: keyof typeof WRITERS | undefined;
  readonly values?: string | undefined;
  readonly manifests?: readonly string[] | undefined;
  readonly env?: string | undefined;
  readonly repoUrl?: string | undefined;
}

export interface NewConfig {
  readonly config: NewFile;
  /** Manifests that the config includes. */
  readonly copies: readonly NewFile[];
  readonly notices: readonly string[];
  /** The manifests that it stands in for. */
  readonly before: readonly KubeObject[];
}

/** The config that the choices and the files they name amount to. Undefined, with findings, if those cannot be used. */
export function newConfig(
  directory: string,
  checkout: Checkout,
  choices: ConfigChoices,
  report: Report,
): NewConfig | undefined {
  const { format = 'ts', env = DEFAULT_ENVIRONMENT, manifests = [] } = choices;
  const problems: Problem[] = [];
  const refuses = (found: readonly Problem[]): boolean => {
    if (hasErrors(found)) found.forEach(report);
    return hasErrors(found);
  };
  const collect: Report = (problem) => problems.push(problem);
  const valuesFile = choices.values;
  const values = valuesFile === undefined ? undefined : readHelmValues(valuesFile, collect);
  const scope = {
    directory: process.cwd(),
    excluded: [...(valuesFile ? [resolve(valuesFile)] : []), ...NOT_MANIFESTS.map((name) => join(directory, name))],
  };
  const written = readMatchingObjects(manifests, scope, originIn(undefined), collect);
  const repoURL = choices.repoUrl === undefined ? checkout.origin : withoutCredentials(choices.repoUrl);
  const argocd =
    repoURL === undefined
      ? undefined
      : { repoURL, path: checkout.prefix && posix.join(checkout.prefix, ARGOCD_DEFAULTS.path) };
  const atFlags = { origin: originIn(undefined), report: collect };
  validate({ environments: { [env]: {} } }, configSchema, atFlags);
  validate({ argocd: argocd && { repoURL } }, environmentSchema, atFlags);
  if (refuses(problems)) return undefined;

  const cleaned = cleanExports(written, collect);
  const before = cleaned.map(({ object }) => object);
  const operator = planOperator(choices, values?.value, before);
  const files = new Set(written.map(fileOf));
  const { obstacles, operatorObjects } = survey(
    operator.settings,
    values,
    [...files].map((file) => resolve(file)),
  );
  const fileAt = ({ place }: Problem): string => place?.source?.file ?? '';
  // Values and flags have no file that the config could point to. Missing CRDs are added to the config afterwards.
  const inSettings = obstacles.filter((problem) => !files.has(fileAt(problem)) && problem.rule !== 'operator-crds');
  if (refuses(inSettings.map((problem) => ({ ...problem, severity: 'error' })))) return undefined;

  // A Secret is left out whole, so it does not keep the rest of its file from being converted.
  const secrets = written.filter(({ object }) => isSecret(object));
  const isInSecret = ({ place }: Problem): boolean =>
    secrets.some(
      ({ origin }) =>
        origin().source === place?.source && origin().path.every((step, index) => place?.path[index] === step),
    );
  const untouchable = new Set(obstacles.filter((problem) => !isInSecret(problem)).map(fileAt));
  const converted = convert(
    { written, cleaned },
    { directory, untouchable, rendered: operatorObjects.map(({ object }) => object) },
  );
  problems.filter((problem) => !converted.inPlace.includes(fileAt(problem))).forEach(report);
  const instances = values === undefined && manifests.length === 0 ? [STARTER_INSTANCE] : converted.instances;
  const outline = configOutline(env, { ...converted, instances, operator: operator.settings, argocd });
  return {
    config: { path: `openclaw.config.${format}`, text: WRITERS[format](outline) },
    copies: converted.copies,
    notices: [...operator.notices, ...converted.notices],
    before,
  };
}
