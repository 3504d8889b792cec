import { valueAt } from '../../../data/values';
import type { KubeObject } from '../../../kube/object';
import { placedName } from '../../../network/model';
import { complaintOf, someOf, type Diagnosis, type Symptom } from '../diagnosis';
import type { Examination } from '../examination';
import { covers } from '../snapshot';

const EFFECT = 'so no change to an instance takes effect';

function stopped(deployment: KubeObject): Symptom {
  const subject = placedName(deployment);
  if (valueAt(deployment, ['spec', 'replicas']) === 0) {
    return { subject, message: `The operator is scaled to 0, ${EFFECT}. Scale it up, or sync its Application.` };
  }
  const complaint = ['ReplicaFailure', 'Progressing'].map((type) => complaintOf(deployment, type)).find(Boolean);
  const says = complaint ? ` Its Deployment says ${complaint}.` : '';
  return { subject, message: `The operator has no available pod, ${EFFECT}.${says} Read its pods' events and logs.` };
}

function absent({ live: { deployments }, renderedOperator }: Examination): Symptom[] {
  if (deployments.gaps.length > 0) return [];
  if (covers(deployments) || renderedOperator) {
    const message = `No Deployment runs the operator, ${EFFECT}. Sync its Application, or install it.`;
    return [{ message, place: renderedOperator?.origin() }];
  }
  const read = someOf([...(deployments.only ?? [])]);
  const message = `No Deployment in ${read} runs the operator, and this credential may not look everywhere. If it runs elsewhere, set operator.namespace.`;
  return [{ severity: 'warning', message }];
}

export const operatorNotRunning: Diagnosis = {
  id: 'operator-not-running',
  severity: 'error',
  description:
    'No Deployment runs the operator, or it has no available pod. It is a warning if the operator may run where the credential cannot look.',
  examine(examination) {
    if (examination.operators.length === 0) return absent(examination);
    return examination.relevantOperators.filter((each) => !valueAt(each, ['status', 'availableReplicas'])).map(stopped);
  },
};
