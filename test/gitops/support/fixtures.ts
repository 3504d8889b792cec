import { until } from '../../cluster/support/server';
import { support } from '../../support/render';
import { ref, type OperatedCluster } from './operated-cluster';

/** The instance `NAMESPACE/NAME`. */
export function agent(id: string, spec: object = {}, more: object = {}) {
  const [namespace, name] = id.split('/');
  return support(spec, { name, namespace, ...more });
}

/** Gives an instance the policy `NAME.portal`. */
export const PORTAL = {
  supplementalPolicies: [{ name: 'portal', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] }],
};

export const WITH_BROWSER_PROFILE = { chromium: { enabled: true, persistence: { enabled: true } } };

/** With this Secret the operator makes Jobs to back up and restore. No pod runs, so nothing calls the endpoint. */
export const BACKUP_CREDENTIALS = {
  ...ref('Secret', 'openclaw-operator-system/s3-backup-credentials'),
  stringData: { S3_BUCKET: 'backups', S3_ENDPOINT: 'https://s3.example.com' },
};

export const jobStarted = (cluster: OperatedCluster, id: string) =>
  until(`the Job ${id}`, async () => Boolean(await cluster.get('Job', id)));

/** Reports a Job as complete, once it exists. */
export async function finishJob(cluster: OperatedCluster, id: string) {
  await jobStarted(cluster, id);
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const status = { startTime: now, completionTime: now, succeeded: 1, conditions };
  await cluster.api.patch(ref('Job', id), { status }, '/status');
}

/** The findings that `synth` would have stopped at without consent. */
export const lossesIn = (findings: any[]) => findings.filter(({ message }) => message.includes('loss is accepted'));

/** The claims that an instance's pod mounts. */
export async function claimsOf(cluster: OperatedCluster, id: string) {
  const { volumes } = (await cluster.get('StatefulSet', id)).spec.template.spec;
  return volumes.flatMap(({ persistentVolumeClaim }: any) => persistentVolumeClaim?.claimName ?? []).sort();
}

/** What tells a claim from a new one of its name. Undefined if it is gone or going. */
export async function claimUid(cluster: OperatedCluster, id: string) {
  const { metadata } = (await cluster.get('PersistentVolumeClaim', id)) ?? {};
  return metadata?.deletionTimestamp ? undefined : metadata?.uid;
}
