import type { ResolvedEnvironment } from '../config/model';
import type { DraftFinding } from '../data/findings/finding';
import { closest } from '../data/findings/suggest';
import { cached } from '../data/memoize';
import type { Rule } from './rule';

/** Stands for the subject of an error that any instance may feel, such as one in `instanceDefaults`. */
const EVERYONE = Symbol('everyone');

/** The subjects that have an error at or below one of the keys, or at a misspelling of one. */
function subjectsBrokenAt(
  keys: readonly string[],
  errors: readonly DraftFinding[],
  ids: ReadonlySet<string>,
): Set<unknown> {
  const isKey = (step: string | number): boolean => typeof step === 'string' && closest(step, keys) !== undefined;
  return new Set(
    errors
      .filter(({ place }) => place?.path.some(isKey))
      .map(({ subject }) => (subject !== undefined && ids.has(subject) ? subject : EVERYONE)),
  );
}

/**
 * Validation leaves out a broken field, and a rule may then miss it: `envform` would also read as "no key".
 * Such a warning is held back until the field is mended. An error never is, and the run fails either way.
 */
export function withoutFollowOns(
  findings: readonly DraftFinding[],
  inputFindings: readonly DraftFinding[],
  { instances }: ResolvedEnvironment,
  rules: readonly Rule[],
): DraftFinding[] {
  const errors = inputFindings.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return [...findings];
  const ids = new Set(instances.map(({ id }) => id));
  const brokenByRule = new Map<string, Set<unknown>>();
  return findings.filter(({ rule, severity, subject = '' }) => {
    if (severity === 'error') return true;
    const broken = cached(brokenByRule, rule, () =>
      subjectsBrokenAt(rules.find(({ id }) => id === rule)?.misses ?? [], errors, ids),
    );
    return ids.has(subject) ? !broken.has(subject) && !broken.has(EVERYONE) : broken.size === 0;
  });
}
