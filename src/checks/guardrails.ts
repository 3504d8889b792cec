import type { Guardrail } from '../../imports/config';
import type { Problem } from '../data/findings/finding';

export const isExempt = ({ except = [] }: Guardrail, ...ids: (string | undefined)[]): boolean =>
  except.some(({ instance }) => ids.includes(instance));

/** `the guardrail NAME (its reason)`. */
export const guardrailText = ({ name, reason }: Guardrail): string =>
  `the guardrail ${name} (${reason.trim().replace(/\.$/, '')})`;

/** A finding of a rule that a guardrail names is an error that no waiver lifts. */
export function underGuardrails(problem: Problem, guardrails: readonly Guardrail[]): Problem {
  const guardrail = guardrails.find(
    (each) => each.rules?.includes(problem.rule) && !isExempt(each, problem.subject, problem.instance),
  );
  if (!guardrail) return problem;
  const message = `${problem.message} No waiver lifts this, because of ${guardrailText(guardrail)}.`;
  return { ...problem, severity: 'error', message, isFirm: true };
}
