import type { ApiObject } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { ClusterConfig, OperatorConfig } from '../../imports/config';
import { operatorPodPolicy } from '../build/policies/objects';
import type { Platform, RenderedObject, ResolvedOperator } from '../config/model';
import { isBuiltInNamespace } from '../config/namespaces';
import { resolveOperator } from '../config/operator';
import { resolveCluster } from '../config/platform';
import type { Report } from '../data/findings/finding';
import type { Located, Origin } from '../data/findings/place';
import { WAVES, withSyncSettings } from '../kube/argocd';
import { objectFile, operatorFile } from '../kube/layout';
import { freeName } from '../kube/names';
import { qualifiedName, type KubeObject } from '../kube/object';
import { operatorRbac } from '../operator/chart/rbac';
import {
  metricsService,
  operatorDeployment,
  serviceMonitor,
  valueBehind,
  type ChartPart,
} from '../operator/chart/workload';
import { builtInCrds } from '../operator/crds';
import { fixed, manifestsOf, setManifests, type Blueprint } from './manifest';
import { namespaceBlueprint } from './namespace';
import { originOf } from './origin';
import { plainProps, Props } from './props';
import { clusterOf, environmentOf, isA } from './tree';

export interface OperatorProps extends OperatorConfig {
  /**
   * Facts about the cluster. Instances that are made later in the same chart use them too.
   * @default - none
   */
  readonly cluster?: ClusterConfig;
  /**
   * Render the operator's Namespace.
   * @default true
   */
  readonly createNamespace?: boolean;
}

const METADATA_TYPE = 'cdk8s-openclaw:operator';

function placement({ origin }: ResolvedOperator, part: ChartPart): Omit<RenderedObject, 'object'> {
  const inValues: Origin = (...path) => {
    const value = valueBehind(part, path);
    return origin(...(value ? ['values', ...value] : []));
  };
  return { role: 'operator', file: operatorFile(part), origin: inValues };
}

function crdBlueprints({ version, suppliedCrds, values, origin }: ResolvedOperator): Blueprint[] {
  const isSupplied = (crd: KubeObject): boolean =>
    suppliedCrds.some(({ metadata }) => metadata.name === crd.metadata.name);
  return [...suppliedCrds, ...builtInCrds(version).filter((builtIn) => !isSupplied(builtIn))].map((crd) => {
    const object = withSyncSettings(crd, { wave: WAVES.setup, keep: values.crds.keep });
    return fixed({ object, role: 'operator', file: objectFile(crd), origin: () => origin() });
  });
}

function serviceMonitorBlueprint(operator: ResolvedOperator): Blueprint {
  const objectFor = (isSynced: boolean): KubeObject =>
    withSyncSettings(serviceMonitor(operator, { byRelease: !isSynced }), { crdElsewhere: isSynced });
  return {
    header: objectFor(false),
    build: ({ isSyncedByArgoCd }) => ({ object: objectFor(isSyncedByArgoCd()), ...placement(operator, 'metrics') }),
  };
}

function workloadBlueprints({ operator, cluster }: Platform): Blueprint[] {
  const { metrics, networkPolicy } = operator.values;
  const part = (name: ChartPart, object: KubeObject): Blueprint => fixed({ object, ...placement(operator, name) });
  return [
    ...operatorRbac(operator).map((object) => part('rbac', object)),
    part('deployment', operatorDeployment(operator)),
    ...(metrics.enabled ? [part('metrics', metricsService(operator))] : []),
    ...(metrics.enabled && metrics.serviceMonitor.enabled ? [serviceMonitorBlueprint(operator)] : []),
    ...(networkPolicy.enabled ? [part('network-policy', operatorPodPolicy(operator, cluster))] : []),
  ];
}

/**
 * The OpenClaw operator: what its Helm chart renders, under the same names, with its CRDs. An Environment makes its own.
 * In a plain chart, make at most one, before the instances. Pass it as `operator` to an instance in another chart.
 */
export class Operator extends Construct {
  /** @internal */
  readonly _kind = 'Operator';
  /** @internal */
  readonly _checked: Props<Platform & { readonly createsNamespace: boolean }>;

  constructor(scope: Construct, id: string, props: OperatorProps = {}) {
    super(scope, id);
    props = plainProps(props);
    const environment = environmentOf(this);
    const files = environment?._files ?? { directory: process.cwd(), excluded: [] };
    const validate = ({ value, origin }: Located<unknown>, report: Report): Operator['_checked']['value'] => {
      if (environment) {
        const operator = resolveOperator(value, origin, files, report);
        return { operator, cluster: environment._checked.value.cluster, createsNamespace: false };
      }
      const { cluster, createNamespace, ...config } = value as OperatorProps;
      const operator = resolveOperator(config, origin, files, report);
      return {
        operator,
        cluster: resolveCluster(
          { value: cluster, origin: (...path) => ({ ...origin(), path: ['cluster', ...path] }) },
          report,
        ),
        createsNamespace: createNamespace ?? !isBuiltInNamespace(operator.namespace),
      };
    };
    this._checked = new Props(
      this,
      { value: props, origin: originOf(this, props, new.target, ['operator']) },
      { validate, build: (platform) => this.build(platform), reads: [environment?._checked] },
    );
    clusterOf(this).node.addMetadata(METADATA_TYPE, this);
  }

  /** The operator's objects of one kind, such as `Deployment`, to patch. */
  objectsOfKind(kind: string): ApiObject[] {
    return manifestsOf(this).filter((object) => object.kind === kind);
  }

  /** @internal The Operator that was made first in a construct's Environment or chart. */
  static _of(construct: IConstruct): Operator | undefined {
    const data: unknown = clusterOf(construct).node.metadata.find(({ type }) => type === METADATA_TYPE)?.data;
    return isA(data, 'Operator') ? data : undefined;
  }

  private build({ createsNamespace, ...platform }: Operator['_checked']['value']): void {
    const { operator } = platform;
    const blueprints = [
      ...(operator.install && createsNamespace ? [namespaceBlueprint(operator.namespace, {}, operator.origin)] : []),
      ...(operator.install && operator.values.crds.install ? crdBlueprints(operator) : []),
      ...(operator.install ? workloadBlueprints(platform) : []),
    ];
    const byId = new Map<string, Blueprint>();
    for (const blueprint of blueprints) {
      const { kind, metadata } = blueprint.header;
      // Two supplied CRDs of one name are a finding, not a clash of construct ids.
      byId.set(
        freeName(`${kind}.${qualifiedName(metadata).replace('/', '.')}`, (id) => byId.has(id)),
        blueprint,
      );
    }
    setManifests(this, byId);
  }
}
