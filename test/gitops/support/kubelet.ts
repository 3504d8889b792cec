import { setTimeout as sleep } from 'node:timers/promises';
import { isOperator } from '../../../src/operator/chart/installed';
import type { Cluster } from '../../cluster/support/cluster';
import { freePorts, LOOPBACK } from '../../cluster/support/server';
import { binary } from './requirements';

/** Leader election reads its namespace from a file that only a pod has. */
const NEEDS_A_POD = '--leader-elect';

/** An agent with this image tag never becomes ready. */
export const BROKEN_TAG = 'broken';

/**
 * Stands in for the nodes. It runs the real operator as its Deployment says, under that ServiceAccount.
 * No other pod runs: it reports those workloads as ready, and claims as bound.
 */
export class Kubelet {
  private isRunning = true;
  private operator: { template: string; readyz: string } | undefined;
  /** Fails if a program ends early. */
  readonly running: Promise<void>;

  constructor(private readonly cluster: Cluster) {
    this.running = this.run();
  }

  stop() {
    this.isRunning = false;
    return this.running;
  }

  private async run() {
    const { api, server } = this.cluster;
    while (this.isRunning) {
      server.assertRunning();
      for (const deployment of await api.list('/apis/apps/v1/deployments'))
        await this.report(deployment, !isOperator(deployment) || (await this.runOperator(deployment)));
      for (const statefulSet of await api.list('/apis/apps/v1/statefulsets'))
        await this.report(statefulSet, !statefulSet.spec.template.spec.containers[0].image.endsWith(`:${BROKEN_TAG}`));
      for (const claim of await api.list('/api/v1/persistentvolumeclaims')) await this.bind(claim);
      await sleep(300);
    }
  }

  /** Argo CD waits for a claim of its own to be bound. */
  private async bind(claim: any) {
    if (claim.status.phase === 'Bound' || claim.metadata.ownerReferences) return;
    const path = `${await this.cluster.api.pathOf(claim)}/status`;
    await this.cluster.api.request('PATCH', path, { status: { phase: 'Bound' } }, 'application/merge-patch+json');
  }

  private async report(workload: any, isReady: boolean) {
    const { replicas } = workload.spec;
    const [observedGeneration, ready] = [workload.metadata.generation, isReady ? replicas : 0];
    const { status: old } = workload;
    if (old.observedGeneration === observedGeneration && (old.readyReplicas ?? 0) === ready) return;
    const counts = { replicas, updatedReplicas: replicas, readyReplicas: ready, availableReplicas: ready };
    const path = `${await this.cluster.api.pathOf(workload)}/status`;
    // It may have been deleted since it was listed.
    const status = { observedGeneration, ...counts };
    await this.cluster.api.request('PATCH', path, { status }, 'application/merge-patch+json');
  }

  /** Starts, restarts or stops it to match the Deployment. Whether it is ready. */
  private async runOperator(deployment: any) {
    const template = deployment.spec.replicas > 0 ? JSON.stringify(deployment.spec.template) : undefined;
    if (this.operator?.template !== template) {
      await this.cluster.server.end('operator');
      this.operator = template === undefined ? undefined : await this.startOperator(deployment, template);
    }
    if (!this.operator) return false;
    return (await fetch(this.operator.readyz).catch(() => undefined))?.ok ?? false;
  }

  private async startOperator({ metadata: { namespace }, spec }: any, template: string) {
    const { api, server } = this.cluster;
    const { serviceAccountName, containers } = spec.template.spec;
    const account = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccountName}`;
    const { ok, body } = await api.request('POST', `${account}/token`, { spec: { expirationSeconds: 36_000 } });
    if (!ok) return undefined;
    const [health, metrics] = (await freePorts(2)).map((port) => `${LOOPBACK}:${port}`);
    const args = [
      ...containers[0].args.filter((arg: string) => arg !== NEEDS_A_POD),
      `--health-probe-bind-address=${health}`,
      `--metrics-bind-address=${metrics}`,
    ];
    const env = { KUBECONFIG: server.kubeconfig('operator', body.status.token), POD_NAMESPACE: namespace };
    server.launch('operator', binary('OPERATOR_BIN'), args, env);
    return { template, readyz: `http://${health}/readyz` };
  }
}
