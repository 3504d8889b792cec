import { join, posix, resolve } from 'node:path';
import type { ArgoCdConfig } from '../../../imports/config';
import { cleanExports } from '../../config/load/exports';
import type { FileScope } from '../../config/load/files';
import { argocd as argocdSchema } from '../../config/schema/argocd';
import { config as configSchema } from '../../config/schema/environment';
import { hasErrors, type DraftFinding, type Report } from '../../data/findings/finding';
import { originIn } from '../../data/findings/place';
import { OUTPUT_FOLDER } from '../../kube/layout';
import type { KubeObject } from '../../kube/object';
import { validate } from '../../kube/schema/validate';
import { configOutline, STARTER_INSTANCE } from './config-outline';
import { convert } from './convert';
import { withoutCredentials, type Checkout } from './git';
import { readHelmValues } from './helm-values';
import { readManifests } from './manifests';
import { planOperator, type OperatorChoices } from './operator-plan';
import type { NewFile } from './scaffold';
import { fileAt, survey } from './survey';
import { typeScriptConfig } from './write-typescript';
import { yamlConfig } from './write-yaml';

export const WRITERS = { ts: typeScriptConfig, yaml: yamlConfig };
export const DEFAULT_ENVIRONMENT = 'prod';

const FLAGS = originIn(undefined);

export interface ConfigChoices extends OperatorChoices {
  readonly format?: keyof typeof WRITERS | undefined;
  readonly values?: string | undefined;
  readonly manifests?: readonly string[] | undefined;
  readonly env?: string | undefined;
  readonly repoUrl?: string | undefined;
}

interface NewConfig {
  readonly config: NewFile;
  /** Manifests that the config includes. */
  readonly copies: readonly NewFile[];
  readonly notices: readonly string[];
  /** The manifests that it stands in for. */
  readonly before: readonly KubeObject[];
}

/** Leaves out what a folder of manifests may hold once it is a project too. */
function manifestScope(directory: string, valuesFile: string | undefined): FileScope {
  const own = ['package.json', 'package-lock.json', 'tsconfig.json', OUTPUT_FOLDER].map((name) =>
    join(directory, name),
  );
  return { directory: process.cwd(), excluded: valuesFile === undefined ? own : [...own, resolve(valuesFile)] };
}

function argocdFor({ origin, prefix }: Checkout, repoUrl: string | undefined): ArgoCdConfig | undefined {
  const repoURL = repoUrl === undefined ? origin : withoutCredentials(repoUrl);
  if (repoURL === undefined) return undefined;
  return prefix === '' ? { repoURL } : { repoURL, path: posix.join(prefix, OUTPUT_FOLDER) };
}

/** The config that the choices and the files they name amount to. Undefined, with findings, if those cannot be used. */
export function newConfig(
  directory: string,
  checkout: Checkout,
  choices: ConfigChoices,
  report: Report,
): NewConfig | undefined {
  const { format = 'ts', env = DEFAULT_ENVIRONMENT, manifests = [] } = choices;
  const findings: DraftFinding[] = [];
  const collect: Report = (finding) => findings.push(finding);
  const scope = manifestScope(directory, choices.values);
  const { written, applied, chartRelease, notices } = readManifests(manifests, scope, collect);
  const values = choices.values === undefined ? chartRelease?.values(collect) : readHelmValues(choices.values, collect);
  const argocd = argocdFor(checkout, choices.repoUrl);
  validate({ environments: { [env]: {} } }, configSchema, { origin: FLAGS, report: collect });
  if (argocd) validate(argocd, argocdSchema, { origin: FLAGS, report: collect, label: ['argocd'] });

  const cleaned = cleanExports(applied, collect);
  const before = cleaned.map(({ object }) => object);
  const isNew = values === undefined && manifests.length === 0;
  const operator = planOperator(
    choices,
    isNew ? undefined : { values: values?.value, objects: before, chartRelease },
    collect,
  );
  const surveyed = hasErrors(findings) ? undefined : survey(operator.settings, values, cleaned);
  if (!surveyed || surveyed.inSettings.length > 0) {
    (surveyed?.inSettings ?? findings).forEach(report);
    return undefined;
  }

  const converted = convert(written, cleaned, surveyed, directory);
  // What concerns a file that stays is found again when the new config is rendered.
  findings.filter(({ place }) => !converted.inPlace.has(fileAt(place))).forEach(report);
  const instances = isNew ? [STARTER_INSTANCE] : converted.instances;
  const outline = configOutline(env, { ...converted, instances, operator: operator.settings, argocd });
  return {
    config: { path: `openclaw.config.${format}`, text: WRITERS[format](outline) },
    copies: converted.copies,
    notices: [...notices, ...operator.notices, ...converted.notices],
    before,
  };
}
