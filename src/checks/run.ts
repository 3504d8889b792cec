import type { Problem } from '../findings/finding';
import { CheckContext, type CheckInput } from './context';
import { withoutFollowOns } from './follow-on';
import { RULES } from './rules';
import { applyWaivers } from './waivers';

/** Runs every rule, and applies the waivers to what they find and to what was found `earlier`, on the way in. */
export function runChecks(input: CheckInput, earlier: readonly Problem[]): Problem[] {
  const context = new CheckContext(input);
  const problems = [...earlier];
  for (const rule of RULES) {
    rule.check(context, (finding) =>
      problems.push({ ...finding, rule: rule.id, severity: finding.severity ?? rule.severity }),
    );
  }
  // Waivers come first, so that the waiver of a warning that is held back still counts as used.
  return withoutFollowOns(applyWaivers(problems, input.environment, RULES), earlier, input.environment, RULES);
}
