import type { Guardrail } from '../../imports/config';
import type { ResolvedEnvironment } from '../config/model';
import type { DraftFinding } from '../data/findings/finding';

export const isExempt = ({ except = [] }: Guardrail, ...ids: (string | undefined)[]): boolean =>
  except.some(({ instance }) => ids.includes(instance));

/** `the guardrail NAME (its reason)`. */
export const guardrailText = ({ name, reason }: Guardrail): string =>
  `the guardrail ${name} (${reason.trim().replace(/\.$/, '')})`;

/** A finding of a rule that a guardrail names is an error that no waiver lifts. */
export function underGuardrails(finding: DraftFinding, { guardrails = [] }: ResolvedEnvironment): DraftFinding {
  const guardrail = guardrails.find(
    ({ value }) => value.rules?.includes(finding.rule) && !isExempt(value, finding.subject, finding.instance),
  );
  if (!guardrail || finding.isFirm) return finding;
  const message = `${finding.message} No waiver lifts this, because of ${guardrailText(guardrail.value)}.`;
  return { ...finding, severity: 'error', message, isFirm: true };
}
