import type { Rule } from '../../rule';

export const WEBHOOK_RULES: readonly Rule[] = [];
