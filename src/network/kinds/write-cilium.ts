import type { LabelSelector, NetworkPolicyPeer } from '../../../imports/k8s';
import { withoutEmpty, type Data } from '../../data/values';
import { NAMESPACE_NAME_LABEL } from '../../kube/names';
import type { LocatedObject } from '../../kube/validate';
import { compilePorts } from '../allowance';
import { selectorPeers, type Policy, type PolicyRule } from '../policy';
import { PortSet } from '../sets/port-set';
import { hostRulesOf, isWildcard, spansOf, withSources, type HostRule } from './write-hosts';

export const CILIUM_POLICY = { apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy' } as const;

const NAMESPACE_KEY = 'k8s:io.kubernetes.pod.namespace';
const MAX_PORTS_AN_ENTRY = 40;

const podKey = (key: string): string => `k8s:${key}`;
const namespaceKey = (key: string): string =>
  key === NAMESPACE_NAME_LABEL ? NAMESPACE_KEY : `k8s:io.cilium.k8s.namespace.labels.${key}`;

function renamed(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  rename: (key: string) => string,
): Required<LabelSelector> {
  return {
    matchLabels: Object.fromEntries(Object.entries(matchLabels).map(([key, value]) => [rename(key), value])),
    matchExpressions: matchExpressions.map((expression) => ({ ...expression, key: rename(expression.key) })),
  };
}

/** Cilium has one selector for a pod and its namespace, which stays in the policy's namespace unless it mentions another. */
function endpointSelector({ namespaceSelector, podSelector = {} }: NetworkPolicyPeer): LabelSelector {
  const [namespaces, pods] = [renamed(namespaceSelector ?? {}, namespaceKey), renamed(podSelector, podKey)];
  const isEveryNamespace = namespaceSelector && Object.keys(withoutEmpty(namespaces)).length === 0;
  return withoutEmpty({
    matchLabels: { ...namespaces.matchLabels, ...pods.matchLabels },
    matchExpressions: [
      ...(isEveryNamespace ? [{ key: NAMESPACE_KEY, operator: 'Exists' }] : namespaces.matchExpressions),
      ...pods.matchExpressions,
    ],
  });
}

/** One entry for each kind of peer: a rule that mixes two makes Cilium discard the whole object. */
function peersByKind(rule: PolicyRule): Data[] {
  if (rule.peers === 'anywhere') return [{ toEntities: ['all'] }];
  const plain = selectorPeers(rule);
  const toEndpoints = plain.filter(({ ipBlock }) => !ipBlock).map(endpointSelector);
  const toCIDRSet = plain.flatMap(({ ipBlock }) => (ipBlock ? withoutEmpty({ ...ipBlock }) : []));
  return Object.entries(withoutEmpty({ toEndpoints, toCIDRSet })).map(([kind, list]) => ({ [kind]: list }));
}

const matcher = (host: string): Data => (isWildcard(host) ? { matchPattern: host } : { matchName: host });

function toPorts(ports: PortSet, more?: Data): Data {
  if (ports.equals(PortSet.ALL)) return {};
  const all = spansOf(ports).map(({ port = 0, ...span }) => ({ port: String(port), ...span }));
  const entries: Data[] = [];
  while (all.length > 0) entries.push({ ports: all.splice(0, MAX_PORTS_AN_ENTRY), ...more });
  return { toPorts: entries };
}

type WrittenRule = Pick<PolicyRule, 'source' | 'origin'> & { readonly written: Data };

function lookupRules(rule: PolicyRule): WrittenRule[] {
  const { ports, lookups, source, origin } = rule;
  if (!lookups?.length) return [];
  const dns = toPorts(compilePorts(ports).ports, { rules: { dns: lookups.map(matcher) } });
  return peersByKind(rule).map((to) => ({ source, origin, written: { ...to, ...dns } }));
}

const hostRule = ({ hosts, ports, source, origin }: HostRule): WrittenRule => ({
  source,
  origin,
  written: { toFQDNs: hosts.map(matcher), ...toPorts(ports) },
});

/** Writes the hosts, and the rules with `lookups`, through which alone Cilium learns a name's addresses. Undefined if it has neither. */
export function writeCiliumPolicy(policy: Policy): LocatedObject | undefined {
  const rules = [...(policy.egress ?? []).flatMap(lookupRules), ...hostRulesOf(policy).map(hostRule)];
  if (rules.length === 0) return undefined;
  const spec = { endpointSelector: policy.podSelector, egress: rules.map(({ written }) => written) };
  return withSources({ ...CILIUM_POLICY, metadata: policy.metadata, spec }, rules, policy.origin);
}
