import type { InstanceSpec } from '../../imports/openclaw';
import { originIn, type Origin } from '../data/findings/place';
import { cached } from '../data/memoize';
import { extended } from '../data/values';
import { qualifiedName, type KubeObject } from '../kube/object';
import { readNetworkPolicy } from '../network/kinds/network-policy';
import { readProxies } from '../network/kinds/squid';
import { namespaceOf, type Service, type Workload } from '../network/model';
import { Network } from '../network/network';
import { nameOfPolicy, type Policy } from '../network/policy';
import { throughProxies } from '../network/proxy';
import { readParts, type ReadOptions } from '../network/read-parts';
import { addedLabels } from '../network/read-workloads';
import type { Protocol } from '../network/sets/port-set';
import { versionOfOperator } from '../operator/chart/installed';
import { INSTANCE_KIND, isInstanceObject, OPERATOR_VERSION_ANNOTATION, type NamedSpec } from '../operator/kinds';
import { containerPorts, serviceAccountOf } from '../operator/pod/pod';
import { podLabels, selectorLabels, servicePorts } from '../operator/pods';
import { operatorPolicy, type LocatedInstance } from '../operator/policy';
import { DEFAULT_VERSION, featuresOf, type Features } from '../operator/versions';
import { funnelOf } from './funnel';

/** An OpenClawInstance as the network sees it. */
export interface InstanceWorkload extends Workload, LocatedInstance {
  readonly kind: typeof INSTANCE_KIND;
  readonly operatorVersion: string;
  /** The policy that the operator makes for it in the cluster. None in static mode. */
  readonly operatorPolicy: Policy | undefined;
}

export function isInstanceWorkload(workload: object): workload is InstanceWorkload {
  return 'operatorVersion' in workload;
}

const featuresByVersion = new Map<string, Features>();

function instanceWorkload(object: KubeObject, installedVersion: string, origin: Origin): InstanceWorkload {
  const { name, annotations } = object.metadata;
  // The operator's policy is written nowhere, so its rules lead to the instance's spec.
  const inSpec: Origin = (key = 'spec', ...path) => origin(key, ...path);
  const instance = { name, namespace: namespaceOf(object), spec: (object.spec ?? {}) as InstanceSpec, origin: inSpec };
  const operatorVersion = annotations?.[OPERATOR_VERSION_ANNOTATION] ?? installedVersion;
  const serviceAccount = serviceAccountOf(name, instance.spec);
  const made = operatorPolicy(
    instance,
    cached(featuresByVersion, operatorVersion, () => featuresOf(operatorVersion)),
  );
  return {
    kind: INSTANCE_KIND,
    ...instance,
    labels: extended(podLabels(name), addedLabels({ kind: 'StatefulSet', metadata: { name } }, serviceAccount)),
    ports: containerPorts(instance.spec).map((port) => ({
      name: port.name,
      port: port.containerPort,
      protocol: (port.protocol ?? 'TCP') as Protocol,
    })),
    operatorVersion,
    operatorPolicy: made && readNetworkPolicy(made.object, made.origin),
  };
}

function instanceService({ name, namespace, spec }: NamedSpec): Service {
  return { name, namespace, selector: selectorLabels(name), ports: servicePorts(spec) };
}

export interface NetworkOptions extends ReadOptions {
  /** For an instance that does not say which release runs it. By default, that of the operator among the objects. */
  readonly operatorVersion?: string | undefined;
}

/** The cluster's network once the objects are applied and the operator has acted. Instances and policies must be valid. */
export function networkOf(objects: readonly KubeObject[], options: NetworkOptions = {}): Network {
  const { operatorVersion, origins } = options;
  const parts = readParts(objects, options);
  const version =
    operatorVersion ?? objects.map(versionOfOperator).find((found) => found !== undefined) ?? DEFAULT_VERSION;
  const instances = objects
    .filter(isInstanceObject)
    .map((object) => instanceWorkload(object, version, origins?.get(object) ?? originIn(undefined)));
  // The operator overwrites or deletes a policy that is named as an instance.
  const claimed = new Set(instances.map(qualifiedName));
  const network = new Network({
    ...parts,
    workloads: [...parts.workloads, ...instances],
    services: [...parts.services, ...instances.map(instanceService)],
    policies: [
      ...parts.policies.filter((policy) => !claimed.has(nameOfPolicy(policy))),
      ...instances.flatMap((instance) => [
        ...(instance.operatorPolicy ? [instance.operatorPolicy] : []),
        ...funnelOf(instance),
      ]),
    ],
  });
  return throughProxies(network, readProxies(objects, origins));
}
