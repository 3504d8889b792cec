import { expect, test } from 'vitest';
import { planOperator } from '../../src/commands/init/new-config';

test.each(['ghcr.io/paperclipinc/openclaw-operator', 'mirror.example.com/agents'])(
  "the operator's release is read from %s, and not from a sidecar before it",
  (repository) => {
    const containers = [
      { name: 'proxy', image: 'kube-rbac-proxy:v0.15.0' },
      { name: 'manager', image: `${repository}:v0.39.1` },
    ];
    const deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'operator', labels: { 'app.kubernetes.io/name': 'openclaw-operator' } },
      spec: { template: { spec: { containers } } },
    };

    expect(planOperator({}, { values: undefined, objects: [deployment] }, expect.fail).settings.version).toBe('0.39.1');
  },
);
