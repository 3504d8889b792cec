import { describe, expect, test } from 'vitest';
import { allows } from '../support/access';
import { withOperatorAccess } from '../support/operator-access';
import { renderEnv, support } from '../support/render';

const SUPPORT = 'agents/support';
const cluster = {
  prometheus: { namespace: 'monitoring', podLabels: { app: 'prometheus' } },
  podCIDRs: ['10.244.0.0/16'],
};
const pod = (namespace: string, labels = {}, namespaceLabels?: Record<string, string>) => ({
  namespace,
  labels,
  namespaceLabels,
});
const web = { app: 'web' };

function withPolicy(rules: object, spec = {}) {
  const closed = { ...spec, security: { networkPolicy: { allowSameNamespaceIngress: false } } };
  const instances = [
    support(closed, { supplementalPolicies: [{ name: 'extra', ...rules }] }),
    support({ gateway: { enabled: false } }, { name: 'direct' }),
    support({}, { name: 'proxied' }),
  ];
  return renderEnv(withOperatorAccess({ operator: { install: false }, cluster, instances }));
}

describe('each form of peer admits whom it names, and nobody else', () => {
  test.each<[unknown, any, any]>([
    [{ namespace: 'portal' }, pod('portal'), pod('shop')],
    [{ namespace: 'portal', podLabels: web }, pod('portal', web), pod('portal')],
    [{ namespace: 'portal', podLabels: web }, pod('portal', web), pod('shop', web)],
    [{ namespaces: ['portal', 'shop'] }, pod('shop'), pod('other')],
    [{ namespaces: ['portal'], podLabels: web }, pod('portal', web), pod('portal')],
    [{ allNamespacesExcept: ['shop'] }, pod('portal'), pod('shop')],
    [{ allNamespacesExcept: ['shop'], podLabels: web }, pod('portal', web), pod('portal')],
    [{ namespaceLabels: { team: 'a' } }, pod('portal', {}, { team: 'a' }), pod('portal', {}, { team: 'b' })],
    [{ namespaceLabels: { team: 'a' }, podLabels: web }, pod('x', web, { team: 'a' }), pod('x', {}, { team: 'a' })],
    [{ podLabels: web }, pod('agents', web), pod('portal', web)],
    [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }, '10.2.0.0/16', '10.1.0.1/32'],
    [{ cidr: '2001:db8::/32' }, '2001:db8::1/128', '2001:db9::1/128'],
    ['prometheus', pod('monitoring', { app: 'prometheus' }), pod('monitoring')],
    ['podCIDRs', '10.244.1.1/32', '10.245.1.1/32'],
    [{ podSelector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } }, pod('agents', web), pod('agents')],
    [{ ipBlock: { cidr: '192.0.2.0/24' } }, '192.0.2.1/32', pod('agents')],
  ])('%j', (peer, admitted, refused) => {
    const result = withPolicy({ ingress: [{ from: [peer], ports: [7000] }] });

    expect(allows(result, admitted, SUPPORT, 7000)).toBe(true);
    expect(allows(result, refused, SUPPORT, 7000)).toBe(false);
  });

  test('{"instance":"agents/direct"}', () => {
    // Every instance may send to 443, so only the receiving side decides.
    const result = withPolicy({ ingress: [{ from: [{ instance: 'agents/direct' }], ports: [443] }] });

    expect(allows(result, 'agents/direct', SUPPORT, 443)).toBe(true);
    expect(allows(result, 'agents/proxied', SUPPORT, 443)).toBe(false);
  });

  test.each([['anywhere'], [['anywhere']]])('%j', (from) => {
    const result = withPolicy({ ingress: [{ from, ports: [7000] }] });

    expect([allows(result, pod('any'), SUPPORT, 7000), allows(result, '::/0', SUPPORT, 7000)]).toEqual([true, true]);
    expect(allows(result, pod('any'), SUPPORT, 7001)).toBe(false);
  });
});

describe('each form of port opens what it names', () => {
  const tcp = (port: number | string) => [{ protocol: 'TCP', port }];
  const sidecars = {
    webTerminal: { enabled: true, readOnly: true },
    chromium: { enabled: true },
    observability: { metrics: { port: 9464 } },
  };

  test.each<[unknown, object, unknown]>([
    [[4317], {}, tcp(4317)],
    [['4317'], {}, tcp(4317)],
    [['53/UDP'], {}, [{ protocol: 'UDP', port: 53 }]],
    [['8000-8100'], {}, [{ protocol: 'TCP', port: 8000, endPort: 8100 }]],
    [['8000-8100/SCTP'], {}, [{ protocol: 'SCTP', port: 8000, endPort: 8100 }]],
    [[{ port: 'http' }], {}, tcp('http')],
    [[{ protocol: 'UDP' }], {}, [{ protocol: 'UDP' }]],
    [['all'], {}, undefined],
    ['all', {}, undefined],
    [['gateway'], {}, tcp(18790)],
    [['canvas'], {}, tcp(18794)],
    [['gateway'], { gateway: { enabled: false } }, tcp(18789)],
    [['gateway'], { networking: { service: { ports: [{ name: 'hook', port: 3978 }] } } }, tcp(18790)],
    [['metrics'], sidecars, tcp(9464)],
    [['terminal'], sidecars, tcp(7681)],
    [['chromium'], sidecars, tcp(9222)],
  ])('%j under %j', (ports, spec, expected) => {
    const result = withPolicy({ ingress: [{ from: [{ namespace: 'portal' }], ports }] }, spec);

    expect(result.find('NetworkPolicy', 'support.extra').spec.ingress[0].ports).toEqual(expected);
  });

  test("in egress, a role is each destination's own pod port", () => {
    const result = withPolicy({
      egress: [{ to: [{ instance: 'agents/direct' }, { instance: 'agents/proxied' }], ports: ['gateway'] }],
    });

    expect([18789, 18790].map((port) => allows(result, SUPPORT, 'agents/direct', port))).toEqual([true, false]);
    expect([18789, 18790].map((port) => allows(result, SUPPORT, 'agents/proxied', port))).toEqual([false, true]);
  });
});

describe('a mistake is an error at its place, and never widens access', () => {
  const [from, ports] = [[{ namespace: 'portal' }], ['gateway']];

  test.each<[object, string, RegExp]>([
    [{ from: [], ports }, 'from', /is empty.*anywhere/],
    [{ ports }, 'from', /is missing/],
    [{ from: null, ports }, 'from', /is missing/],
    [{ from, ports: [] }, 'ports', /is empty.*all/],
    [{ from }, 'ports', /is missing/],
    [{ from: [{}], ports }, 'from[0]', /names no peer/],
    [{ from: [null], ports }, 'from[0]', /is empty/],
    [{ from: [{ namespce: 'portal' }], ports }, 'from[0].namespce', /Did you mean.* namespace\b/],
    [{ from: [{ namespace: 'portal', podLabel: web }], ports }, 'from[0].podLabel', /Did you mean podLabels/],
    [{ from: [{ namespace: 'portal', podLabels: {} }], ports }, 'from[0].podLabels', /is empty/],
    [{ from: [{ namespace: 'portal', podLabels: null }], ports }, 'from[0].podLabels', /nothing after it/],
    [{ from: [{ namespace: 'portal', podLabels: undefined }], ports }, 'from[0].podLabels', /nothing after it/],
    [{ from: [{ namespace: 'portal', podLabels: { app: null } }], ports }, 'from[0].podLabels.app', /is empty/],
    [{ from: [{ namespace: null, podLabels: web }], ports }, 'from[0].namespace', /is missing/],
    [{ from: [{ namespace: 'portal', cidr: '10.0.0.0/8' }], ports }, 'from[0].cidr', /cannot stand beside namespace/],
    [
      { from: [{ namespace: 'portal', podSelector: {} }], ports },
      'from[0].podSelector',
      /To narrow this one, write podLabels/,
    ],
    [
      { from: [{ namespaceSelector: { matchExpressions: [] } }], ports },
      'from[0].namespaceSelector.matchExpressions',
      /is empty/,
    ],
    [{ from: ['portal'], ports }, 'from[0]', /write \{namespace: NAME\}/],
    [{ from, ports: 'gateway' }, 'ports', /Put brackets around it/],
    [{ from: [{ namespaces: [] }], ports }, 'from[0].namespaces', /is empty/],
    [{ from: [{ allNamespacesExcept: [] }], ports }, 'from[0].allNamespacesExcept', /is empty/],
    [{ from: [{ namespaceLabels: {} }], ports }, 'from[0].namespaceLabels', /is empty/],
    [
      { from: [{ namespaceSelector: { matchLabels: null } }], ports },
      'from[0].namespaceSelector.matchLabels',
      /nothing after it/,
    ],
    [{ from: [{ cidr: '10.1.2.3/8' }], ports }, 'from[0].cidr', /10\.0\.0\.0\/8.*10\.1\.2\.3\/32/],
    [{ from: [{ cidr: '10.0.0.0/8', except: ['10.0.0.0/8'] }], ports }, 'from[0]', /strictly inside/],
    [{ from: ['promethues'], ports }, 'from[0]', /Did you mean prometheus/],
    [{ from: ['ingressController'], ports }, 'from[0]', /cluster\.ingressController is not set/],
    [{ from: [{ instance: 'agents/drect' }], ports }, 'from[0]', /Did you mean agents\/direct/],
    [{ from: ['anywhere', ...from], ports }, 'from', /no effect/],
    [{ from, ports: ['all', 80] }, 'ports[0]', /no effect/],
    [{ from, ports: [0] }, 'ports[0]', /1 to 65535/],
    [{ from, ports: ['8100-8000'] }, 'ports[0]', /not a port/],
    [{ from, ports: ['gatewy'] }, 'ports[0]', /Did you mean gateway/],
    [{ from, ports: ['terminal'] }, 'ports[0]', /webTerminal\.enabled/],
    [{ from, ports: [{}] }, 'ports[0]', /every TCP port/],
    [{ from, ports: [{ protocol: 'TCP', port: null }] }, 'ports[0].port', /nothing after it/],
    [{ from, ports: [{ port: '9090' }] }, 'ports[0].port', /Remove the quotes/],
  ])('%j', (rule, place, message) => {
    const { findings, files } = withPolicy({ ingress: [rule] });

    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([
      expect.objectContaining({
        path: `environments.prod.instances[0].supplementalPolicies[0].ingress[0].${place}`,
        message: expect.stringMatching(message),
      }),
    ]);
    expect(files).toEqual({});
  });

  test('a role in egress needs peers that are instances', () => {
    expect(withPolicy({ egress: [{ to: from, ports }] }).of('unknown-port')).toHaveLength(1);
  });
});
