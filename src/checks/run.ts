import type { DraftFinding } from '../data/findings/finding';
import { CheckContext, type CheckInput } from './context';
import { withoutFollowOns } from './follow-on';
import { underGuardrails } from './guardrails';
import { RULE_IDS, RULES } from './rules';
import { applyWaivers } from './waivers';

/** Runs every rule, and applies the waivers to what they find and to what was found `earlier`, on the way in. */
export function runChecks(input: CheckInput, earlier: readonly DraftFinding[]): DraftFinding[] {
  const drafts = [...earlier];
  const context = new CheckContext(input, drafts, RULE_IDS);
  for (const rule of RULES) {
    rule.check(context, (finding) =>
      drafts.push({ ...finding, rule: rule.id, severity: finding.severity ?? rule.severity }),
    );
  }
  const { environment } = input;
  const guardrails = environment.guardrails?.map(({ value }) => value) ?? [];
  const guarded = drafts.map((draft) => underGuardrails(draft, guardrails));
  // Waivers come first, so that the waiver of a warning that is held back still counts as used.
  const standing = applyWaivers(guarded, environment, RULES).map((draft) =>
    draft.isFirm ? draft : underGuardrails(draft, guardrails),
  );
  return withoutFollowOns(standing, earlier, environment, RULES);
}
