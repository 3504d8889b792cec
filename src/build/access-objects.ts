import type { ClusterConfig } from '../../imports/config';
import type { PlacedPolicy, ResolvedInstance, Role } from '../config/model';
import { inputFinding } from '../data/findings/finding';
import { oncePer } from '../data/memoize';
import { SYNC_WAVE, WAVES, withSyncSettings } from '../kube/argocd';
import { instanceFile } from '../kube/layout';
import { POLICY_API_VERSION, type KubeObject } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import { CILIUM_POLICY } from '../network/kinds/cilium';
import { backEndOf, writeHostPolicy } from '../network/kinds/foreign';
import { withSources } from '../network/kinds/kind';
import { writeNetworkPolicy } from '../network/kinds/network-policy';
import { pluginOf } from '../network/platforms';
import type { Policy } from '../network/policy';
import { SQUID } from '../network/proxy';
import { isPolicyEnabled } from '../operator/policy';
import { outlastsItsPods } from '../operator/volumes';
import type { BuiltObject, ObjectAddress, ObjectHeader } from './object';
import {
  allowlistOf,
  basePolicy,
  hasMetricsPolicy,
  metricsPolicy,
  policyName,
  supplementalPolicy,
} from './policies/base';
import { canEnforceHosts, httpsListsHosts, listsHosts, usesProxy } from './policies/hosts/host-lists';
import { clusterLookups, limitsLookups, withLookups } from './policies/hosts/lookups';
import { httpsOrigin, proxyMetadata, proxyPodPolicy, proxyPolicyName, squidConfigFor } from './policies/hosts/proxy';
import type { PolicyScope } from './policies/peers';
import { ownSupplementals } from './policies/supplemental';
import { proxyDeployment, proxyService } from './proxy-workload';

// The objects that decide an instance's access: its policies, and what enforces its host names.

/** An object that an instance has, as far as its own config tells. Its content may depend on other instances. */
export interface AccessObject extends ObjectAddress {
  readonly header: ObjectHeader;
  readonly role: Role;
  /** Undefined if there turns out to be nothing to write, as when `needed` comes to no host. */
  readonly content: (scope: PolicyScope) => LocatedObject | undefined;
}

type ObjectType = Pick<KubeObject, 'apiVersion' | 'kind'>;

export const NETWORK_POLICY = { apiVersion: POLICY_API_VERSION, kind: 'NetworkPolicy' };

const PROXY_KINDS = {
  configMap: { apiVersion: 'v1', kind: 'ConfigMap' },
  deployment: { apiVersion: 'apps/v1', kind: 'Deployment' },
  service: { apiVersion: 'v1', kind: 'Service' },
};

/** The kinds that are rendered for a cluster's back end and plugin, beside NetworkPolicy. */
export function hostKindsOf(cluster: ClusterConfig): ObjectType[] {
  const backEnd = backEndOf(cluster);
  const ofBackEnd = backEnd?.kind ? [backEnd.kind] : Object.values(backEnd ? PROXY_KINDS : {});
  return pluginOf(cluster)?.entities ? [...ofBackEnd, CILIUM_POLICY] : ofBackEnd;
}

const headerOf = ({ apiVersion, kind }: ObjectType, name: string, { namespace }: ResolvedInstance): ObjectHeader => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
});

type PolicyIn = (scope: PolicyScope) => Policy;

function networkPolicy(
  instance: ResolvedInstance,
  id: string,
  role: Role,
  name: string,
  policyIn: PolicyIn,
): AccessObject {
  const header = headerOf(NETWORK_POLICY, name, instance);
  return { owner: instance.id, id, role, header, content: (scope) => writeNetworkPolicy(policyIn(scope)) };
}

/** `POLICY.hosts`, beside the NetworkPolicy `POLICY`. EKS must not have two kinds under one name. */
function hostPolicies(
  instance: ResolvedInstance,
  beside: ObjectAddress,
  policy: string,
  policyIn: PolicyIn,
): AccessObject[] {
  const kind = backEndOf(instance.cluster)?.kind;
  if (!kind || !canEnforceHosts(instance)) return [];
  const header = headerOf(kind, policyName(instance.name, `${policy}.hosts`), instance);
  const content: AccessObject['content'] = (scope) =>
    writeHostPolicy(kind, { ...policyIn(scope), metadata: header.metadata });
  return [{ owner: beside.owner, id: `${beside.id}Hosts`, role: 'hosts', header, content }];
}

/** The policy that isolates the instance. */
export const baseObject = (instance: ResolvedInstance): AccessObject =>
  networkPolicy(instance, 'Base', 'base', policyName(instance.name, 'base'), basePolicy);

function baseObjects(instance: ResolvedInstance): AccessObject[] {
  if (!isPolicyEnabled(instance.spec)) return [];
  const base = baseObject(instance);
  if (!httpsListsHosts(instance) && !limitsLookups(instance)) return [base];
  const withHosts: PolicyIn = (scope) => withLookups(basePolicy(scope), scope, clusterLookups(instance));
  return [base, ...hostPolicies(instance, base, 'base', withHosts)];
}

export function supplementalObjects(
  instance: ResolvedInstance,
  config: PlacedPolicy,
  address: ObjectAddress,
): AccessObject[] {
  const { name } = config.value;
  const policyIn: PolicyIn = (scope) => supplementalPolicy(config, scope);
  const withHosts: PolicyIn = (scope) => withLookups(policyIn(scope), scope);
  return [
    { ...networkPolicy(instance, address.id, 'supplemental', policyName(instance.name, name), policyIn), ...address },
    ...(listsHosts(config.value) ? hostPolicies(instance, address, name, withHosts) : []),
  ];
}

function proxyObjects(instance: ResolvedInstance): AccessObject[] {
  const { proxy } = instance.cluster;
  if (!proxy || !usesProxy(instance)) return [];
  const metadata = proxyMetadata(instance);
  const origin = httpsOrigin(instance);
  const part = (id: string, type: ObjectType, content: AccessObject['content']): AccessObject => ({
    owner: instance.id,
    id,
    role: 'proxy',
    header: headerOf(type, metadata.name, instance),
    content,
  });
  return [
    networkPolicy(instance, 'ProxyPolicy', 'proxy', proxyPolicyName(instance), (scope) =>
      proxyPodPolicy(scope, allowlistOf(scope)),
    ),
    part('ProxyConfig', PROXY_KINDS.configMap, (scope) => {
      const rules = allowlistOf(scope);
      const data = { [SQUID.file]: squidConfigFor(instance, rules) };
      return withSources({ ...PROXY_KINDS.configMap, metadata, data }, rules, origin);
    }),
    part('ProxyDeployment', PROXY_KINDS.deployment, (scope) => ({
      object: proxyDeployment(instance, proxy, squidConfigFor(instance, allowlistOf(scope))),
      origin,
    })),
    part('ProxyService', PROXY_KINDS.service, () => ({ object: proxyService(instance), origin })),
  ];
}

/** All but the objects of the policies that constructs add. */
export function ownAccessObjects(instance: ResolvedInstance): AccessObject[] {
  const metrics = policyName(instance.name, 'metrics');
  return [
    ...baseObjects(instance),
    ...(hasMetricsPolicy(instance) ? [networkPolicy(instance, 'Metrics', 'metrics', metrics, metricsPolicy)] : []),
    ...ownSupplementals(instance).flatMap((config) =>
      supplementalObjects(instance, config, { owner: instance.id, id: `Supplemental${String(config.path.at(-1))}` }),
    ),
    ...proxyObjects(instance),
  ];
}

function addedAccessObjects({ instance, report }: PolicyScope): AccessObject[] {
  return (instance.addedPolicies ?? []).flatMap((config) => {
    if (!config.isConnection || isPolicyEnabled(instance.spec))
      return supplementalObjects(instance, config, { owner: config.owner, id: 'Resource' });
    const message = `The instance has no base policy, so connections makes no policy for it: one would isolate it. If other policies isolate it, open this in a SupplementalPolicy.`;
    report({ ...inputFinding('invalid-value', message, config.origin()), severity: 'warning' });
    return [];
  });
}

/** Before the instance, even one that a user has moved to an earlier wave. */
function policyWave({ annotations }: ResolvedInstance): number {
  const instanceWave = Number(annotations?.[SYNC_WAVE]);
  return Number.isInteger(instanceWave) ? Math.min(WAVES.policy, instanceWave - 1) : WAVES.policy;
}

/** Only the base policy outlives Git, as the instance does. The others only add access, so each is pruned. */
export function buildAccessObject({ owner, id, role, content }: AccessObject, scope: PolicyScope): BuiltObject[] {
  const { instance } = scope;
  // What enforces hosts is built from the rules of a NetworkPolicy, whose mistakes have been reported.
  const built = content(role === 'hosts' || role === 'proxy' ? { ...scope, report: () => undefined } : scope);
  if (!built) return [];
  const keep = role === 'base' && !(instance.prune && outlastsItsPods(instance));
  const object = withSyncSettings(built.object, { wave: policyWave(instance), keep });
  return [{ object, origin: built.origin, role, owner, id, instance, file: fileOf(instance) }];
}

export const fileOf = oncePer<ResolvedInstance, string>(instanceFile);

export function buildAccessObjects(scope: PolicyScope): BuiltObject[] {
  return [...ownAccessObjects(scope.instance), ...addedAccessObjects(scope)].flatMap((each) =>
    buildAccessObject(each, scope),
  );
}
