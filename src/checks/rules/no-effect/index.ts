import type { Rule } from '../../rule';

export const NO_EFFECT_RULES: readonly Rule[] = [];
