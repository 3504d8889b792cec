import type { Rule } from '../../rule';

export const COLLISION_RULES: readonly Rule[] = [];
