import { describe, expect, test } from 'vitest';
import { answerText } from '../../src/commands/report/answer';
import { explanationAsText } from '../../src/commands/report/explanation';
import { matchers } from '../../src/commands/testing/vitest';
import { diff } from '../../src/network/diff/diff';
import { ask } from '../../src/query/answer';
import { explain } from '../../src/query/explanation';
import { listAccess } from '../../src/query/listing';
import { findingsOf, including, manifest, testsOf, withInstance } from '../checks/findings-of';
import { app, pod, policy } from '../network/networks';
import { networkOf } from '../support/network';

expect.extend(matchers);

const bot = pod('agents/bot');
const cilium = (spec: object) =>
  manifest('cilium.io/v2', 'CiliumNetworkPolicy', 'net', { spec: { endpointSelector: {}, ...spec } });
const on = (port: string, more = {}) => ({ toPorts: [{ ports: [{ port, protocol: 'TCP' }], ...more }] });
const DNS = {
  toEntities: ['cluster'],
  toPorts: [{ ports: [{ port: '53' }], rules: { dns: [{ matchPattern: '*' }] } }],
};
const hosts = (...patterns: string[]) =>
  cilium({ egress: [DNS, { toFQDNs: patterns.map((matchPattern) => ({ matchPattern })), ...on('443') }] });
const admin = (name: string, priority: number, ...egress: object[]) =>
  manifest(
    'policy.networking.k8s.io/v1alpha1',
    'AdminNetworkPolicy',
    name,
    { spec: { priority, subject: { namespaces: {} }, egress } },
    '',
  );
const networks = (action: string, ...cidrs: string[]) => ({ action, to: [{ networks: cidrs }] });
const toBlock = (cidr: string, except?: string[]) =>
  policy('agents/out', { egress: [{ to: [{ ipBlock: { cidr, except } }] }] });
const calico = manifest('projectcalico.org/v3', 'NetworkPolicy', 'old');

const answer = (objects: object[], to: any, port: any = 443, from: any = 'agents/bot'): any =>
  ask({ network: networkOf([bot, ...objects] as any) }, { from, to, port });
const caveatsOf = (...question: Parameters<typeof answer>) => answer(...question).caveats.map(({ kind }) => kind);

describe('a host', () => {
  test.each([
    ['api.example.com', 'API.example.com.', 'all'],
    ['api.example.com', 'xapi.example.com', 'none'],
    ['*.example.com', 'a.example.com', 'all'],
    ['*.example.com', 'example.com', 'none'],
    ['*.example.com', 'a.b.example.com', 'none'],
    ['**.example.com', 'a.b.example.com', 'all'],
    ['**.example.com', '*.*.example.com', 'all'],
    ['*.example.com', '**.example.com', 'some'],
    ['api.example.com', '*.example.com', 'some'],
    ['api.example.com', '0.0.0.0/0', 'some'],
    ['api.example.com', 'anywhere', 'some'],
    ['api.example.com', '10.0.0.0/8', 'none'],
  ])('under a rule for %s, of %s is allowed: %s', (pattern, to, extent) =>
    expect(answer([hosts(pattern)], to).extent).toBe(extent),
  );

  test('is reached through the public addresses, and not through a few of them', () => {
    expect(answer([toBlock('0.0.0.0/0', ['10.0.0.0/8', '203.0.113.0/24'])], 'example.com')).toMatchObject({
      allowed: true,
      caveats: [],
    });
    expect(answer([toBlock('10.0.0.0/8')], 'example.com')).toMatchObject({ allowed: false, caveats: [] });
    expect(answer([toBlock('203.0.113.0/24')], 'example.com')).toMatchObject({
      allowed: false,
      caveats: [{ kind: 'host-address' }],
    });
  });

  test('is reached through several rules that open the public addresses together, on the ports that they share', () => {
    const quarters = (...ports: number[]) =>
      policy('agents/out', {
        egress: ports.map((port, at) => ({ to: [{ ipBlock: { cidr: `${at * 64}.0.0.0/2` } }], ports: [{ port }] })),
      });
    const open = answer([quarters(443, 443, 443, 443)], 'example.com');
    expect([open.allowed, open.sides[0].allowedBy.length]).toEqual([true, 4]);
    expect(answer([quarters(443, 443, 443, 443)], 'example.com', 80).extent).toBe('none');
    expect(answer([quarters(443, 80, 22, 25)], 'example.com').verdict).toBe('undecided');
  });

  test('with a private name may have any private address', () => {
    const about = (block: object) => caveatsOf([block], 'metadata.google.internal');
    expect(about(toBlock('169.254.169.254/32'))).toEqual(['host-address']);
    expect(about(toBlock('0.0.0.0/0', ['169.254.0.0/16']))).toEqual(['host-address']);
    expect(about(toBlock('0.0.0.0/0'))).toEqual([]);
  });

  test('of any name may have any address, so that a denial of one proves nothing', () => {
    expect(caveatsOf([hosts('*')], '8.8.8.8')).toEqual(['unknown-peers']);
  });

  test.each(['db.shop.svc', 'db.shop.svc.cluster.local.'])('is not %s, which the internet does not have', (name) => {
    expect(() => answer([toBlock('0.0.0.0/0')], name)).toThrow(/inside the cluster.* Write shop\/db,/);
  });

  test('is no source, and no URL', () => {
    expect(() => answer([], 'agents/bot', 443, 'example.com')).toThrow(/only by its address/);
    expect(() => answer([], 'https://example.com/x')).toThrow(/not a host name/);
  });

  test("is read from GKE's and EKS's kinds, each with its own wildcard", () => {
    const gke = manifest('networking.gke.io/v1alpha1', 'FQDNNetworkPolicy', 'x', {
      spec: {
        podSelector: app('bot'),
        egress: [{ matches: [{ pattern: '*.example.com' }], ports: [{ protocol: 'TCP', port: 443 }] }],
      },
    });
    const eks = manifest('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'x', {
      spec: {
        podSelector: {},
        policyTypes: ['Egress'],
        egress: [{ to: [{ domainNames: ['*.example.com'] }], ports: [{ port: 443 }] }],
      },
    });
    const reached = (object: object) =>
      ['a.example.com', 'a.b.example.com', 'example.org'].map((to) => answer([object], to).allowed);
    expect(reached(gke)).toEqual([true, false, false]);
    expect(reached(eks)).toEqual([true, true, false]);
    expect(answer([gke], 'a.example.com', 80).allowed).toBe(false);
  });

  test('shows in access, explain and diff', () => {
    const [open, one, two] = [
      toBlock('0.0.0.0/0'),
      hosts('a.example.com'),
      hosts('a.example.com', '*.example.org'),
    ].map((each) => networkOf([bot, each]));
    expect(listAccess(one).connections.filter(({ from }) => from === 'agents/bot')).toMatchObject([
      { from: 'agents/bot', to: 'a.example.com', allowed: { TCP: [[443, 443]] } },
    ]);
    expect(explain({ network: one }, 'agents/bot').egress.at(-1)).toMatchObject({
      peer: 'a.example.com',
      policy: 'CiliumNetworkPolicy agents/net',
    });
    expect(diff(one, two)).toMatchObject({ gained: [{ to: '*.example.org' }], lost: [] });
    expect(diff(open, one).gained.map(({ to }) => to)).not.toContain('a.example.com');
  });
});

describe('the reason', () => {
  const ordered = [
    admin('late', 20, networks('Deny', '203.0.113.0/24')),
    admin('early', 10, networks('Allow', '203.0.113.7/32')),
  ];

  test('names the rule that decided, and no policy is suggested against a deny', () => {
    const denied = answer([...ordered, toBlock('0.0.0.0/0')], '203.0.113.8');
    expect(denied).toMatchObject({
      remedies: [],
      sides: [{ allowedBy: [], deniedBy: [{ policy: 'AdminNetworkPolicy late' }] }],
    });
    expect(answerText(denied)).toContain('Egress from agents/bot is denied by:\n  AdminNetworkPolicy late egress[0]');
    expect(answer([...ordered, toBlock('0.0.0.0/0')], '203.0.113.7').sides[0].allowedBy).toEqual([
      { policy: 'AdminNetworkPolicy early', rule: 'egress[0]' },
    ]);
    expect(
      answer([cilium({ egressDeny: [{}, { toEntities: ['world'] }] })], 'example.com').sides[0].deniedBy,
    ).toMatchObject([{ rule: 'egressDeny[1]' }]);
  });

  test('is listed by explain in the order that decides', () => {
    const network = networkOf([bot, ...ordered] as any);
    const text = explanationAsText(explain({ network }, 'agents/bot'), network, (_, plain) => plain);
    expect(text).toMatch(/allow +203.0.113.7\/32 .*\n +deny +203.0.113.0\/24 .*\n.*All else is allowed/);
  });
});

describe('what was not evaluated', () => {
  const nodes = cilium({ egress: [{ toEntities: ['kube-apiserver'] }] });
  const job = manifest('batch/v1', 'CronJob', 'nightly', {
    spec: { jobTemplate: { spec: { template: { spec: {} } } } },
  });

  test.each([
    ['nodes', [nodes], '10.0.0.1'],
    ['unknown-peers', [cilium({ egress: [{ toServices: [{}] }] })], 'shop'],
    ['unknown-peers', [cilium({ egress: [{ toCIDRSet: [{ cidrGroupRef: 'absent' }] }] })], '203.0.113.7'],
    ['unknown-peers', [admin('a', 1, networks('Deny', '10.0.0.0/8'))], 'shop'],
    [
      'priority-tie',
      [admin('a', 1, networks('Allow', '203.0.113.0/24')), admin('b', 1, networks('Deny', '203.0.113.0/24'))],
      '203.0.113.7',
    ],
    ['no-lookup', [cilium({ egress: [{ toFQDNs: [{ matchName: 'example.com' }] }] })], 'example.com'],
    ['foreign-policy', [cilium({ egress: [{ toEntitys: ['world'] }] })], 'example.com'],
    ['foreign-policy', [calico], 'example.com'],
  ])('%s fails both matchers', (kind, objects, to) => {
    expect(caveatsOf(objects, to)).toEqual([kind]);
    expect(() => expect([bot, ...objects]).toDeny('agents/bot', to, 443)).toThrow(/cannot be decided/);
    expect(() => expect([bot, ...objects]).not.toAllow('agents/bot', to, 443)).toThrow(/cannot be decided/);
  });

  test('is no caveat where it could not turn the answer round', () => {
    expect(caveatsOf([nodes], '203.0.113.7')).toEqual([]);
    expect(caveatsOf([calico, policy('shop/closed', {})], 'shop')).toEqual([]);
    expect(caveatsOf([admin('a', 1, networks('Deny', '169.254.0.0/16'))], 'shop')).toEqual([]);
    expect(
      caveatsOf([toBlock('10.0.0.0/8'), manifest('security.istio.io/v1', 'AuthorizationPolicy', 'x')], 'example.com'),
    ).toEqual([]);
  });

  test('HTTP rules are a caveat, and the port counts as open', () => {
    const http = cilium({ egress: [{ toEntities: ['world'], ...on('443', { rules: { http: [{ path: '/' }] } }) }] });
    expect(answer([http], 'example.com')).toMatchObject({ allowed: true, caveats: [{ kind: 'layer-7' }] });
  });

  test('takes in labels that differ from pod to pod', () => {
    const byJob = policy('agents/jobs', { podSelector: { matchLabels: { 'job-name': 'nightly-1' } }, egress: [{}] });
    expect(caveatsOf([job, byJob], '8.8.8.8', 443, 'agents/nightly')).toEqual(['pod-labels']);
    expect(caveatsOf([job, byJob], '8.8.8.8')).toEqual([]);
  });

  test('an expectation fails on an evaluated kind, and on one that is not', () => {
    const entry = { from: 'agents/support', to: '8.8.8.8', port: 22, allowed: false };
    const severities = (object: object) =>
      findingsOf(including([object], withInstance({}, {}, { expect: [entry] }))).flatMap(({ rule, severity }) =>
        rule === 'expect' ? severity : [],
      );
    expect(severities(cilium({ egress: [{ toEntities: ['world'] }] }))).toEqual(['error']);
    expect(severities(cilium({ egress: [{ toEntities: ['world'], ...on('80') }] }))).toEqual([]);
    expect(severities(calico)).toEqual(['error']);
  });
});

describe('invalid-policy', () => {
  const { finds, accepts } = testsOf('invalid-policy');
  const egress = (rule: object) => including([cilium({ egress: [rule] })]);
  const eks = (spec: object) =>
    including([
      manifest('networking.k8s.aws/v1alpha1', 'ApplicationNetworkPolicy', 'x', { spec: { podSelector: {}, ...spec } }),
    ]);
  finds('a port that is not text', egress({ toPorts: [{ ports: [{ port: 443 }] }] }), 'error', 'port');
  finds('a misspelt field', egress({ toFQDN: [] }), 'error', 'toFQDN', 'toFQDNs');
  finds(
    'two kinds of peer',
    egress({ toEntities: ['world'], toCIDR: ['10.0.0.0/8'] }),
    'error',
    'egress[0]',
    'discards',
  );
  finds('a range that is none', egress({ toCIDRSet: [{ cidr: '10.0.0/8' }] }), 'error', 'cidr', 'not a CIDR');
  finds(
    'a URL for a name',
    egress({ toFQDNs: [{ matchName: 'https://example.com' }] }),
    'error',
    'toFQDNs[0]',
    'no scheme',
  );
  finds('no rule', including([cilium({})]), 'error', 'spec', 'no rule');
  finds(
    "another kind's action",
    including([admin('a', 1, networks('Accept', '10.0.0.0/8'))]),
    'error',
    'action',
    'Allow',
  );
  finds('a priority out of range', including([admin('a', 1001)]), 'error', 'priority');
  finds('an EKS rule that would be dropped', eks({ policyTypes: ['Egress'], egress: [{}] }), 'error', 'to', 'drops');
  accepts('sound policies', including([hosts('*.example.com'), admin('a', 1, networks('Deny', '169.254.169.254/16'))]));
});

describe('no-egress', () => {
  const { finds, accepts } = testsOf('no-egress');
  const calling = (value: string) => withInstance({ env: [{ name: 'CRM_URL', value }] }, { egress: { https: 'none' } });
  accepts(
    'a host that a Cilium policy allows',
    including([hosts('*.example.com')], calling('https://crm.example.com')),
  );
  finds('another host', including([hosts('*.example.com')], calling('https://crm.example.org')), 'warning', 'value');
});

test('Tailscale Funnel passes every policy, and shows in reach, explain and diff', () => {
  const instance = (mode: string) =>
    manifest('openclaw.rocks/v1alpha1', 'OpenClawInstance', 'support', {
      spec: { tailscale: { enabled: true, mode } },
    });
  const reach = (mode: string, port: string) =>
    answer([instance(mode), cilium({ ingressDeny: [{ fromEntities: ['all'] }] })], 'agents/support', port, '8.8.8.8');
  expect(reach('funnel', 'gateway')).toMatchObject({
    allowed: true,
    sides: [{ allowedBy: [{ field: 'spec.tailscale.mode' }] }],
    notes: [expect.stringMatching(/Funnel/)],
  });
  expect([reach('funnel', 'metrics').allowed, reach('serve', 'gateway').allowed]).toEqual([false, false]);
  const [served, funnelled] = ['serve', 'funnel'].map((mode) => networkOf([instance(mode)]));
  expect(explain({ network: funnelled }, 'agents/support').ingress[0]).toMatchObject({
    peer: 'any public address',
    policy: 'Tailscale Funnel agents/support',
  });
  expect(diff(served, funnelled).gained[0]).toMatchObject({ to: 'agents/support', allowed: { TCP: [[18790, 18790]] } });
});

describe('admin policies', () => {
  const between = (before: object[], after: object[]) =>
    diff(networkOf([bot, ...before] as any), networkOf([bot, ...after] as any));
  const closed = admin('a', 10, networks('Deny', '0.0.0.0/0'));

  test('that come to have one priority are a caveat of the diff, once', () => {
    const opening = (priority: number) => admin('b', priority, networks('Allow', '8.8.8.0/24'));
    const kindsOf = (before: number, after: number) =>
      between([closed, opening(before)], [closed, opening(after)]).caveats.map(({ kind }) => kind);
    expect(kindsOf(20, 10)).toContain('priority-tie');
    expect(kindsOf(10, 20)).not.toContain('priority-tie');
    expect(kindsOf(10, 10)).toEqual([]);
  });

  test('that deny only IPv4 leave a host undecided, since not every host has IPv6', () => {
    expect(answer([closed], 'example.com')).toMatchObject({
      verdict: 'undecided',
      caveats: [{ kind: 'host-address' }],
    });
    expect(answer([], 'example.com').verdict).toBe('allowed');
  });

  test('that pass give other pods every port, also those that a workload gains', () => {
    const own = policy('agents/own', {
      podSelector: { matchLabels: bot.metadata.labels },
      egress: [{ ports: [{ port: 443 }] }],
    });
    const { gained } = between([own, closed], [own, closed, admin('b', 5, networks('Pass', '8.8.8.0/24'))]);
    expect(gained.map(({ from, allowed }) => [from, allowed.TCP])).toEqual([
      ['agents/bot', [[443, 443]]],
      ['agents:app!=bot', [[1, 65535]]],
    ]);
  });
});

test('a lookup that changes without its host is a caveat of the diff', () => {
  const lookingUp = (...names: string[]) =>
    networkOf([
      bot,
      cilium({
        egress: [
          { ...DNS, toPorts: [{ ports: [{ port: '53' }], rules: { dns: names.map((matchName) => ({ matchName })) } }] },
          { toFQDNs: [{ matchName: 'a.example.com' }] },
        ],
      }),
    ] as any);
  const both = lookingUp('a.example.com', 'b.example.com');
  for (const name of ['a.example.com', 'b.example.com'])
    expect(diff(lookingUp(name), both).caveats).toMatchObject([{ kind: 'partly-compared' }]);
});
