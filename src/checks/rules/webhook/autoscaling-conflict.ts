import { schemaAt } from '../../../kube/schema/schema';
import { instanceSpec } from '../../../operator/schema/instance-spec';
import { instanceRule } from '../../rule';

const DEFAULT_MAX = Number(schemaAt(instanceSpec, ['availability', 'autoScaling', 'maxReplicas'])?.default);

export const autoscalingConflict = instanceRule({
  id: 'autoscaling-conflict',
  severity: 'error',
  description: 'Autoscaling is on for a `suspended` instance, or its `minReplicas` is above its `maxReplicas`.',
  check({ spec: { availability, suspended } }, flag) {
    if (!availability?.autoScaling?.enabled) return;
    const { minReplicas = 1, maxReplicas = DEFAULT_MAX } = availability.autoScaling;
    if (suspended) {
      flag(
        ['spec', 'suspended'],
        'spec.suspended and spec.availability.autoScaling.enabled both decide the number of replicas. Turn one of them off.',
      );
    }
    if (minReplicas > maxReplicas) {
      flag(
        ['spec', 'availability', 'autoScaling', 'minReplicas'],
        `spec.availability.autoScaling.minReplicas is ${minReplicas} and maxReplicas is ${maxReplicas}, so the cluster would refuse the autoscaler. Raise maxReplicas.`,
      );
    }
  },
});
