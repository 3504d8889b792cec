import { oncePer } from '../data/memoize';
import { isData, valueAt } from '../data/values';
import type { KubeObject } from '../kube/object';
import { readPodSpec, type PodSpec } from '../kube/pod';
import { namespaceOf } from '../network/model';
import { podTemplateOf, readWorkloads, templateOfUnknownKind } from '../network/read-workloads';
import type { ClusterInstance } from '../operator/instance';
import { isInstanceObject } from '../operator/kinds';
import { podOf } from '../operator/pod/pod';
import type { Cluster } from '../query/cluster';

/** An object that runs pods: an instance or a workload. */
export class PodOwner {
  readonly namespace: string;
  private readPod: PodSpec | undefined;

  constructor(
    readonly object: KubeObject,
    private readonly cluster: Cluster,
  ) {
    this.namespace = namespaceOf(object);
  }

  get instance(): ClusterInstance | undefined {
    return isInstanceObject(this.object) ? this.cluster.instanceOf(this.object) : undefined;
  }

  get pod(): PodSpec {
    const { instance } = this;
    return instance ? podOf(instance) : (this.readPod ??= readPodSpec(templateOf(this.object)));
  }
}

export const templateOf = (object: KubeObject): unknown => podTemplateOf(object) ?? templateOfUnknownKind(object);

export const ownersIn = oncePer((cluster: Cluster): ReadonlyMap<KubeObject, PodOwner> => {
  const owners = [
    ...cluster.instanceObjects,
    ...readWorkloads(cluster.objects).flatMap(({ kind, namespace, name }) => cluster.find(kind, namespace, name) ?? []),
    ...cluster.objects.filter(templateOfUnknownKind),
  ];
  return new Map(owners.map((object) => [object, new PodOwner(object, cluster)]));
});

/** Whether an instance is suspended and sets nothing but its claims, as `movedFrom` leaves the former one. */
export function onlyHoldsClaims(object: KubeObject): boolean {
  const hasOnly = (path: string[], ...keys: string[]): boolean => {
    const map = valueAt(object.spec, path);
    return Object.entries(isData(map) ? map : {}).every(([key, value]) => value === undefined || keys.includes(key));
  };
  return (
    isInstanceObject(object) &&
    valueAt(object.spec, ['suspended']) === true &&
    hasOnly([], 'suspended', 'security', 'storage', 'chromium') &&
    hasOnly(['security'], 'networkPolicy') &&
    hasOnly(['chromium'], 'enabled', 'persistence')
  );
}
