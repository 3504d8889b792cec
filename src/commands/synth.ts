import { pathInRepository } from '../config/load/git-files';
import { hasErrors, toFindings, type DraftFinding, type Finding } from '../data/findings/finding';
import { renderEnvironment, selectEnvironments } from './environment';
import { applyPlans, usingOutput } from './output/apply';
import {
  driftFindings,
  foreignFindings,
  planFolder,
  planStaleFolders,
  type FileChange,
  type FolderPlan,
} from './output/plan';
import { previousRender } from './output/previous-render';
import { refuseHalfUpdated } from './output/work-folder';
import { openProject, type ProjectOptions } from './project';

export interface CheckOptions extends ProjectOptions {
  /**
   * The one environment to look at. The others are left alone.
   * @default - all
   */
  readonly env?: string | undefined;
  /**
   * Fail on warnings too.
   * @default false
   */
  readonly strict?: boolean | undefined;
}

export interface SynthOptions extends CheckOptions {
  /**
   * Write nothing, and fail if the output folder is not up to date.
   * @default false
   */
  readonly check?: boolean | undefined;
}

export interface CheckResult {
  /** False if any finding is an error, or a warning under `strict`. */
  readonly ok: boolean;
  readonly findings: readonly Finding[];
}

export interface SynthResult extends CheckResult {
  /** The output folder. The lists hold paths below it: what was done, or under `check` what would be. */
  readonly out: string;
  readonly added: readonly string[];
  readonly changed: readonly string[];
  readonly removed: readonly string[];
}

function review(
  options: CheckOptions,
  willWrite = false,
): { out: string; plans: FolderPlan[]; stale: FolderPlan[]; drafts: DraftFinding[] } {
  const early: DraftFinding[] = [];
  const { out, scope, environments } = openProject(options, (draft) => early.push(draft));
  if (!willWrite) refuseHalfUpdated(out);
  const inRepository = options.out === undefined ? pathInRepository(out) : undefined;
  const isWhole = options.env === undefined && !hasErrors(early);
  const stale = isWhole ? usingOutput(out, () => planStaleFolders(out, new Set(environments.keys()))) : [];
  const results = selectEnvironments(environments, options.env).map(([name, written]) => {
    const rendered = renderEnvironment(name, written, scope);
    const plan = usingOutput(out, () => planFolder(out, name, rendered.files));
    const previous = previousRender(rendered.objects, plan, stale);
    return { plan, drafts: rendered.check({ previous, pathInRepository: inRepository }) };
  });
  return {
    out,
    stale,
    plans: results.map(({ plan }) => plan),
    drafts: [...early, ...results.flatMap(({ drafts }) => drafts)],
  };
}

function verdictOn(findings: readonly Finding[], strict = false): CheckResult {
  return { ok: !hasErrors(findings) && !(strict && findings.some(({ severity }) => severity === 'warning')), findings };
}

/** Checks a config on disk, and writes nothing. */
export function check(options: CheckOptions = {}): CheckResult {
  return verdictOn(toFindings(review(options).drafts), options.strict);
}

/** Checks a config on disk and, only if all is well, brings the output folder up to date. */
export function synth(options: SynthOptions = {}): SynthResult {
  const { out, plans: current, stale, drafts } = review(options, !options.check);
  // A config with errors renders only in part, which says nothing about the folder.
  const isSound = !hasErrors(drafts);
  const plans = isSound ? [...current, ...stale] : [];
  const inFolder = [
    ...current.flatMap((plan) => foreignFindings(out, plan)),
    ...(options.check ? plans.flatMap((plan) => driftFindings(out, plan)) : []),
  ];
  const verdict = verdictOn(toFindings([...drafts, ...inFolder]), options.strict);
  if (verdict.ok && !options.check) usingOutput(out, () => applyPlans(out, plans, options.env === undefined));
  const paths = (change: FileChange): string[] =>
    verdict.ok || options.check
      ? plans.flatMap((plan) => plan[change].map((path) => `${plan.environment}/${path}`))
      : [];
  return { ...verdict, out, added: paths('added'), changed: paths('changed'), removed: paths('removed') };
}
