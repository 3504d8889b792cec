import type { NetworkPolicyPort } from '../../../imports/k8s';
import type { LocatedObject } from '../../kube/validate';
import type { Policy } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, isWildcard, spansOf, withSources } from './write-hosts';

export const GKE_POLICY = { apiVersion: 'networking.gke.io/v1alpha1', kind: 'FQDNNetworkPolicy' } as const;

/** GKE has no ranges, into which a set joins neighbouring ports. */
function singlePorts(ports: PortSet): NetworkPolicyPort[] {
  return spansOf(ports).flatMap(({ protocol, port, endPort = port }) =>
    port && endPort
      ? Array.from({ length: endPort - port + 1 }, (_, step) => ({ protocol, port: port + step }))
      : { protocol },
  );
}

/** The hosts must have no `**.`, and the ports no SCTP. Undefined without hosts, since the kind needs a rule. */
export function writeGkePolicy(policy: Policy): LocatedObject | undefined {
  const rules = hostRulesOf(policy);
  if (rules.length === 0) return undefined;
  const egress = rules.map(({ hosts, ports }) => ({
    matches: hosts.map((host) => (isWildcard(host) ? { pattern: host } : { name: host })),
    ...(!ports.equals(PortSet.ALL) && { ports: singlePorts(ports) }),
  }));
  return withSources(
    { ...GKE_POLICY, metadata: policy.metadata, spec: { podSelector: policy.podSelector, egress } },
    rules,
    policy.origin,
  );
}
