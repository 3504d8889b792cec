import { INPUT_RULES } from '../../data/findings/input-rules';
import type { Rule } from '../rule';
import { ACCESS_RULES } from './access';
import { AGENT_RULES } from './agent';
import { APPLY_LIMIT_RULES } from './apply-limits';
import { ARGOCD_RULES } from './argocd';
import { CHART_RULES } from './chart';
import { COLLISION_RULES } from './collisions';
import { DATA_RULES } from './data';
import { HOST_RULES } from './hosts';
import { INCLUDED_RULES } from './included';
import { NO_EFFECT_RULES } from './no-effect';
import { POD_RULES } from './pod';
import { RELEASE_RULES } from './releases';
import { SECRET_RULES } from './secrets';
import { TEAM_RULES } from './teams';
import { WEBHOOK_RULES } from './webhook';

/** Every rule, under the heading that docs/reference/rules.md gives it. */
export const RULE_GROUPS: Readonly<Record<string, readonly Rule[]>> = {
  "The operator's webhook": WEBHOOK_RULES,
  'What the operator builds': POD_RULES,
  "The operator's chart": CHART_RULES,
  'Operator releases': RELEASE_RULES,
  "The agent's config": AGENT_RULES,
  'Fields with no effect': NO_EFFECT_RULES,
  Access: ACCESS_RULES,
  'Host names': HOST_RULES,
  Collisions: COLLISION_RULES,
  'Too large or unreadable to apply': APPLY_LIMIT_RULES,
  'Included objects': INCLUDED_RULES,
  Secrets: SECRET_RULES,
  Data: DATA_RULES,
  'Argo CD': ARGOCD_RULES,
  'Teams and guardrails': TEAM_RULES,
};

export const RULES: readonly Rule[] = Object.values(RULE_GROUPS).flat();

/** All that a waiver or a guardrail can name. */
export const RULE_IDS: readonly string[] = [...RULES.map(({ id }) => id), ...Object.keys(INPUT_RULES)];
