import { expect, test } from 'vitest';
import { allows } from '../support/access';
import { QUIET_SPEC, renderEnv } from '../support/render';

const toPort = (port: number) => [{ to: [{ namespace: 'observability' }], ports: [port] }];

const instanceDefaults = {
  namespace: 'agents',
  spec: {
    ...QUIET_SPEC,
    skills: ['a', 'b'],
    resources: { requests: { cpu: '1', memory: '1Gi' } },
    config: { raw: { kept: 1, cleared: 2 } },
    security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } },
  },
  supplementalPolicies: [{ name: 'otel', egress: toPort(4317) }],
};

const withDefaults = (...instances: object[]) =>
  renderEnv({ operator: { install: false }, instanceDefaults, instances });

test('maps merge and lists replace', () => {
  const spec = { skills: ['c'], resources: { requests: { cpu: '2' } }, config: { raw: { cleared: null } } };

  expect(withDefaults({ name: 'support', spec }).find('OpenClawInstance')).toMatchObject({
    metadata: { namespace: 'agents' },
    spec: {
      skills: ['c'],
      resources: { requests: { cpu: '2', memory: '1Gi' } },
      config: { raw: { kept: 1, cleared: null } },
    },
  });
});

const waive = [{ rule: 'blank-key', reason: 'It is meant to inherit.' }];

test('an empty allowlist clears the inherited one, and a blank key that is waived inherits', () => {
  const withList = (name: string, list: unknown) => ({
    name,
    spec: { security: { networkPolicy: { allowedIngressNamespaces: list } } },
  });

  const result = withDefaults(withList('cleared', []), { ...withList('blank', null), waive });

  expect(allows(result, { namespace: 'portal' }, 'agents/cleared', 18790)).toBe(false);
  expect(allows(result, { namespace: 'portal' }, 'agents/blank', 18790)).toBe(true);
});

test('supplemental policies merge by name', () => {
  const result = withDefaults(
    { name: 'adds', supplementalPolicies: [{ name: 'logs', egress: toPort(3100) }] },
    { name: 'changes', supplementalPolicies: [{ name: 'otel', egress: toPort(4318) }] },
    { name: 'drops', supplementalPolicies: [{ name: 'otel', enabled: false }] },
  );
  const openPorts = (name: string) =>
    [3100, 4317, 4318].filter((port) => allows(result, `agents/${name}`, { namespace: 'observability' }, port));

  expect(['adds', 'changes', 'drops'].map(openPorts)).toEqual([[3100, 4317], [4318], []]);
});

test('a fault in the defaults is one finding, at its own place, for all the instances that inherit it', () => {
  const broken = {
    ...instanceDefaults,
    supplementalPolicies: [{ name: 'ops', ingress: [{ from: ['prometheus'], ports: [1] }] }],
  };
  const instances = ['a', 'b', 'c', 'd', 'e'].map((name) => ({
    name,
    supplementalPolicies: [{ name: 'own', egress: toPort(1) }],
  }));

  expect(renderEnv({ instanceDefaults: broken, instances }).of('unknown-peer')).toEqual([
    expect.objectContaining({
      path: 'environments.prod.instanceDefaults.supplementalPolicies[0].ingress[0].from[0]',
      message: expect.stringMatching(/^agents\/a, agents\/b, agents\/c and 2 more: /),
    }),
  ]);
});

test('a fault in the defaults is found where every instance overrides it', () => {
  const result = renderEnv({
    instanceDefaults: { spec: { suspended: 'no' } },
    instances: [{ name: 'a', namespace: 'a', spec: { suspended: true } }],
  });

  expect(result.of('invalid-value')).toMatchObject([{ path: 'environments.prod.instanceDefaults.spec.suspended' }]);
});

test('clusterDefaults is rendered under the one name that the operator reads', () => {
  const { metadata, spec } = renderEnv({ clusterDefaults: { registry: 'mirror.example.com' } }).find(
    'OpenClawClusterDefaults',
  );

  expect([metadata.name, metadata.namespace, spec]).toEqual(['cluster', undefined, { registry: 'mirror.example.com' }]);
});

test('a default that every instance overrides is pointed out', () => {
  const own = (name: string) => ({ name, spec: { skills: [name] } });

  expect(withDefaults(own('a'), own('b')).of('unused-instance-defaults')).toMatchObject([
    { severity: 'info', path: 'environments.prod.instanceDefaults.spec.skills' },
  ]);
  expect(withDefaults(own('a'), { name: 'b' }).of('unused-instance-defaults')).toEqual([]);
});

test('config.raw with nothing after it inherits, as any other key does', () => {
  const result = withDefaults({ name: 'support', spec: { config: { raw: null } } });

  expect(result.find('OpenClawInstance').spec.config.raw).toEqual({ kept: 1, cleared: 2 });
});

test('a blank narrowing that is waived inherits', () => {
  const result = renderEnv({
    instanceDefaults: { ...instanceDefaults, egress: { https: 'none' } },
    instances: [{ name: 'support', egress: { https: null }, waive }],
  });

  expect(allows(result, 'agents/support', { namespace: 'observability' }, 443)).toBe(false);
});

test.each([
  ['supplementalPolicies', { supplementalPolicies: [] }],
  ['allowedIngressNamespaces', { spec: { security: { networkPolicy: { allowedIngressNamespaces: null } } } }],
])('is an error where a blank %s seems to opt out of a default, and does not', (key, own) => {
  const instanceDefaults = {
    spec: { security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } } },
    supplementalPolicies: [{ name: 'db', egress: [{ to: [{ namespace: 'db' }], ports: [5432] }] }],
  };
  expect(renderEnv({ instanceDefaults, instances: [{ name: 'a', namespace: 'b', ...own }] }).of('blank-key')).toEqual([
    expect.objectContaining({ severity: 'error', path: expect.stringMatching(`instances\\[0].*${key}$`) }),
  ]);
});
