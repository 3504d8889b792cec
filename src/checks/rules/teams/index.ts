import type { Rule } from '../../rule';
import { crdRule } from './crd-rule';
import { brokenGuardrail } from './guardrail';
import { outsideTeam } from './outside-team';
import { staleException } from './stale-exception';
import { teamOverlap } from './team-overlap';

/** They come after all others, since an exception is in use if an earlier rule found something that it excepts. */
export const TEAM_RULES: readonly Rule[] = [teamOverlap, outsideTeam, crdRule, brokenGuardrail, staleException];
