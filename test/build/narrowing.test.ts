import { expect, test } from 'vitest';
import { allows } from '../support/access';
import { renderEnv, support } from '../support/render';

const SUPPORT = 'agents/support';
const kubeDns = { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' } };
const SELF_CONFIGURING = { selfConfigure: { enabled: true, allowedActions: ['skills'] } };

const narrowed = (egress: object, cluster = {}, spec = {}) =>
  renderEnv({ cluster, instances: [support(spec, { egress })] });

test('dns: cluster reaches kube-dns and no other resolver', () => {
  const result = narrowed({ dns: 'cluster' });

  expect(allows(result, SUPPORT, kubeDns, 53, 'UDP')).toBe(true);
  expect(allows(result, SUPPORT, kubeDns, 53, 'TCP')).toBe(true);
  expect(allows(result, SUPPORT, '198.51.100.53/32', 53, 'UDP')).toBe(false);
});

test("dns: cluster follows cluster.dns, with that server's port", () => {
  const result = narrowed({ dns: 'cluster' }, { dns: { namespace: 'openshift-dns', port: 5353 } });

  expect(allows(result, SUPPORT, { namespace: 'openshift-dns' }, 5353, 'UDP')).toBe(true);
  expect(allows(result, SUPPORT, kubeDns, 53, 'UDP')).toBe(false);
});

test.each([
  '10.1.1.1/32',
  '172.16.0.1/32',
  '192.168.0.1/32',
  '100.64.0.1/32',
  '169.254.0.0/16',
  'fd00::1/128',
  'fe80::1/128',
  '198.18.0.1/32',
])('https: public does not reach %s', (address) => {
  const result = narrowed({ https: 'public' }, { podCIDRs: ['198.18.0.0/15'], serviceCIDRs: ['10.96.0.0/12'] });

  expect(allows(result, SUPPORT, address, 443)).toBe(false);
});

test('https: public reaches the internet in both families, and no pod', () => {
  const result = narrowed({ https: 'public' });

  expect(allows(result, SUPPORT, '203.0.113.1/32', 443)).toBe(true);
  expect(allows(result, SUPPORT, '2001:db8::1/128', 443)).toBe(true);
  expect(allows(result, SUPPORT, { namespace: 'data' }, 443)).toBe(false);
});

test('https takes a list of peers, or none', () => {
  const viaProxy = narrowed({ https: [{ namespace: 'proxy' }] });

  expect(allows(viaProxy, SUPPORT, { namespace: 'proxy' }, 443)).toBe(true);
  expect(allows(viaProxy, SUPPORT, '203.0.113.1/32', 443)).toBe(false);
  expect(allows(narrowed({ https: 'none' }), SUPPORT, '203.0.113.1/32', 443)).toBe(false);
});

test('narrowed HTTPS keeps a known API server in reach of an agent that needs it, and of no other', () => {
  const cluster = { apiServer: { cidr: '10.0.0.8/30', port: 443 } };

  expect(allows(narrowed({ https: 'public' }, cluster, SELF_CONFIGURING), SUPPORT, '10.0.0.9/32', 443)).toBe(true);
  expect(allows(narrowed({ https: 'public' }, cluster), SUPPORT, '10.0.0.9/32', 443)).toBe(false);
});

test('apiServer: cluster closes port 6443 to all else', () => {
  const result = narrowed({ apiServer: 'cluster' }, { apiServer: { cidrs: ['10.0.0.8/30'] } }, SELF_CONFIGURING);

  expect(allows(result, SUPPORT, '10.0.0.9/32', 6443)).toBe(true);
  expect(allows(result, SUPPORT, '203.0.113.1/32', 6443)).toBe(false);
});

test.each([
  [{ https: [] }, 'invalid-value'],
  [{ dns: 'clutser' }, 'invalid-value'],
  [{ https: ['prometheus'] }, 'unknown-peer'],
  [{ apiServer: 'cluster' }, 'unknown-peer'],
])('%j is an error, and never "anywhere"', (egress, rule) => {
  const result = narrowed(egress, {}, SELF_CONFIGURING);

  expect(result.of(rule)).toHaveLength(1);
  expect(result.files).toEqual({});
});

test.each(['dns', 'https', 'apiServer'])('%s with nothing after it is an error, and not anywhere', (key) => {
  expect(narrowed({ [key]: null }).of('missing-field')).toMatchObject([
    { path: `environments.prod.instances[0].egress.${key}` },
  ]);
});
