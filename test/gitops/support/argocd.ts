import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { namespaceObject, thirdPartyCrds, type Cluster } from '../../cluster/support/cluster';
import { program } from '../../cluster/support/programs';
import { asFlags, freePorts, LOOPBACK, until } from '../../cluster/support/server';
import { argoCdPath, binary } from './requirements';

const settings = (kind: string, name: string) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'argocd', labels: { 'app.kubernetes.io/part-of': 'argocd' } },
});

/** The objects that Argo CD shows for an Application, as `Kind/NAME`. Its server reads them, and finds logs, in this entry. */
async function resourceTree(redisPort: number, application: string): Promise<string[]> {
  const socket = connect(redisPort, LOOPBACK);
  socket.write(`GET app|resources-tree|${application}|1.8.3.gz\r\nQUIT\r\n`);
  const reply = await buffer(socket);
  const start = reply.indexOf('\r\n') + 2;
  const length = Number(reply.subarray(1, start).toString());
  if (length < 0) return [];
  const { nodes = [] } = JSON.parse(gunzipSync(reply.subarray(start, start + length)).toString());
  return nodes.map(({ kind, name }: any) => `${kind}/${name}`);
}

/** Starts Redis, and Argo CD's repo server and application controller. Only their timers differ from the defaults. */
export async function startArgoCd(cluster: Cluster) {
  const { api, server } = cluster;
  await cluster.install(thirdPartyCrds('applications', 'appprojects'));
  await api.put([
    namespaceObject('argocd'),
    settings('ConfigMap', 'argocd-cm'),
    { ...settings('Secret', 'argocd-secret'), stringData: { 'server.secretkey': randomUUID() } },
  ]);
  const [redisPort, repoPort, repoMetrics, controllerMetrics] = await freePorts(4);
  const redis = `${LOOPBACK}:${redisPort}`;
  const launch = (name: string, flags: Record<string, unknown>) =>
    server.launch(name, binary('ARGOCD_BIN'), asFlags({ redis, logformat: 'text', ...flags }), {
      ARGOCD_BINARY_NAME: `argocd-${name}`,
      // So that https://kubernetes.default.svc stands for the cluster in KUBECONFIG.
      ARGOCD_FAKE_IN_CLUSTER: 'true',
      KUBECONFIG: server.kubeconfig('admin'),
      ARGOCD_GPG_ENABLED: 'false',
      ARGOCD_ASK_PASS_SOCK: join(server.folder, 'ask-pass.sock'),
      HOME: server.folder,
      TMPDIR: server.folder,
      PATH: argoCdPath(),
    });
  server.launch('redis', program('redis-server'), ['--bind', LOOPBACK, '--port', `${redisPort}`, '--save', '']);
  launch('repo-server', {
    address: LOOPBACK,
    port: repoPort,
    'metrics-address': LOOPBACK,
    'metrics-port': repoMetrics,
    'revision-cache-expiration': '2s',
  });
  launch('application-controller', {
    namespace: 'argocd',
    'repo-server': `${LOOPBACK}:${repoPort}`,
    'metrics-port': controllerMetrics,
    'app-resync': 20,
    'app-resync-jitter': 0,
    'self-heal-backoff-cap-seconds': 5,
  });
  for (const port of [repoMetrics, controllerMetrics]) {
    await until('Argo CD', async () => {
      server.assertRunning();
      return (await fetch(`http://${LOOPBACK}:${port}/healthz`).catch(() => undefined))?.ok ?? false;
    });
  }
  return { resourceTree: (application: string) => resourceTree(redisPort!, application) };
}
