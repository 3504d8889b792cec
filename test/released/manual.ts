// The programs of the manual of db10c8f, each made a function. They must keep compiling and working as they are.

import { App, Chart, JsonPatch } from 'cdk8s';
import {
  access,
  check,
  CommandError,
  defineConfig,
  diff,
  doctor,
  Environment,
  explain,
  findingsOf,
  Instance,
  Operator,
  reach,
  render,
  synth,
} from 'cdk8s-openclaw';
import { Deployment } from 'cdk8s-plus-31';

export function configAsApp() {
  const app = new App();
  const prod = new Environment(app, 'prod', { namespaces: { portal: {} } });
  const support = new Instance(prod, 'Support', { name: 'support', namespace: 'agents' });
  const portal = new Deployment(prod, 'Portal', {
    metadata: { name: 'portal', namespace: 'portal' },
    containers: [{ image: 'portal:1.4.0' }],
  });
  const research = new Instance(prod, 'Research', { name: 'research', namespace: 'lab' });

  support.connections.allowFrom(portal, { ports: ['gateway'] });
  support.connections.allowTo(research, { ports: ['gateway'] });
  support.apiObject.addJsonPatch(JsonPatch.add('/spec/image', { tag: '2026.6.1' }));
  return app;
}

export function plainChart(outdir: string) {
  const app = new App({ outdir });
  const chart = new Chart(app, 'prod', { namespace: 'agents' });
  new Operator(chart, 'Operator', { values: { replicaCount: 2 } });
  new Instance(chart, 'Support', { name: 'support' });

  const warnings = findingsOf(chart).map(({ message }) => message);
  app.synth();
  return warnings;
}

export function renderInMemory() {
  const config = defineConfig({ environments: { prod: { instances: [{ name: 'support', namespace: 'agents' }] } } });
  return render(config).files['prod/manifests/workloads/agents/support.yaml'];
}

export function preview() {
  return check({ strict: true }).ok ? synth({ out: 'preview' }) : undefined;
}

export function questions() {
  return {
    allowed: reach('portal', 'agents/helpdesk', 'gateway').allowed,
    policies: explain('agents/helpdesk').policies,
    connections: access().connections,
    gained: diff('dist', 'dist').gained,
  };
}

/** Given a path with no manifests, doctor stops before it asks any cluster. */
export async function cannotRun(path: string) {
  try {
    return await doctor({ paths: [path], kubeconfig: `${path}/kubeconfig` });
  } catch (error) {
    if (error instanceof CommandError) return error.message;
    throw error;
  }
}
