import type { ClusterConfig } from '../../imports/config';
import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import type { RenderedObject, ResolvedEnvironment, ResolvedOperator } from '../config/model';
import type { Located } from '../data/findings/place';
import { withoutEmptyLists } from '../data/values';
import { WAVES, withSyncSettings } from '../kube/argocd';
import { objectFile, operatorFile } from '../kube/layout';
import type { KubeObject, NetworkPolicy } from '../kube/object';
import { writeNetworkPolicy } from '../network/kinds/network-policy';
import { tcp } from '../network/policy';
import { operatorRbac } from '../operator/chart/rbac';
import {
  metricsPort,
  metricsService,
  operatorDeployment,
  operatorSelector,
  serviceMonitor,
  valueBehind,
  workloadMetadata,
  type ChartPart,
} from '../operator/chart/templates';
import { builtInCrds } from '../operator/crds';
import { API_VERSION, CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../operator/kinds';
import { isBuiltInNamespace, namespaceObject } from './namespaces';
import { constructIdOf, type BuiltObject, type ObjectHeader } from './object';
import { clusterPeers } from './policies/cluster';

type OperatorObject = Omit<RenderedObject, 'role'>;

function crds({ version, suppliedCrds, values, origin }: ResolvedOperator): OperatorObject[] {
  const isSupplied = (crd: KubeObject): boolean =>
    suppliedCrds.some(({ metadata }) => metadata.name === crd.metadata.name);
  return [...suppliedCrds, ...builtInCrds(version).filter((builtIn) => !isSupplied(builtIn))].map((crd) => ({
    object: withSyncSettings(crd, { wave: WAVES.setup, keep: values.crds.keep }),
    file: objectFile(crd),
    origin: () => origin(),
  }));
}

/** Open to anywhere until the scraper is known, so that a takeover from Helm cuts off none. Probes need no rule. */
function operatorPodPolicy(operator: ResolvedOperator, cluster: ClusterConfig): NetworkPolicy {
  const port = metricsPort(operator);
  const scrapers = clusterPeers(cluster, 'prometheus');
  const source = scrapers ? 'cluster.prometheus' : 'operator.values.metrics.enabled';
  const { origin } = operator;
  return writeNetworkPolicy({
    metadata: workloadMetadata(operator),
    podSelector: { matchLabels: operatorSelector(operator) },
    source: 'operator.values.networkPolicy.enabled',
    ingress: port === undefined ? [] : [{ source, origin, peers: scrapers ?? 'anywhere', ports: [tcp(port)] }],
    origin,
  }).object;
}

function chartObjects({ operator, cluster, argocd }: ResolvedEnvironment): OperatorObject[] {
  const { metrics, networkPolicy } = operator.values;
  const part = (name: ChartPart, object: KubeObject): OperatorObject => ({
    object,
    file: operatorFile(name),
    origin: (...path) => {
      const value = valueBehind(name, path);
      return operator.origin(...(value ? ['values', ...value] : []));
    },
  });
  const monitor = (): KubeObject =>
    withSyncSettings(serviceMonitor(operator, { byRelease: !argocd }), { crdElsewhere: argocd !== undefined });
  return [
    ...operatorRbac(operator).map((object) => part('rbac', object)),
    part('deployment', operatorDeployment(operator)),
    ...(metrics.enabled ? [part('metrics', metricsService(operator))] : []),
    ...(metrics.enabled && metrics.serviceMonitor.enabled ? [part('metrics', monitor())] : []),
    ...(networkPolicy.enabled ? [part('network-policy', operatorPodPolicy(operator, cluster))] : []),
  ];
}

/** What the operator's Helm chart renders, with its CRDs. `withNamespace` is for a plain chart, which makes no other. */
export function operatorObjects(environment: ResolvedEnvironment, withNamespace: boolean): BuiltObject[] {
  const { operator } = environment;
  if (!operator.install) return [];
  const makesNamespace = withNamespace && !isBuiltInNamespace(operator.namespace);
  const objects = [...(operator.values.crds.install ? crds(operator) : []), ...chartObjects(environment)];
  return [
    ...(makesNamespace ? [namespaceObject(operator.namespace, {}, operator.origin)] : []),
    ...objects.map((each) => ({ ...each, role: 'operator' as const, id: constructIdOf(each.object) })),
  ].map((each) => ({ ...each, owner: 'operator' }));
}

/** The singleton, under the one name that the operator reads. */
export const CLUSTER_DEFAULTS_HEADER: ObjectHeader = {
  apiVersion: API_VERSION,
  kind: CLUSTER_DEFAULTS_KIND,
  metadata: { name: CLUSTER_DEFAULTS_NAME },
};

export function clusterDefaultsObject({ value, origin }: Located<ClusterDefaultsSpec>): BuiltObject {
  const object = { ...CLUSTER_DEFAULTS_HEADER, spec: withoutEmptyLists(value) };
  return {
    object: withSyncSettings(object, { wave: WAVES.customResource, crdElsewhere: true }),
    role: 'clusterDefaults',
    owner: 'clusterDefaults',
    id: 'Resource',
    file: objectFile(object),
    origin: (key, ...path) => (key === 'spec' ? origin(...path) : origin()),
  };
}
