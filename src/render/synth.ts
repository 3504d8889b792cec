import { join } from 'node:path';
import { displayPath } from '../config/files';
import { CommandError, errorCode, errorMessage } from '../findings/command-error';
import { hasErrors, type Finding, type Problem } from '../findings/finding';
import { inputProblem } from '../findings/input-rules';
import { placeOfFile, type Place } from '../findings/place';
import { settle } from '../findings/settle';
import { renderEnvironment, selectEnvironments, type Progress } from './environment';
import { applyPlans, recover } from './output/apply';
import { planFolder, planStaleFolders, type FolderPlan } from './output/plan';
import { pathInRepository, previousInstances } from './output/previous';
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
  /** @internal */
  readonly progress?: Progress | undefined;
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

const CHANGES = ['added', 'changed', 'removed'] as const;

const SYSTEM_FIXES: Readonly<Record<string, string>> = {
  ENOSPC: 'the disk is full. Free some space',
  EDQUOT: 'the disk quota is used up. Free some space',
  EACCES: 'permission was denied. Make it writable',
  EROFS: 'the file system is read-only. Choose another folder with --out',
  ENOTDIR: 'a file is in the way. Move it, or choose another folder with --out',
};

function usingOutput<T>(out: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    const reason = SYSTEM_FIXES[String(errorCode(error))] ?? `${errorMessage(error)}. Correct that`;
    throw new CommandError(
      `Cannot update ${displayPath(out)}: ${reason}, and run again. Each environment in it is still whole.`,
    );
  }
}

function review(
  options: CheckOptions,
  beforeReading?: (out: string) => void,
): { out: string; plans: FolderPlan[]; problems: Problem[] } {
  const early: Problem[] = [];
  options.progress?.('reading the config');
  const { out, scope, environments } = openProject(options, (problem) => early.push(problem));
  usingOutput(out, () => beforeReading?.(out));
  const inRepository = options.out === undefined ? pathInRepository(out) : undefined;
  const results = selectEnvironments(environments, options.env).map(([name, written]) => {
    const rendered = renderEnvironment(name, written, scope, options.progress);
    const plan = usingOutput(out, () => planFolder(out, name, rendered.files));
    return {
      plan,
      problems: rendered.check({ ...previousInstances(plan.replacedTexts), pathInRepository: inRepository }),
    };
  });
  return {
    out,
    plans: results.map(({ plan }) => plan),
    problems: [...early, ...results.flatMap(({ problems }) => problems)],
  };
}

function verdictOn(findings: readonly Finding[], strict = false): CheckResult {
  return { ok: !hasErrors(findings) && !(strict && findings.some(({ severity }) => severity === 'warning')), findings };
}

function placeOf(out: string, { environment }: FolderPlan, path: string): Place {
  return placeOfFile(displayPath(join(out, environment, path)));
}

function foreignProblems(out: string, plan: FolderPlan): Problem[] {
  const message =
    'synth did not write this, so it will not delete or replace it. Move it out, and name it under include if it should ship.';
  return plan.foreign.map((path) => inputProblem('foreign-file', message, placeOf(out, plan, path)));
}

function driftProblems(out: string, plan: FolderPlan): Problem[] {
  return CHANGES.flatMap((change) =>
    plan[change].map((path) => {
      const place = placeOf(out, plan, path);
      return inputProblem(
        'drift',
        `${place.source?.file ?? path} would be ${change}. Run synth, and commit the result.`,
        place,
      );
    }),
  );
}

/** Checks a config on disk, and writes nothing. */
export function check(options: CheckOptions = {}): CheckResult {
  return verdictOn(settle(review(options).problems), options.strict);
}

/** Checks a config on disk and, only if all is well, brings the output folder up to date. */
export function synth(options: SynthOptions = {}): SynthResult {
  const { out, plans: current, problems } = review(options, options.check ? undefined : recover);
  // A config with errors renders only in part, which says nothing about the folder.
  const isSound = !hasErrors(problems);
  const names = new Set(current.map(({ environment }) => environment));
  const stale = isSound && options.env === undefined ? usingOutput(out, () => planStaleFolders(out, names)) : [];
  const plans = isSound ? [...current, ...stale] : [];
  const inFolder = [
    ...current.flatMap((plan) => foreignProblems(out, plan)),
    ...(options.check ? plans.flatMap((plan) => driftProblems(out, plan)) : []),
  ];
  const verdict = verdictOn(settle([...problems, ...inFolder]), options.strict);
  if (verdict.ok && !options.check) usingOutput(out, () => applyPlans(out, plans, options.progress));
  const paths = (change: (typeof CHANGES)[number]): string[] =>
    verdict.ok || options.check
      ? plans.flatMap((plan) => plan[change].map((path) => `${plan.environment}/${path}`))
      : [];
  return { ...verdict, out, added: paths('added'), changed: paths('changed'), removed: paths('removed') };
}
