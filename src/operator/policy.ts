import type { LabelSelector, NetworkPolicyPort } from '../../imports/k8s';
import type { InstanceSpec } from '../../imports/openclaw';
import { formatPath, within } from '../data/findings/place';
import type { Labels } from '../kube/object';
import { readRule } from '../network/kinds/network-policy';
import { cidrPeer, namespacePeer, tcp, udp, type Policy, type PolicyRule, type PolicyRules } from '../network/policy';
import type { ClusterInstance } from './instance';
import { applicationPorts, MANAGED_BY_OPERATOR, rolePort, selectorLabels } from './pods';
import { meshOf, type Features } from './versions';

export interface OperatorRule extends PolicyRule {
  /** What the rule is for, which decides whether it is mirrored or can be narrowed. */
  readonly purpose: 'allowlist' | 'dns' | 'https' | 'apiServer' | 'other';
}

/** All that an instance's policy depends on. An instance of the config has it too. */
export type PolicyInputs = Pick<ClusterInstance, 'name' | 'namespace' | 'spec' | 'origin'>;

const POLICY = 'spec.security.networkPolicy';
const METRICS = 'spec.networking.metricsIngress';

/** `source` is the dotted path of the field that decides the rule. */
function ruleFor(
  { origin }: PolicyInputs,
  source: string,
  peers: PolicyRule['peers'] | undefined,
  ports: PolicyRule['ports'],
  purpose: OperatorRule['purpose'] = 'other',
): OperatorRule {
  return { purpose, source, origin: () => origin(...source.split('.')), peers: peers ?? [], ports };
}

/** A list of no peers admits nobody, so it gives no rule. */
const hasPeers = ({ peers }: OperatorRule): boolean => peers.length > 0;

/** Who may reach the application ports. Before `metricsIngress`, the same peers got the metrics port too. */
export function applicationIngress(instance: PolicyInputs, features: Features): OperatorRule[] {
  const { namespace, spec } = instance;
  const policy = spec.security?.networkPolicy;
  const metrics = features.metricsIngress ? undefined : rolePort(spec, 'metrics');
  const ports = applicationPorts(spec).map(({ protocol, targetPort: port }): NetworkPolicyPort => ({ protocol, port }));
  if (metrics) ports.push(tcp(metrics.podPort));
  const admitsOwn = !features.allowSameNamespaceIngress || policy?.allowSameNamespaceIngress !== false;
  const namespaces = policy?.allowedIngressNamespaces?.map((name) => namespacePeer(name));
  const cidrs = policy?.allowedIngressCIDRs?.map(cidrPeer);
  return [
    ruleFor(instance, `${POLICY}.allowSameNamespaceIngress`, admitsOwn ? [namespacePeer(namespace)] : [], ports),
    ruleFor(instance, `${POLICY}.allowedIngressNamespaces`, namespaces, ports, 'allowlist'),
    ruleFor(instance, `${POLICY}.allowedIngressCIDRs`, cidrs, ports, 'allowlist'),
  ].filter(hasPeers);
}

/** Who may reach the metrics port, in the releases that have `metricsIngress`. */
export function metricsIngress(instance: PolicyInputs): OperatorRule[] {
  const metrics = rolePort(instance.spec, 'metrics');
  const settings = instance.spec.networking?.metricsIngress;
  const { from = 'SameNamespace', allowedNamespaces, allowedCIDRs, podSelector } = settings ?? {};
  if (!metrics || from === 'None') return [];
  const ports = [tcp(metrics.podPort)];
  if (from === 'SameNamespace')
    return [ruleFor(instance, `${METRICS}.from`, [namespacePeer(instance.namespace)], ports)];
  const namespaces = allowedNamespaces?.map((name) => namespacePeer(name, podSelector));
  return [
    ruleFor(instance, `${METRICS}.allowedNamespaces`, namespaces, ports),
    ruleFor(instance, `${METRICS}.allowedCIDRs`, allowedCIDRs?.map(cidrPeer), ports),
  ].filter(hasPeers);
}

const API_SERVER_FEATURES = ['selfConfigure', 'tailscale'] as const;

/** The fields whose feature makes the pod call the Kubernetes API. */
export const apiServerUsers = (spec: InstanceSpec): string[] =>
  API_SERVER_FEATURES.filter((key) => spec[key]?.enabled).map((key) => `spec.${key}.enabled`);

/** The only rules that have the shape of what the user wrote, so their origins lead inside it. */
export function additionalEgress({ spec, origin }: PolicyInputs): OperatorRule[] {
  return (spec.security?.networkPolicy?.additionalEgress ?? []).map((rule, index) => {
    const field = [...POLICY.split('.'), 'additionalEgress', index];
    return { ...readRule(rule, within(origin, ...field)), purpose: 'other', source: formatPath(field) };
  });
}

/** DNS to anywhere, whatever `allowDNS` says. */
export const dnsRule = (instance: PolicyInputs): OperatorRule =>
  ruleFor(instance, `${POLICY}.allowDNS`, 'anywhere', [udp(53), tcp(53)], 'dns');

export const allowsDns = (spec: InstanceSpec): boolean => spec.security?.networkPolicy?.allowDNS !== false;

export function egress(instance: PolicyInputs, features: Features): OperatorRule[] {
  const { name, spec, origin } = instance;
  const rules = allowsDns(spec) ? [dnsRule(instance)] : [];
  rules.push({
    purpose: 'https',
    source: 'every instance',
    origin: () => origin(),
    peers: 'anywhere',
    ports: [tcp(443)],
  });
  const users = apiServerUsers(spec);
  if (users[0])
    rules.push({ ...ruleFor(instance, users[0], 'anywhere', [tcp(6443)], 'apiServer'), source: users.join(', ') });
  const mesh = meshOf(spec);
  if (mesh && (!mesh.policyFeature || features[mesh.policyFeature]))
    rules.push(ruleFor(instance, `spec.${mesh.field}.enabled`, 'anywhere', mesh.ports));
  const browser = rolePort(spec, 'chromium');
  if (browser) {
    const ownPods = [{ podSelector: { matchLabels: selectorLabels(name) } }];
    rules.push(ruleFor(instance, 'spec.chromium.enabled', ownPods, [tcp(browser.podPort)]));
  }
  const cidrs = spec.security?.networkPolicy?.allowedEgressCIDRs?.map(cidrPeer);
  if (cidrs?.length) rules.push(ruleFor(instance, `${POLICY}.allowedEgressCIDRs`, cidrs, 'all', 'allowlist'));
  return rules.concat(additionalEgress(instance));
}

export function isPolicyEnabled(spec: InstanceSpec): boolean {
  return spec.security?.networkPolicy?.enabled !== false;
}

/** A policy on one instance's pods. */
export function instancePolicy(instance: PolicyInputs, name: string, rules: PolicyRules): Policy {
  const { namespace, origin } = instance;
  return {
    metadata: { name, namespace },
    podSelector: { matchLabels: selectorLabels(instance.name) },
    origin,
    ...rules,
  };
}

/** The policy that the operator itself creates in the cluster, if it creates one. */
export function operatorPolicy(instance: PolicyInputs, features: Features): Policy | undefined {
  if (!isPolicyEnabled(instance.spec)) return undefined;
  const ingress = [
    ...applicationIngress(instance, features),
    ...(features.metricsIngress ? metricsIngress(instance) : []),
  ];
  return instancePolicy(instance, instance.name, { ingress, egress: egress(instance, features) });
}

const JOB_TYPE_LABEL = 'openclaw.rocks/job-type';

/** Those that the pods of every scheduled backup have. */
export const BACKUP_JOB_LABELS: Labels = { ...MANAGED_BY_OPERATOR, [JOB_TYPE_LABEL]: 'periodic-backup' };

/** The pods of every backup and restore Job. They lack the labels by which an instance's policies select. */
export const BACKUP_JOB_SELECTOR: LabelSelector = {
  matchLabels: MANAGED_BY_OPERATOR,
  matchExpressions: [{ key: JOB_TYPE_LABEL, operator: 'Exists' }],
};
