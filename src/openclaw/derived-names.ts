import type { InstanceSpec } from '../../imports/openclaw';
import { orElse } from './chart/installation';

/** The claim that holds the agent's data, when it persists and does not scale. */
export function dataClaim(name: string, spec: InstanceSpec): string {
  return orElse(spec.storage?.persistence?.existingClaim, `${name}-data`);
}
