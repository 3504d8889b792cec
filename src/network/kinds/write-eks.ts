import type { LocatedObject } from '../../kube/validate';
import type { Policy } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, spansOf, withSources } from './write-hosts';

export const EKS_POLICY = { apiVersion: 'networking.k8s.aws/v1alpha1', kind: 'ApplicationNetworkPolicy' } as const;

/** The hosts must have no `*.`, which EKS reads as any depth. Undefined without hosts. */
export function writeEksPolicy(policy: Policy): LocatedObject | undefined {
  const rules = hostRulesOf(policy);
  if (rules.length === 0) return undefined;
  const egress = rules.map(({ hosts, ports }) => ({
    to: [{ domainNames: hosts.map((host) => host.replace('**.', '*.')) }],
    ...(!ports.equals(PortSet.ALL) && { ports: spansOf(ports) }),
  }));
  // Its controller has no default for policyTypes.
  const spec = { podSelector: policy.podSelector, policyTypes: ['Egress'], egress };
  return withSources({ ...EKS_POLICY, metadata: policy.metadata, spec }, rules, policy.origin);
}
