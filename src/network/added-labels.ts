import { valueAt } from '../data/values';
import type { KubeObject, Labels } from '../kube/object';

// The labels that a workload's pods have besides those of its template.

/** No pod carries it, but Cilium selects by it as though each did. */
export const SERVICE_ACCOUNT_LABEL = 'io.cilium.k8s.policy.serviceaccount';

const JOB_NAME_LABELS = ['job-name', 'batch.kubernetes.io/job-name'];
const POD_NAME_LABEL = 'statefulset.kubernetes.io/pod-name';
const POD_INDEX_LABEL = 'apps.kubernetes.io/pod-index';
const REVISION_LABEL = 'controller-revision-hash';

/** A StatefulSet gives each of its pods these, with values that differ from one pod or rollout to the next. */
export const REPLICA_LABELS = [POD_NAME_LABEL, POD_INDEX_LABEL, REVISION_LABEL];

/** Those whose values are known. The first pod of a StatefulSet stands for all. */
export function addedLabels(
  { kind, metadata: { name } }: Pick<KubeObject, 'kind' | 'metadata'>,
  serviceAccount = 'default',
): Labels {
  return {
    [SERVICE_ACCOUNT_LABEL]: serviceAccount,
    ...(kind === 'Job' && Object.fromEntries(JOB_NAME_LABELS.map((key) => [key, name]))),
    ...(kind === 'DeploymentConfig' && { deploymentconfig: name }),
    ...(kind === 'StatefulSet' && {
      [POD_NAME_LABEL]: `${name}-0`,
      [POD_INDEX_LABEL]: '0',
    }),
  };
}

const OF_A_JOB = ['controller-uid', 'job-completion-index'].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);

const VARYING_LABELS: Readonly<Record<string, readonly string[]>> = {
  Deployment: ['pod-template-hash'],
  DeploymentConfig: ['deployment'],
  DaemonSet: [REVISION_LABEL, 'pod-template-generation'],
  StatefulSet: [REVISION_LABEL],
  Job: OF_A_JOB,
  CronJob: [...OF_A_JOB, ...JOB_NAME_LABELS],
};

export function varyingLabelsOf(object: KubeObject): readonly string[] {
  const hasOrdinals = object.kind === 'StatefulSet' && (valueAt(object, ['spec', 'replicas']) ?? 1) !== 1;
  return [...(VARYING_LABELS[object.kind] ?? []), ...(hasOrdinals ? [POD_NAME_LABEL, POD_INDEX_LABEL] : [])];
}
