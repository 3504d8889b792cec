import { originIn, type Origin } from '../data/findings/place';
import { groupBy } from '../data/groups';
import { listAt, valueAt } from '../data/values';
import { isPortNumber } from '../kube/names';
import { isNetworkPolicy, type KubeObject } from '../kube/object';
import { readForeignPolicy } from './kinds/foreign';
import { readNetworkPolicy } from './kinds/network-policy';
import { namespaceOf, type Service, type ServicePort } from './model';
import type { NetworkParts } from './network';
import { labelsAt, readPort, readWorkloads } from './read-workloads';

function readServicePort(entry: unknown): ServicePort[] {
  const port = readPort(entry, 'port');
  if (!port) return [];
  const target = valueAt(entry, ['targetPort']);
  const isGiven = typeof target === 'number' ? isPortNumber(target) : typeof target === 'string' && target !== '';
  return [{ ...port, targetPort: isGiven ? (target as number | string) : port.port }];
}

function readService(object: KubeObject): Service {
  return {
    name: object.metadata.name,
    namespace: namespaceOf(object),
    selector: labelsAt(object, ['spec', 'selector']),
    ports: listAt(object, ['spec', 'ports']).flatMap(readServicePort),
  };
}

export interface ReadOptions extends Pick<NetworkParts, 'podCidrs'> {
  /** Where the objects were written. */
  readonly origins?: ReadonlyMap<KubeObject, Origin>;
}

/** What the objects say about the network. NetworkPolicies must have been validated; the rest may be any data. */
export function readParts(objects: readonly KubeObject[], { origins, podCidrs }: ReadOptions = {}): NetworkParts {
  const others = objects.filter((object) => !isNetworkPolicy(object));
  const byKind = groupBy(others, ({ kind }) => kind);
  const objectsOfKind = (kind: string): KubeObject[] => byKind.get(kind) ?? [];
  const core = (kind: string): KubeObject[] => objectsOfKind(kind).filter(({ apiVersion }) => apiVersion === 'v1');
  const originOf = (object: KubeObject): Origin => origins?.get(object) ?? originIn(undefined);
  const foreignPolicies = others.flatMap(
    (object) => readForeignPolicy(object, { origin: originOf(object), podCidrs, objectsOfKind }) ?? [],
  );
  return {
    namespaces: core('Namespace').map(({ metadata }) => ({
      name: metadata.name,
      labels: labelsAt(metadata, ['labels']),
    })),
    workloads: readWorkloads(others),
    services: core('Service').map(readService),
    policies: [
      ...objects.filter(isNetworkPolicy).map((object) => readNetworkPolicy(object, originOf(object))),
      ...foreignPolicies.flatMap(({ policies }) => policies ?? []),
    ],
    foreignPolicies,
    podCidrs,
  };
}
