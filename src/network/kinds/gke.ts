import type { LabelSelector, NetworkPolicyPort } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import { within } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { unlessEmpty } from '../../data/values';
import { choice, portNumber } from '../../kube/schema/build';
import { domainOf } from '../../kube/schema/constraints';
import type { LocatedObject } from '../../kube/validate';
import type { Policy, PolicyRule } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, isWildcard, spansOf, withSources, type BackEnd } from './back-end';
import { checkedHost, fieldsOf, listOf, oneFieldOf, TEXT, type PolicyKind, type ReaderContext } from './reader';

interface FqdnSpec {
  readonly podSelector: LabelSelector;
  readonly egress: readonly {
    readonly matches: readonly { readonly name?: string; readonly pattern?: string }[];
    readonly ports?: readonly { readonly protocol?: string; readonly port?: number }[];
  }[];
}

const match = oneFieldOf({ name: TEXT, pattern: TEXT });
const port = fieldsOf({ protocol: choice('', ['TCP', 'UDP', 'ALL']), port: portNumber('') });
const egress = listOf(fieldsOf({ matches: listOf(match, 1), ports: listOf(port) }, 'matches'), 1);
const schema = fieldsOf(
  { spec: fieldsOf({ podSelector: k8s.LabelSelector, egress }, 'podSelector', 'egress') },
  'spec',
);

function read({ spec }: { readonly spec: FqdnSpec }, context: ReaderContext): Pick<Policy, 'podSelector' | 'egress'>[] {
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
}

const TYPE = { apiVersion: 'networking.gke.io/v1alpha1', kind: 'FQDNNetworkPolicy' };

/** It isolates egress, and adds to what NetworkPolicies allow. */
export const GKE_POLICY: PolicyKind = { ...TYPE, scope: 'namespace', reader: { schema, read } };

/** A set joins neighbouring ports into a range. GKE has no ranges, so they are taken apart again. */
function singlePorts(ports: PortSet): NetworkPolicyPort[] {
  return spansOf(ports).flatMap(({ protocol, port, endPort = port }) =>
    port && endPort
      ? Array.from({ length: endPort - port + 1 }, (_, step) => ({ protocol, port: port + step }))
      : { protocol },
  );
}

function write(policy: Policy): LocatedObject | undefined {
  const rules = hostRulesOf(policy);
  if (rules.length === 0) return undefined;
  const egress = rules.map(({ hosts, ports }) => ({
    matches: hosts.map((host) => (isWildcard(host) ? { pattern: host } : { name: host })),
    ...(!ports.equals(PortSet.ALL) && { ports: singlePorts(ports) }),
  }));
  const spec = { podSelector: policy.podSelector, egress };
  return withSources({ ...TYPE, metadata: policy.metadata, spec }, rules, policy.origin);
}

export const GKE_BACK_END: BackEnd = {
  kind: { ...TYPE, write },
  checkHost: (host) =>
    host.startsWith('**.')
      ? `is ${quote(host)}, and GKE has no wildcard for any depth. List each depth that is needed: *.${domainOf(host)}, *.*.${domainOf(host)}.`
      : undefined,
  checkPorts: (ports) =>
    !ports.equals(PortSet.ALL) && spansOf(ports).some(({ protocol, endPort }) => endPort ?? protocol === 'SCTP')
      ? 'has a range or SCTP, which GKE cannot open to a host. List single ports of TCP or UDP.'
      : undefined,
};
