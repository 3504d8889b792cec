import type { InstanceSpec } from '../../imports/openclaw';
import type { ResolvedInstance } from '../config/model';
import { oncePer } from '../data/memoize';
import { podOf, withClusterDefaults, type InstancePod } from '../operator/pod/pod';
import { clusterDefaultsOf } from './cluster-defaults';
import type { CheckContext } from './context';

/** The spec as the operator will see it, with what the cluster defaults add. */
export function effectiveSpec({ spec }: ResolvedInstance, context: CheckContext): InstanceSpec {
  return withClusterDefaults(spec, clusterDefaultsOf(context)?.value);
}

const podsIn = oncePer((context: CheckContext) =>
  oncePer((instance: ResolvedInstance) => podOf(effectiveSpec(instance, context))),
);

/** The pod that the operator will build for an instance. */
export function instancePod(instance: ResolvedInstance, context: CheckContext): InstancePod {
  return podsIn(context)(instance);
}
