import { expect, test } from 'vitest';
import { podPortOf } from '../../src/network/model';
import { networkFrom, pod, tcp } from './networks';

const template = {
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ ports: [{ name: 'http', containerPort: 8080 }] }] },
};

const object = (apiVersion: string, kind: string, spec: unknown, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec,
});

const deployment = object('apps/v1', 'Deployment', { template });

const names = (network) => network.parts.workloads.map((workload) => network.nameOf(workload));

test.each([
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => object('apps/v1', kind, { template })),
  object('v1', 'ReplicationController', { template }),
  object('batch/v1', 'Job', { template }),
  object('batch/v1', 'CronJob', { jobTemplate: { spec: { template } } }),
  object('argoproj.io/v1alpha1', 'Rollout', { template }),
])('a $kind is a workload with the labels and ports of its pods', (manifest) => {
  expect(networkFrom(manifest).find('shop/web')).toMatchObject([
    { labels: { app: 'web' }, ports: [{ name: 'http', ...tcp(8080) }] },
  ]);
});

test('a Rollout takes the pod of the workload that it refers to', () => {
  const rollout = object(
    'argoproj.io/v1alpha1',
    'Rollout',
    { workloadRef: { kind: 'Deployment', name: 'web' } },
    { name: 'canary' },
  );
  expect(networkFrom(deployment, rollout).find('shop/canary')).toMatchObject([{ labels: { app: 'web' } }]);
});

test('a native sidecar has ports, and an init container that ends has none', () => {
  const initContainers = [
    { restartPolicy: 'Always', ports: [{ containerPort: 1 }] },
    { ports: [{ containerPort: 2 }] },
  ];
  expect(networkFrom(pod('shop/web', { initContainers })).parts.workloads[0].ports).toEqual([tcp(1)]);
});

test('what a present workload owns folds into it, with or without the ReplicaSet between', () => {
  const replicaSet = object(
    'apps/v1',
    'ReplicaSet',
    { template },
    { name: 'web-5d', ownerReferences: [{ kind: 'Deployment', name: 'web' }] },
  );
  const owned = object(
    'v1',
    'Pod',
    {},
    {
      name: 'web-5d-x',
      labels: { 'pod-template-hash': '5d' },
      ownerReferences: [{ kind: 'ReplicaSet', name: 'web-5d' }],
    },
  );
  expect(names(networkFrom(owned, replicaSet, deployment))).toEqual(['shop/web']);
  expect(names(networkFrom(owned, deployment))).toEqual(['shop/web']);
  expect(names(networkFrom(owned))).toEqual(['shop/web-5d-x']);
});

test('workloads that share a name are told apart by kind', () => {
  const network = networkFrom(deployment, object('batch/v1', 'Job', { template }));
  expect(names(network)).toEqual(['shop/Deployment/web', 'shop/Job/web']);
  expect(network.find('shop/web')).toHaveLength(2);
  expect(network.find('shop/Job/web')).toMatchObject([{ kind: 'Job' }]);
});

test('malformed fields, and kinds of another group, are passed over', () => {
  const containers = [
    null,
    { ports: 'x' },
    { ports: [null, { containerPort: '80' }, { containerPort: 80, protocol: 'ICMP' }] },
  ];
  const network = networkFrom(
    pod('shop/odd', { containers }, { app: 1 }),
    object('apps/v1', 'Deployment', null),
    object('v1', 'Service', { selector: [], ports: [7] }),
    object('example.com/v1', 'Job', { template }),
  );
  expect(network.parts.workloads).toEqual([
    {
      kind: 'Pod',
      namespace: 'shop',
      name: 'odd',
      labels: { 'io.cilium.k8s.policy.serviceaccount': 'default' },
      ports: [],
      varyingLabels: [],
      hostNetwork: false,
    },
  ]);
  expect(network.servicesOf(network.parts.workloads[0])).toEqual([]);
});

test('a Service port leads to the pod port, by number, by name or by default', () => {
  const ports = [
    { port: 80, targetPort: 'http' },
    { port: 81, targetPort: 9000 },
    { port: 82 },
    { port: 83, targetPort: 'none' },
  ];
  const network = networkFrom(
    deployment,
    pod('shop/other'),
    object('v1', 'Service', { selector: { app: 'web' }, ports }),
  );
  const [web] = network.find('shop/web');
  const [service] = network.servicesOf(web);
  expect(service.ports.map((port) => podPortOf(port, web))).toEqual([tcp(8080), tcp(9000), tcp(82), undefined]);
  expect(network.workloadsBehind(service)).toEqual([web]);
});
