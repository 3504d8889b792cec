import type { LabelSelector, NetworkPolicyPort } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import { within } from '../../data/findings/place';
import { unlessEmpty } from '../../data/values';
import { choice, portNumber } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import type { LocatedObject } from '../../kube/validate';
import type { Policy, PolicyRule } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, isWildcard, spansOf, withSources } from './back-end';
import { checkedHost, fieldsOf, listOf, TEXT, type Reader } from './reader';

interface FqdnSpec {
  readonly podSelector: LabelSelector;
  readonly egress: readonly {
    readonly matches: readonly { readonly name?: string; readonly pattern?: string }[];
    readonly ports?: readonly { readonly protocol?: string; readonly port?: number }[];
  }[];
}

const match: Schema = { ...fieldsOf({ name: TEXT, pattern: TEXT }), minProperties: 1, maxProperties: 1 };
const port = fieldsOf({ protocol: choice('', ['TCP', 'UDP', 'ALL']), port: portNumber('') });
const egress = listOf(fieldsOf({ matches: listOf(match, 1), ports: listOf(port) }, 'matches'), 1);

/** GKE's FQDNNetworkPolicy. It isolates egress, and unites with NetworkPolicy. */
export const FQDN_NETWORK_POLICY: Reader<{ readonly spec: FqdnSpec }> = {
  fields: { spec: fieldsOf({ podSelector: k8s.LabelSelector, egress }, 'podSelector', 'egress') },
  required: ['spec'],
  read({ spec }, context) {
    const rules = spec.egress.map(({ matches, ports }, index): PolicyRule => {
      const path = ['spec', 'egress', index];
      return {
        peers: matches.map(({ name, pattern = '' }, at) =>
          checkedHost(name ?? pattern, [...path, 'matches', at], context),
        ),
        ports:
          unlessEmpty(ports)?.flatMap(({ protocol = 'ALL', ...number }) =>
            (protocol === 'ALL' ? ['TCP', 'UDP'] : [protocol]).map((each) => ({ protocol: each, ...number })),
          ) ?? 'all',
        origin: within(context.origin, ...path),
      };
    });
    return [{ podSelector: spec.podSelector, egress: rules }];
  },
};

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
