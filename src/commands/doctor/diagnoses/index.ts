import { toFindings, type Finding } from '../../../data/findings/finding';
import type { Diagnosis } from '../diagnosis';
import { Examination, type Committed } from '../examination';
import type { Snapshot } from '../snapshot';
import { clusterDefaultsDiffer } from './cluster-defaults-differ';
import { crdLacksField } from './crd-lacks-field';
import { crdMissing } from './crd-missing';
import { instanceEdited } from './instance-edited';
import { instanceLeftGit } from './instance-left-git';
import { instanceMissing } from './instance-missing';
import { instanceNotReconciled } from './instance-not-reconciled';
import { namespaceNotWatched } from './namespace-not-watched';
import { notChecked } from './not-checked';
import { operatorNotRunning } from './operator-not-running';
import { operatorPolicyStale } from './operator-policy-stale';
import { operatorVersionDiffers } from './operator-version-differs';
import { policyEdited } from './policy-edited';
import { policyMissing } from './policy-missing';
import { policyNotEvaluated } from './policy-not-evaluated';
import { policyWidensAccess } from './policy-widens-access';
import { proxyDiffers } from './proxy-differs';
import { proxyNotRunning } from './proxy-not-running';

/** Causes come before their effects, so the first finding is the one to fix first. */
export const DIAGNOSES: readonly Diagnosis[] = [
  notChecked,
  crdMissing,
  crdLacksField,
  operatorNotRunning,
  operatorVersionDiffers,
  namespaceNotWatched,
  instanceMissing,
  instanceEdited,
  instanceNotReconciled,
  clusterDefaultsDiffer,
  policyMissing,
  policyEdited,
  operatorPolicyStale,
  policyWidensAccess,
  policyNotEvaluated,
  proxyDiffers,
  proxyNotRunning,
  instanceLeftGit,
];

export function diagnose(committed: Committed, live: Snapshot): Finding[] {
  const examination = new Examination(committed, live);
  return DIAGNOSES.flatMap(({ id, severity, examine }) =>
    toFindings(examine(examination).map((symptom) => ({ rule: id, severity, ...symptom }))),
  );
}
