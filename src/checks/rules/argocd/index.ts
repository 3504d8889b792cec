import type { Rule } from '../../rule';

export const ARGOCD_RULES: readonly Rule[] = [];
