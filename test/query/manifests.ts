// Small manifests for the tests of reach, explain, access and diff.

import { expect } from 'vitest';

export const deployment = (namespace: string, name: string, ports: object[] = [], pod: object = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: { template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', ports }], ...pod } } },
});

export const policy = (namespace: string, name: string, spec: object) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name, namespace },
  spec: { podSelector: {}, ...spec },
});

export const service = (namespace: string, name: string, app: string, ports: object[]) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace },
  spec: { selector: { app }, ports },
});

export const instance = (spec: object = {}) => ({
  apiVersion: 'openclaw.rocks/v1alpha1',
  kind: 'OpenClawInstance',
  metadata: { name: 'support', namespace: 'agents' },
  spec,
});

export const list = (...items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });

/** The frontend may reach the cart's port named http, and 10.0.0.0/8 less 10.1.0.0/16 on 443. Nothing else is open. */
export const SHOP = [
  deployment('shop', 'frontend'),
  deployment('shop', 'cart', [{ name: 'http', containerPort: 8080 }]),
  service('shop', 'basket', 'cart', [{ name: 'web', port: 80, targetPort: 'http' }]),
  policy('shop', 'deny', { policyTypes: ['Ingress', 'Egress'] }),
  policy('shop', 'cart', {
    podSelector: { matchLabels: { app: 'cart' } },
    ingress: [{ from: [{ podSelector: { matchLabels: { app: 'frontend' } } }], ports: [{ port: 'http' }] }],
  }),
  policy('shop', 'frontend', {
    podSelector: { matchLabels: { app: 'frontend' } },
    policyTypes: ['Egress'],
    egress: [
      { to: [{ podSelector: {} }] },
      { to: [{ ipBlock: { cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] } }], ports: [{ port: 443 }] },
    ],
  }),
];

/** An instance in `agents` that admits nobody but what `more` adds. */
export const agent = (name: string, more: object = {}) => ({
  name,
  namespace: 'agents',
  spec: {
    image: { tag: '2026.6.1' },
    envFrom: [{ secretRef: { name: 'api-keys' } }],
    security: { networkPolicy: { allowSameNamespaceIngress: false } },
  },
  ...more,
});

export const admitting = (namespace: string) => ({
  supplementalPolicies: [{ name: namespace, ingress: [{ from: [{ namespace }], ports: ['gateway'] }] }],
});

export const configOf = (environments: Record<string, object[]>, more: object = {}) => ({
  'openclaw.config.json': {
    environments: Object.fromEntries(
      Object.entries(environments).map(([name, instances]) => [name, { instances, ...more }]),
    ),
  },
});

export const tcp = (...ranges: [number, number][]) => ({ TCP: ranges, UDP: [], SCTP: [] });

/** The error for which a command exits 2. */
export const cannotRun = (words: string) =>
  expect.objectContaining({ name: 'CommandError', message: expect.stringContaining(words) });
