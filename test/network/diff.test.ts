import { describe, expect, test } from 'vitest';
import { diff } from '../../src/network/diff/diff';
import { PortSet, PROTOCOLS } from '../../src/network/sets/port-set';
import { app, inNamespace, NAME, namespace, networkFrom, pod, policy } from './networks';

const api = pod('shop/api');
const guard = (spec, name = 'shop/guard') =>
  policy(name, { podSelector: app('api'), policyTypes: ['Ingress', 'Egress'], ...spec });
const from = (...peers) => guard({ ingress: [{ from: peers, ports: [{ port: 80 }] }] });
const onPorts = (...ports) => guard({ egress: [{ to: [inNamespace('db')], ports }] });
const block = (cidr: string, ...except: string[]) => ({ ipBlock: { cidr, except } });
const portalApp = (name: string) => ({ ...inNamespace('portal'), podSelector: app(name) });
const byTeam = { namespaceSelector: { matchLabels: { team: 'a' } } };
const named = (...values: string[]) => ({
  namespaceSelector: { matchExpressions: [{ key: NAME, operator: 'In', values }] },
});

function line({ from, to, allowed, namedPorts = [] }: any) {
  const ports = PortSet.unionOf(
    PROTOCOLS.flatMap((protocol) => allowed[protocol].map(([a, b]) => PortSet.of(protocol, a, b))),
  );
  return `${from} > ${to} ${[...(ports.isEmpty ? [] : [ports]), ...namedPorts].join(', ')}`;
}

function lines(before, after) {
  const { gained, lost } = diff(networkFrom(api, ...before), networkFrom(api, ...after));
  return [...gained.map((change) => `+ ${line(change)}`), ...lost.map((change) => `- ${line(change)}`)];
}

test.each([
  ['matchLabels for In', [from(inNamespace('portal'))], [from(named('portal'))]],
  ['a list for its peers', [from(named('a', 'b'))], [from(inNamespace('b'), inNamespace('a'))]],
  ['a CIDR for its halves', [from(block('10.0.0.0/8'))], [from(block('10.0.0.0/9'), block('10.128.0.0/9'))]],
  ['a redundant narrower peer', [from(inNamespace('portal'))], [from(inNamespace('portal'), portalApp('web'))]],
  ['the own namespace by name', [from({ podSelector: {} })], [from(inNamespace('shop'))]],
  ['a renamed policy', [guard({})], [guard({}, 'shop/other')]],
  ['a range for its ports', [onPorts({ port: 80, endPort: 81 })], [onPorts({ port: 81 }, { port: 80 })]],
  [
    'a name among all ports',
    [onPorts({ port: 1, endPort: 9 }, { port: 10, endPort: 65535 })],
    [onPorts({}, { port: 'http' })],
  ],
  [
    'a namespace that its labels admit already',
    [namespace('portal', { team: 'a' }), from(byTeam)],
    [namespace('portal', { team: 'a' }), from(byTeam, inNamespace('portal'))],
  ],
])('%s is no change', (_, before, after) => {
  expect(lines(before, after)).toEqual([]);
});

describe('peers that are in no manifest', () => {
  test('admitting a namespace is one gain', () => {
    expect(lines([from(named('a'))], [from(named('a', 'portal'))])).toEqual(['+ portal > shop/api 80']);
  });

  test('a workload among them is listed by name too', () => {
    const web = pod('portal/web');
    expect(lines([web, guard({})], [web, from(inNamespace('portal'))])).toEqual([
      '+ portal > shop/api 80',
      '+ portal/web > shop/api 80',
    ]);
  });

  test('a changed pod selector shows what it adds and drops', () => {
    expect(lines([from(portalApp('web'))], [from(portalApp('ui'))])).toEqual([
      '+ portal:app=ui > shop/api 80',
      '- portal:app=web > shop/api 80',
    ]);
    expect(lines([from(portalApp('web'))], [from(inNamespace('portal'))])).toEqual(['+ portal:app!=web > shop/api 80']);
  });

  test('a port name stays a name', () => {
    expect(lines([onPorts({ port: 80 })], [onPorts({ port: 'dns', protocol: 'UDP' })])).toEqual([
      '+ shop/api > db dns/UDP',
      '- shop/api > db 80',
    ]);
  });

  test('a dropped exception is a gain of just that range', () => {
    expect(lines([from(block('fd00::/8', 'fd00::/120'))], [from(block('fd00::/8'))])).toEqual([
      '+ fd00::-fd00::ff > shop/api 80',
    ]);
  });

  test('labelling a namespace admits it', () => {
    expect(lines([namespace('portal'), from(byTeam)], [namespace('portal', { team: 'a' }), from(byTeam)])).toEqual([
      '+ portal > shop/api 80',
    ]);
  });

  test('admitting a namespace that may not connect at all gains nothing', () => {
    const closed = policy('portal/closed', { policyTypes: ['Egress'] });
    expect(lines([closed, guard({})], [closed, from(inNamespace('portal'))])).toEqual([]);
  });

  test('a policy that selects no workload shows under its selector', () => {
    const over = (...ingress) => policy('db/in', { podSelector: app('sql'), ingress });
    expect(lines([over()], [over({ from: [inNamespace('portal')], ports: [{ port: 'sql' }] })])).toEqual([
      '+ portal > db:app=sql sql',
    ]);
  });

  test('a new label shows whose policies now let them reach the workload', () => {
    const out = policy('portal/out', {
      policyTypes: ['Egress'],
      egress: [{ to: [{ namespaceSelector: {}, podSelector: app('public') }], ports: [{ port: 80 }] }],
    });
    expect(lines([out], [out, pod('shop/api', {}, { app: 'public' })])).toEqual(['+ portal > shop/api 80']);
  });

  test('a change under hundreds of selectors that differ in one label is worked out', () => {
    const open = { ingress: [{ ports: [{ port: 80 }] }] };
    const many = Array.from({ length: 300 }, (_, index) => policy(`db/p${index}`, { podSelector: app(`a${index}`) }));
    const [before, after] = [policy('db/all', {}), policy('db/all', open)].map((all) => networkFrom(...many, all));
    const { gained, caveats } = diff(before!, after!);
    expect(gained).toContainEqual(expect.objectContaining({ from: '*', to: 'db' }));
    expect(caveats).toEqual([]);
  });

  test('a change under too many selectors to work out is a caveat', () => {
    const many = Array.from({ length: 300 }, (_, index) =>
      policy(`db/p${index}`, { podSelector: { matchLabels: { [`a${index}`]: 'on' } } }),
    );
    const { caveats } = diff(networkFrom(...many), networkFrom(...many, policy('db/all', { ingress: [{}] })));
    expect(caveats).toEqual([{ kind: 'unknown-pods', message: expect.stringContaining('db/all') }]);
  });
});

test('a workload that comes with its policy shows its connections and no more', () => {
  const job = [
    pod('shop/job'),
    guard({ podSelector: app('job'), egress: [{ to: [{ podSelector: app('api') }] }] }, 'shop/job'),
  ];
  expect(lines([], job)).toEqual(['+ shop/job > shop/api all', '+ shop/job > shop:app=api all']);
  expect(diff(networkFrom(api, ...job), networkFrom(api)).removed).toMatchObject([{ workload: 'shop/job' }]);
});

test('dropping the last policy loses isolation and opens everything', () => {
  const before = guard({ policyTypes: ['Ingress'] });
  expect(diff(networkFrom(api, before), networkFrom(api)).lostIsolation).toMatchObject([
    { workload: 'shop/api', direction: 'ingress' },
  ]);
  expect(lines([before], [])).toEqual([
    '+ * > shop/api all',
    '+ 0.0.0.0-255.255.255.255 > shop/api all',
    '+ ::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff > shop/api all',
  ]);
});

test('a change that cannot be evaluated is never silent', () => {
  const cilium = (spec) => ({ apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy', metadata: { name: 'x' }, spec });
  expect(diff(networkFrom(cilium({})), networkFrom(cilium({ egress: [] }))).caveats).toMatchObject([
    { kind: 'foreign-change' },
  ]);
  expect(diff(networkFrom(api), networkFrom(pod('shop/api', { hostNetwork: true }))).caveats).toMatchObject([
    { kind: 'host-network' },
  ]);
});

test.each([10, 40])('one more peer beside %i with other keys is one row', (count) => {
  const peers = Array.from({ length: count }, (_, n) => ({
    podSelector: { matchLabels: { [`a${n % 8}`]: `x${n}`, [`b${n % 7}`]: `y${n}` } },
  }));
  const admitting = (...more: object[]) => [guard({ ingress: [{ from: [...peers, ...more] }] })];
  expect(lines(admitting(), admitting({ podSelector: app('new') }))).toEqual(['+ shop:app=new > shop/api all']);
  expect(
    lines(
      admitting(),
      admitting({ podSelector: { matchLabels: { ...peers[3].podSelector.matchLabels, app: 'new' } } }),
    ),
  ).toEqual([]);
});
