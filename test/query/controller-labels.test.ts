import { expect, test } from 'vitest';
import { ask } from '../../src/query/answer';
import { networkOf } from '../support/network';
import { manifest } from '../checks/findings-of';
import { policy } from '../network/networks';

const template = (labels = {}) => ({ metadata: { labels }, spec: {} });
const workload = (apiVersion: string, kind: string, name: string, spec: object) =>
  manifest(apiVersion, kind, name, { spec }, 's');
const job = workload('batch/v1', 'Job', 'migrate', { template: template() });
const denyAll = policy('s/deny', { policyTypes: ['Ingress', 'Egress'] });
const opening = (matchLabels: object) =>
  policy('s/open', { podSelector: { matchLabels }, ingress: [{}], egress: [{}] });

const answer = (objects: object[], from: string, to = '8.8.8.8', port = 443): any =>
  ask({ network: networkOf([denyAll, ...objects]) }, { from, to, port });

test('a Job is selected by its name, and is offered a policy for itself alone', () => {
  expect(answer([job, opening({ 'job-name': 'migrate' })], 's/migrate').allowed).toBe(true);
  expect(answer([job], 's/migrate').remedies[0].networkPolicy.spec.podSelector.matchLabels).toMatchObject({
    'job-name': 'migrate',
  });
});

test("OpenShift's DeploymentConfig is a workload, which is selected by its name", () => {
  const legacy = workload('apps.openshift.io/v1', 'DeploymentConfig', 'legacy', { template: template() });
  expect(answer([legacy, opening({ deploymentconfig: 'legacy' })], 's/legacy').allowed).toBe(true);
});

test('a workload with no label is offered no policy, which would open its whole namespace', () => {
  const cronJob = workload('batch/v1', 'CronJob', 'nightly', { jobTemplate: { spec: { template: template() } } });
  expect(answer([cronJob], 's/nightly')).toMatchObject({ remedies: [], notes: [expect.stringMatching(/no label/)] });
});

test('a suggested policy that covers more pods than were asked about says so', () => {
  const deployment = (name: string, labels: object) =>
    workload('apps/v1', 'Deployment', name, { template: template({ app: 'web', ...labels }) });
  const objects = [deployment('web', {}), deployment('canary', { track: 'canary' })];
  expect(answer(objects, 's').notes).toEqual([expect.stringContaining('every pod in s')]);
  expect(answer(objects, 's/web').notes).toEqual([expect.stringContaining('s/web also covers s/canary')]);
  expect(answer(objects, 's/canary').notes).toEqual([]);
});

test("a StatefulSet is selected by its pod's name, with a caveat if it has more pods", () => {
  const database = (replicas: number) =>
    workload('apps/v1', 'StatefulSet', 'db', { replicas, template: template({ app: 'db' }) });
  const forPod = (name: string) => opening({ 'statefulset.kubernetes.io/pod-name': name });
  expect(answer([database(1), forPod('db-0')], 's/db')).toMatchObject({ allowed: true, caveats: [] });
  expect(answer([database(2), forPod('db-1')], 's/db')).toMatchObject({
    allowed: false,
    caveats: [{ kind: 'pod-labels' }],
  });
});

test('a Service that shares its name with a workload can be asked about, and the answer says so', () => {
  const deployment = (name: string) =>
    workload('apps/v1', 'Deployment', name, { template: template({ app: 'web', track: name }) });
  const service = workload('v1', 'Service', 'web', { selector: { app: 'web' }, ports: [{ port: 80 }] });
  const objects = [deployment('web'), deployment('web-canary'), service, opening({ track: 'web-canary' })];
  expect(answer(objects, 'portal', 's/web', 80)).toMatchObject({
    extent: 'none',
    notes: [expect.stringMatching(/s\/web and s\/web-canary.*s\/Service\/web/)],
  });
  expect(answer(objects, 'portal', 's/Service/web', 80).extent).toBe('some');
});
