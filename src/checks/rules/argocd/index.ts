import type { Rule } from '../../rule';
import { applicationTooLarge } from './application-too-large';
import { defaultProject } from './default-project';
import { destructiveAnnotation } from './destructive-annotation';
import { ignoredField } from './ignored-field';
import { invalidSyncWave } from './invalid-sync-wave';
import { policyAfterInstance } from './policy-after-instance';
import { textNotApplied } from './text-not-applied';
import { trackingClash } from './tracking-clash';
import { wrongRepositoryPath } from './wrong-repository-path';

export const ARGOCD_RULES: readonly Rule[] = [
  applicationTooLarge,
  ignoredField,
  destructiveAnnotation,
  invalidSyncWave,
  policyAfterInstance,
  defaultProject,
  trackingClash,
  wrongRepositoryPath,
  textNotApplied,
];
