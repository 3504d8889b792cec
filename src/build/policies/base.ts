import type { InstanceSpec } from '../../../imports/openclaw';
import type { ResolvedInstance } from '../../config/model';
import { without } from '../../data/values';
import { POLICY_FIELDS } from '../../operator/schema/later-fields';
import { usesProxy } from './hosts/host-lists';
import { proxiedEnv } from './hosts/proxy';

/** Instance names hold no dots, so the operator never takes one of these for its own and overwrites it. */
export const policyName = (instance: string, suffix: string): string => `${instance}.${suffix}`;

/** The spec that goes to the cluster: in static mode, with the operator's policy off and less what was rendered. */
export function deployedSpec(instance: ResolvedInstance): InstanceSpec {
  const { policy, spec } = instance;
  if (policy === 'operator') return spec;
  return {
    ...without(spec, POLICY_FIELDS.metricsIngress.path),
    ...(usesProxy(instance) && { env: proxiedEnv(instance) }),
    security: { ...spec.security, networkPolicy: { enabled: false } },
  };
}
