import type { LabelSelector, NetworkPolicyPort } from '../../imports/k8s';
import type { InstanceSpec } from '../../imports/openclaw';
import { formatPath, within, type Path } from '../data/findings/place';
import { readRule } from '../network/kinds/network-policy';
import { cidrPeer, namespacePeer, tcp, udp, type Policy, type PolicyRule, type PolicyRules } from '../network/policy';
import type { ClusterInstance } from './instance';
import { applicationPorts, MANAGED_BY_OPERATOR, rolePort, selectorLabels } from './pods';
import { meshOf, type Features } from './versions';

/** What a rule of the operator's policy is for, which decides whether it is mirrored or can be narrowed. */
export type Purpose = 'allowlist' | 'dns' | 'https' | 'apiServer' | 'other';

export interface OperatorRule extends PolicyRule {
  readonly purpose: Purpose;
}

/** All that an instance's policy depends on. An instance of the config has it too. */
type PolicyInputs = Pick<ClusterInstance, 'name' | 'namespace' | 'spec' | 'origin'>;

/** A field that decides a rule: its path, and its name for a reviewer. */
interface Setting {
  readonly path: Path;
  readonly source: string;
}

const setting = (...path: Path): Setting => ({ path, source: formatPath(path) });
const switchOf = (feature: string): Setting => setting('spec', feature, 'enabled');

const POLICY = ['spec', 'security', 'networkPolicy'];
const METRICS = ['spec', 'networking', 'metricsIngress'];

const SAME_NAMESPACE = setting(...POLICY, 'allowSameNamespaceIngress');
const INGRESS_NAMESPACES = setting(...POLICY, 'allowedIngressNamespaces');
const INGRESS_CIDRS = setting(...POLICY, 'allowedIngressCIDRs');
const EGRESS_CIDRS = setting(...POLICY, 'allowedEgressCIDRs');
const ALLOW_DNS = setting(...POLICY, 'allowDNS');
const METRICS_FROM = setting(...METRICS, 'from');
const METRICS_NAMESPACES = setting(...METRICS, 'allowedNamespaces');
const METRICS_CIDRS = setting(...METRICS, 'allowedCIDRs');
const EVERY_INSTANCE: Setting = { path: [], source: 'every instance' };

function ruleFor(
  { origin }: PolicyInputs,
  { path, source }: Setting,
  peers: PolicyRule['peers'] | undefined,
  ports: PolicyRule['ports'],
  purpose: Purpose = 'other',
): OperatorRule {
  return { purpose, source, origin: () => origin(...path), peers: peers ?? [], ports };
}

/** A list of no peers admits nobody, so it gives no rule. */
const hasPeers = ({ peers }: OperatorRule): boolean => peers.length > 0;

/** Who may reach the application ports. Before `metricsIngress`, the same peers got the metrics port too. */
export function applicationIngress(instance: PolicyInputs, features: Features): OperatorRule[] {
  const { namespace, spec } = instance;
  const policy = spec.security?.networkPolicy;
  const metrics = features.metricsIngress ? undefined : rolePort(spec, 'metrics');
  const ports: NetworkPolicyPort[] = applicationPorts(spec).map(({ protocol, targetPort }) => ({
    protocol,
    port: targetPort,
  }));
  if (metrics) ports.push(tcp(metrics.podPort));
  const admitsOwn = !features.allowSameNamespaceIngress || policy?.allowSameNamespaceIngress !== false;
  const namespaces = policy?.allowedIngressNamespaces?.map((name) => namespacePeer(name));
  const cidrs = policy?.allowedIngressCIDRs?.map(cidrPeer);
  return [
    ruleFor(instance, SAME_NAMESPACE, admitsOwn ? [namespacePeer(namespace)] : [], ports),
    ruleFor(instance, INGRESS_NAMESPACES, namespaces, ports, 'allowlist'),
    ruleFor(instance, INGRESS_CIDRS, cidrs, ports, 'allowlist'),
  ].filter(hasPeers);
}

/** Who may reach the metrics port, in the releases that have `metricsIngress`. */
export function metricsIngress(instance: PolicyInputs): OperatorRule[] {
  const metrics = rolePort(instance.spec, 'metrics');
  const settings = instance.spec.networking?.metricsIngress;
  const { from = 'SameNamespace', allowedNamespaces, allowedCIDRs, podSelector } = settings ?? {};
  if (!metrics || from === 'None') return [];
  const ports = [tcp(metrics.podPort)];
  if (from === 'SameNamespace') return [ruleFor(instance, METRICS_FROM, [namespacePeer(instance.namespace)], ports)];
  const namespaces = allowedNamespaces?.map((name) => namespacePeer(name, podSelector));
  return [
    ruleFor(instance, METRICS_NAMESPACES, namespaces, ports),
    ruleFor(instance, METRICS_CIDRS, allowedCIDRs?.map(cidrPeer), ports),
  ].filter(hasPeers);
}

const API_SERVER_FEATURES = ['selfConfigure', 'tailscale'] as const;

const apiServerSwitches = (spec: InstanceSpec): Setting[] =>
  API_SERVER_FEATURES.filter((key) => spec[key]?.enabled).map(switchOf);

/** The fields whose feature makes the pod call the Kubernetes API. */
export const apiServerUsers = (spec: InstanceSpec): string[] => apiServerSwitches(spec).map(({ source }) => source);

const DNS_PORTS = [udp(53), tcp(53)];
const HTTPS_PORTS = [tcp(443)];

/** The only rules that have the shape of what the user wrote, so their origins lead inside it. */
export function additionalEgress({ spec, origin }: PolicyInputs): OperatorRule[] {
  return (spec.security?.networkPolicy?.additionalEgress ?? []).map((rule, index) => {
    const field = [...POLICY, 'additionalEgress', index];
    return { ...readRule(rule, within(origin, ...field)), purpose: 'other', source: formatPath(field) };
  });
}

/** DNS to anywhere, whatever `allowDNS` says. */
export const dnsRule = (instance: PolicyInputs): OperatorRule =>
  ruleFor(instance, ALLOW_DNS, 'anywhere', DNS_PORTS, 'dns');

export const allowsDns = (spec: InstanceSpec): boolean => spec.security?.networkPolicy?.allowDNS !== false;

export function egress(instance: PolicyInputs, features: Features): OperatorRule[] {
  const { name, spec } = instance;
  const rules = allowsDns(spec) ? [dnsRule(instance)] : [];
  rules.push(ruleFor(instance, EVERY_INSTANCE, 'anywhere', HTTPS_PORTS, 'https'));
  const [apiSwitch] = apiServerSwitches(spec);
  if (apiSwitch) {
    const users = { path: apiSwitch.path, source: apiServerUsers(spec).join(', ') };
    rules.push(ruleFor(instance, users, 'anywhere', [tcp(6443)], 'apiServer'));
  }
  const mesh = meshOf(spec);
  if (mesh && (!mesh.policyFeature || features[mesh.policyFeature]))
    rules.push(ruleFor(instance, switchOf(mesh.field), 'anywhere', mesh.ports));
  const browser = rolePort(spec, 'chromium');
  if (browser) {
    const ownPods = [{ podSelector: { matchLabels: selectorLabels(name) } }];
    rules.push(ruleFor(instance, switchOf('chromium'), ownPods, [tcp(browser.podPort)]));
  }
  const cidrs = spec.security?.networkPolicy?.allowedEgressCIDRs;
  if (cidrs?.length) rules.push(ruleFor(instance, EGRESS_CIDRS, cidrs.map(cidrPeer), 'all', 'allowlist'));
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

/** The pods of every backup and restore Job. They lack the labels by which an instance's policies select. */
export const BACKUP_JOB_SELECTOR: LabelSelector = {
  matchLabels: MANAGED_BY_OPERATOR,
  matchExpressions: [{ key: 'openclaw.rocks/job-type', operator: 'Exists' }],
};
