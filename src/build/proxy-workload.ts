import { createHash } from 'node:crypto';
import type * as Cdk8s from 'cdk8s';
import { ApiObject, Duration, JsonPatch, type Chart } from 'cdk8s';
import type * as Plus from 'cdk8s-plus-28';
import type { ProxyConfig } from '../../imports/config';
import type { ResourceRequirements } from '../../imports/k8s';
import { load } from '../config/load/on-demand';
import type { ResolvedInstance } from '../config/model';
import { withoutEmptyLists } from '../data/values';
import type { KubeObject } from '../kube/object';
import { platformOf } from '../network/platforms';
import { SQUID } from '../network/proxy';
import { proxyMetadata } from './policies/hosts/proxy';

/** It is loaded only for a proxy, and for an instance that is a peer of cdk8s-plus. */
export const plus = (): typeof Plus => load('cdk8s-plus-28') as typeof Plus;

const NOBODY = 65534;
const USUAL_RESOURCES = { requests: { cpu: '10m', memory: '32Mi' }, limits: { cpu: '500m', memory: '128Mi' } };

/** As the classes of cdk8s-plus hold them. They drop a plain value in silence. */
function quantities(amounts: ResourceRequirements['limits']): object | undefined {
  return amounts && Object.fromEntries(Object.entries(amounts).map(([name, value]) => [name, { value }]));
}

/** cdk8s-plus makes an object in an App, which must be of the copy of cdk8s that it uses to resolve its lazy values. */
function madeWithPlus(add: (chart: Chart) => void): KubeObject {
  const { App, Chart } = load('cdk8s') as typeof Cdk8s;
  const chart = new Chart(new App(), 'plus');
  add(chart);
  return withoutEmptyLists(chart.toJson()[0] as KubeObject);
}

/** Squid under Pod Security `restricted`, most of which is the default of cdk8s-plus. It reads the ConfigMap of its own name. */
function addDeployment(chart: Chart, instance: ResolvedInstance, proxy: ProxyConfig, config: string): void {
  const {
    Capability,
    ConfigMap,
    Deployment,
    ImagePullPolicy,
    LabelSelector,
    Probe,
    SeccompProfileType,
    Secret,
    Volume,
  } = plus();
  const { image, imagePullSecret, replicas = 1, resources = USUAL_RESOURCES } = proxy;
  const metadata = proxyMetadata(instance);
  const { name, labels } = metadata;
  const deployment = new Deployment(chart, 'Deployment', {
    metadata,
    replicas,
    // Its own selector would be a label made from the construct's path.
    select: false,
    podMetadata: {
      annotations: { [SQUID.digestAnnotation]: createHash('sha256').update(config).digest('hex') },
    },
    dockerRegistryAuth: imagePullSecret ? Secret.fromSecretName(chart, 'PullSecret', imagePullSecret) : undefined,
  });
  deployment.select(LabelSelector.of({ labels }));
  const volume = Volume.fromConfigMap(chart, 'Volume', ConfigMap.fromConfigMapName(chart, 'Config', name), {
    name: 'config',
  });
  deployment.addContainer({
    name: 'squid',
    image,
    imagePullPolicy: ImagePullPolicy.IF_NOT_PRESENT,
    command: [...SQUID.command],
    ports: [{ name: 'proxy', number: SQUID.port }],
    startup: Probe.fromTcpSocket({ port: SQUID.port, periodSeconds: Duration.seconds(2), failureThreshold: 30 }),
    volumeMounts: [{ path: SQUID.folder, volume, readOnly: true }],
    securityContext: {
      ...(!platformOf(instance.cluster)?.assignsUsers && { user: NOBODY, group: NOBODY }),
      capabilities: { drop: [Capability.ALL] },
      seccompProfile: { type: SeccompProfileType.RUNTIME_DEFAULT },
    },
  });
  ApiObject.of(deployment).addJsonPatch(
    // The API server drops these zero values, which would then look like drift.
    JsonPatch.remove('/spec/minReadySeconds'),
    JsonPatch.remove('/spec/template/spec/hostNetwork'),
    // cdk8s-plus still labels the pod by its path, and takes only some units and resources.
    JsonPatch.add('/spec/template/metadata/labels', labels),
    JsonPatch.add('/spec/template/spec/containers/0/resources', {
      requests: quantities(resources.requests),
      limits: quantities(resources.limits),
    }),
  );
}

function addService(chart: Chart, instance: ResolvedInstance): void {
  const { Service } = plus();
  const metadata = proxyMetadata(instance);
  const service = new Service(chart, 'Service', { metadata, ports: [{ name: 'proxy', port: SQUID.port }] });
  for (const [key, value] of Object.entries(metadata.labels)) service.selectLabel(key, value);
}

export const proxyDeployment = (instance: ResolvedInstance, proxy: ProxyConfig, config: string): KubeObject =>
  madeWithPlus((chart) => addDeployment(chart, instance, proxy, config));

export const proxyService = (instance: ResolvedInstance): KubeObject =>
  madeWithPlus((chart) => addService(chart, instance));
