import type { Problem } from '../data/findings/finding';
import { CheckContext, type CheckInput } from './context';
import { withoutFollowOns } from './follow-on';
import { underGuardrails } from './guardrails';
import { RULE_IDS, RULES } from './rules';
import { applyWaivers } from './waivers';

/** Runs every rule, and applies the waivers to what they find and to what was found `earlier`, on the way in. */
export function runChecks(input: CheckInput, earlier: readonly Problem[]): Problem[] {
  const problems = [...earlier];
  const context = new CheckContext(input, problems, RULE_IDS);
  for (const rule of RULES) {
    rule.check(context, (finding) =>
      problems.push({ ...finding, rule: rule.id, severity: finding.severity ?? rule.severity }),
    );
  }
  const { environment } = input;
  const guardrails = environment.guardrails?.map(({ value }) => value) ?? [];
  const guarded = problems.map((problem) => underGuardrails(problem, guardrails));
  // Waivers come first, so that the waiver of a warning that is held back still counts as used.
  const standing = applyWaivers(guarded, environment, RULES).map((problem) =>
    problem.isFirm ? problem : underGuardrails(problem, guardrails),
  );
  return withoutFollowOns(standing, earlier, environment, RULES);
}
