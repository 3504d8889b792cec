import { expect, test } from 'vitest';
import { podPortOf } from '../../src/reach/services';
import { pod, tcp, worldOf } from './worlds';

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

const names = (world) => world.parts.workloads.map((workload) => world.nameOf(workload));

test.each([
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => object('apps/v1', kind, { template })),
  object('v1', 'ReplicationController', { template }),
  object('batch/v1', 'Job', { template }),
  object('batch/v1', 'CronJob', { jobTemplate: { spec: { template } } }),
  object('argoproj.io/v1alpha1', 'Rollout', { template }),
])('a $kind is a workload with the labels and ports of its pods', (manifest) => {
  expect(worldOf(manifest).find('shop/web')).toMatchObject([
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
  expect(worldOf(deployment, rollout).find('shop/canary')).toMatchObject([{ labels: { app: 'web' } }]);
});

test('a native sidecar has ports, and an init container that ends has none', () => {
  const initContainers = [
    { restartPolicy: 'Always', ports: [{ containerPort: 1 }] },
    { ports: [{ containerPort: 2 }] },
  ];
  expect(worldOf(pod('shop/web', { initContainers })).parts.workloads[0].ports).toEqual([tcp(1)]);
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
  expect(names(worldOf(owned, replicaSet, deployment))).toEqual(['shop/web']);
  expect(names(worldOf(owned, deployment))).toEqual(['shop/web']);
  expect(names(worldOf(owned))).toEqual(['shop/web-5d-x']);
});

test('workloads that share a name are told apart by kind', () => {
  const world = worldOf(deployment, object('batch/v1', 'Job', { template }));
  expect(names(world)).toEqual(['shop/Deployment/web', 'shop/Job/web']);
  expect(world.find('shop/web')).toHaveLength(2);
  expect(world.find('shop/Job/web')).toMatchObject([{ kind: 'Job' }]);
});

test('malformed fields, and kinds of another group, are passed over', () => {
  const containers = [
    null,
    { ports: 'x' },
    { ports: [null, { containerPort: '80' }, { containerPort: 80, protocol: 'ICMP' }] },
  ];
  const world = worldOf(
    pod('shop/odd', { containers }, { app: 1 }),
    object('apps/v1', 'Deployment', null),
    object('v1', 'Service', { selector: [], ports: [7] }),
    object('example.com/v1', 'Job', { template }),
  );
  expect(world.parts.workloads).toEqual([
    { kind: 'Pod', namespace: 'shop', name: 'odd', labels: {}, ports: [], hostNetwork: false },
  ]);
  expect(world.servicesOf(world.parts.workloads[0])).toEqual([]);
});

test('a Service port leads to the pod port, by number, by name or by default', () => {
  const ports = [
    { port: 80, targetPort: 'http' },
    { port: 81, targetPort: 9000 },
    { port: 82 },
    { port: 83, targetPort: 'none' },
  ];
  const world = worldOf(deployment, pod('shop/other'), object('v1', 'Service', { selector: { app: 'web' }, ports }));
  const [web] = world.find('shop/web');
  const [service] = world.servicesOf(web);
  expect(service.ports.map((port) => podPortOf(port, web))).toEqual([tcp(8080), tcp(9000), tcp(82), undefined]);
  expect(world.workloadsBehind(service)).toEqual([web]);
});
