import type { Chart } from 'cdk8s';
import type { ClusterConfig } from '../../imports/config';
import { policyName } from '../build/policies/base';
import { backEndOf } from '../build/policies/hosts/back-ends';
import { canEnforceHosts, httpsListsHosts, listsHosts, usesProxy } from '../build/policies/hosts/host-lists';
import { clusterLookups, limitsLookups, withLookups } from '../build/policies/hosts/lookups';
import {
  httpsOrigin,
  proxyMetadata,
  proxyPodPolicy,
  proxyPolicyName,
  squidConfigFor,
} from '../build/policies/hosts/proxy';
import { allowlistOf, basePolicy, supplementalPolicy } from '../build/policies/objects';
import type { PolicyScope } from '../build/policies/peers';
import type { PlacedPolicy, ResolvedInstance } from '../config/model';
import type { KubeObject } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import { withSources } from '../network/kinds/back-end';
import { writeNetworkPolicy } from '../network/kinds/network-policy';
import { SQUID } from '../network/kinds/squid';
import type { Policy } from '../network/policy';
import type { Blueprint } from './manifest';
import { plusObjects } from './plus-objects';
import { NETWORK_POLICY, policyBlueprint } from './policy-blueprint';
import { addProxyDeployment, addProxyService } from './proxy-workload';

// The objects that enforce host names. They only add access, so each is pruned when it leaves Git.

const PROXY_KINDS = {
  configMap: { apiVersion: 'v1', kind: 'ConfigMap' },
  deployment: { apiVersion: 'apps/v1', kind: 'Deployment' },
  service: { apiVersion: 'v1', kind: 'Service' },
};

/** The kinds that a cluster's back end renders, beside NetworkPolicy. */
export function hostKindsOf(cluster: ClusterConfig): Pick<KubeObject, 'apiVersion' | 'kind'>[] {
  const backEnd = backEndOf(cluster);
  if (!backEnd) return [];
  return backEnd.kind ? [backEnd.kind] : Object.values(PROXY_KINDS);
}

/** `POLICY.hosts`, beside the NetworkPolicy of that name. EKS must not have two kinds under one name. */
function hostsBlueprint(
  instance: ResolvedInstance,
  suffix: string,
  policyIn: (scope: PolicyScope) => Policy,
): Blueprint | undefined {
  const kind = backEndOf(instance.cluster)?.kind;
  if (!kind || !canEnforceHosts(instance)) return undefined;
  const name = policyName(instance.name, `${suffix}.hosts`);
  return policyBlueprint(instance, 'hosts', { ...kind, name }, (scope) =>
    kind.write({ ...policyIn(scope), metadata: { name, namespace: instance.namespace } }),
  );
}

export function baseHostsBlueprint(instance: ResolvedInstance): Blueprint | undefined {
  if (!httpsListsHosts(instance) && !limitsLookups(instance)) return undefined;
  return hostsBlueprint(instance, 'base', (scope) => withLookups(basePolicy(scope), scope, clusterLookups(instance)));
}

export function supplementalHostsBlueprint(instance: ResolvedInstance, config: PlacedPolicy): Blueprint | undefined {
  if (!listsHosts(config.value)) return undefined;
  return hostsBlueprint(instance, config.value.name, (scope) => withLookups(supplementalPolicy(config, scope), scope));
}

function proxyConfigMap(scope: PolicyScope): LocatedObject {
  const { instance } = scope;
  const rules = allowlistOf(scope);
  const data = { [SQUID.file]: squidConfigFor(instance, rules) };
  return withSources(
    { ...PROXY_KINDS.configMap, metadata: proxyMetadata(instance), data },
    rules,
    httpsOrigin(instance),
  );
}

function madeWithPlus(instance: ResolvedInstance, build: (chart: Chart) => void): LocatedObject | undefined {
  const [object] = plusObjects(build);
  return object && { object, origin: httpsOrigin(instance) };
}

/** The objects of an instance's proxy, by construct id. */
export function proxyBlueprints(instance: ResolvedInstance): Record<string, Blueprint> {
  const { proxy } = instance.cluster;
  if (!proxy || !usesProxy(instance)) return {};
  const { name } = proxyMetadata(instance);
  return {
    ProxyPolicy: policyBlueprint(instance, 'proxy', { ...NETWORK_POLICY, name: proxyPolicyName(instance) }, (scope) =>
      writeNetworkPolicy(proxyPodPolicy(scope, allowlistOf(scope))),
    ),
    ProxyConfig: policyBlueprint(instance, 'proxy', { ...PROXY_KINDS.configMap, name }, proxyConfigMap),
    ProxyDeployment: policyBlueprint(instance, 'proxy', { ...PROXY_KINDS.deployment, name }, (scope) =>
      madeWithPlus(instance, (chart) =>
        addProxyDeployment(chart, instance, proxy, squidConfigFor(instance, allowlistOf(scope))),
      ),
    ),
    ProxyService: policyBlueprint(instance, 'proxy', { ...PROXY_KINDS.service, name }, () =>
      madeWithPlus(instance, (chart) => addProxyService(chart, instance)),
    ),
  };
}
