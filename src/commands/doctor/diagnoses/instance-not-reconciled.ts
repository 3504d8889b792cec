import { textAt, valueAt } from '../../../data/values';
import type { KubeObject } from '../../../kube/object';
import { complaintOf, type Diagnosis } from '../diagnosis';

function causeOf(instance: KubeObject): string | undefined {
  const observed = Number(valueAt(instance, ['status', 'observedGeneration']) ?? 0);
  const generation = Number(instance.metadata.generation);
  if (observed === 0) return 'The operator has never finished a pass over this instance (it has no observedGeneration)';
  if (observed < generation) {
    return `observedGeneration is ${observed} and generation is ${generation}, so the operator has not applied the latest spec`;
  }
  return textAt(instance, ['status', 'phase']) === 'Failed' ? "The operator's last pass failed" : undefined;
}

function fixFor(instance: KubeObject): string {
  const complaint = complaintOf(instance, 'Ready');
  if (complaint) return `Its Ready condition says ${complaint}. Fix that: a pass ends at its first failure.`;
  return textAt(instance, ['status', 'autoUpdate', 'updatePhase'])
    ? 'An auto-update is under way, which ends each pass early. Wait for it to finish.'
    : "If this lasts, read the operator's log.";
}

export const instanceNotReconciled: Diagnosis = {
  id: 'instance-not-reconciled',
  severity: 'error',
  description:
    "An instance's `observedGeneration` lags, or its phase is `Failed`. Right after a sync, that is so until the operator's next pass.",
  examine: ({ instances }) =>
    instances.flatMap(({ id, live }) => {
      const cause = live && causeOf(live);
      return cause ? { subject: id, message: `${cause}. ${fixFor(live)}` } : [];
    }),
};
