import { until } from '../../cluster/support/server';
import { renderEnv } from '../../support/render';
import type { OperatedCluster } from './operated-cluster';

/** What the random specs may name, and have to find. */
const NAMES = ['a', 'b'];

const THIRD_PARTY_KINDS = [
  ['monitoring.coreos.com', 'ServiceMonitor'],
  ['monitoring.coreos.com', 'PrometheusRule'],
  ['gateway.networking.k8s.io', 'HTTPRoute'],
] as const;

/** A CRD that takes anything. */
export const standIn = ([group, kind]: readonly [string, string]) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

const core = (kind: string, name: string, namespace: string | undefined, more: object = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace },
  ...more,
});

/** Starts the operator, and gives each namespace the objects that a spec may refer to. */
export async function prepare(cluster: OperatedCluster, ...namespaces: string[]) {
  const crds = THIRD_PARTY_KINDS.map(standIn);
  await cluster.api.put(crds);
  await cluster.waitFor(crds);
  await cluster.deploy({});
  await cluster.stopReporting();
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  // The operator only copies these into its CronJobs, which never run here.
  const storage = { S3_BUCKET: 'backups', S3_ENDPOINT: 'http://127.0.0.1' };
  await cluster.api.put([
    core('Secret', 's3-backup-credentials', 'openclaw-operator-system', { stringData: storage }),
    ...NAMES.map((name) => ({ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name }, handler: name })),
    ...namespaces.flatMap((namespace) => [
      core('Namespace', namespace, undefined),
      core('ConfigMap', 'files', namespace, { data: { 'SOUL.md': 'Be kind.' } }),
      ...NAMES.flatMap((name) => [
        core('Secret', name, namespace, { stringData: { token: name } }),
        core('ConfigMap', name, namespace, { data: { a: `{"a": "${name}"}`, b: '{}', 'openclaw.json': '{}' } }),
        core('PersistentVolumeClaim', name, namespace, { spec: claim }),
        core('ServiceAccount', name, namespace),
      ]),
    ]),
  ]);
}

/** What `check` says of each spec. The operator makes the policy, so the spec goes to the cluster as it is. */
export function checkEach(specs: object[]) {
  const instances = specs.map((spec, index) => ({ name: `n${index}`, namespace: 'agents', policy: 'operator', spec }));
  const { findings } = renderEnv({ instances });
  return specs.map((_, index) =>
    findings.flatMap((finding) => {
      const [, path] = finding.path?.split(`.instances[${index}].`) ?? [];
      return path === undefined ? [] : { ...finding, path };
    }),
  );
}

/** Creates the instances, and waits for the operator. Gives why each failed, or nothing. */
export async function reconcileAll(cluster: OperatedCluster, namespace: string, specs: Record<string, object>) {
  const instances = Object.entries(specs).map(([name, spec]) => ({
    apiVersion: 'openclaw.rocks/v1alpha1',
    kind: 'OpenClawInstance',
    metadata: { name, namespace },
    // It gets the same objects, and the operator does not come back to wait for its pod.
    spec: { suspended: true, ...spec },
  }));
  await cluster.api.put(instances);
  const failures: Record<string, string | undefined> = {};
  for (const name of Object.keys(specs)) {
    let status: any;
    await until(`a pass over ${name}`, async () => {
      ({ status } = await cluster.get('OpenClawInstance', `${namespace}/${name}`));
      return status?.phase === 'Failed' || status?.observedGeneration > 0;
    });
    if (status.phase === 'Failed') failures[name] = status.conditions.find(({ type }: any) => type === 'Ready').message;
  }
  return failures;
}
