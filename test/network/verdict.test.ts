import { describe, expect, test } from 'vitest';
import { parseCidr } from '../../src/kube/cidr';
import { accessCaveats, Caveat, verdictCaveats } from '../../src/network/caveats';
import { ask } from '../../src/query/answer';
import { explain } from '../../src/query/explanation';
import { app, inNamespace, namespace, networkFrom, pod, policy, tcp } from './networks';

const web = pod('portal/web');
const api = pod('shop/api', { containers: [{ ports: [{ name: 'http', containerPort: 8080 }] }] });
const admit = (...ingress) => policy('shop/in', { ingress });
const denyEgress = policy('portal/out', { policyTypes: ['Egress'] });
const block = (cidr: string, ...except: string[]) => ({ ipBlock: { cidr, except } });

function caveatsOf(objects, { from = 'portal/web', to = 'shop/api', port = tcp(80) }: any = {}) {
  const network = networkFrom(web, api, ...objects);
  const end = (given) => (typeof given === 'string' ? (parseCidr(given) ?? network.find(given)[0]) : given);
  return verdictCaveats(network, { from: end(from), to: end(to), port });
}

const answer = (objects, from = 'portal/web') =>
  ask({ network: networkFrom(web, api, ...objects) }, { from, to: 'shop/api', port: 80 });

test('a verdict names the very policy and the rule that allow a connection', () => {
  const allowing = admit({ ports: [{ port: 1 }] }, { from: [inNamespace('portal')] });
  expect(answer([allowing])).toMatchObject({
    allowed: true,
    sides: [
      { direction: 'egress', isolatedBy: [], allowedBy: [] },
      { direction: 'ingress', allowedBy: [{ policy: 'shop/in', rule: 'ingress[1]' }] },
    ],
  });
});

test('a denial names the side that blocks', () => {
  expect(answer([denyEgress])).toMatchObject({
    allowed: false,
    sides: [{ extent: 'none', isolatedBy: ['portal/out'] }, { extent: 'all' }],
  });
});

test('an empty egress list isolates nothing unless policyTypes says so', () => {
  expect(answer([policy('portal/out', { egress: [] })])).toMatchObject({ allowed: true });
});

test('a range is allowed only if all of it is, by however many rules', () => {
  const [low, high] = [{ from: [block('10.0.0.0/9')] }, { from: [block('10.128.0.0/9')] }];
  expect(answer([admit(low, high)], '10.0.0.0/8')).toMatchObject({ allowed: true, extent: 'all' });
  expect(answer([admit(low)], '10.0.0.0/8')).toMatchObject({ allowed: false, extent: 'some' });
});

test('the ports between two ends are those that both sides open', () => {
  const egress = [{ ports: [{ port: 8000, endPort: 9000 }] }];
  const network = networkFrom(
    web,
    api,
    admit({ ports: [{ port: 'http' }, { port: 80 }] }),
    policy('portal/out', { egress }),
  );
  expect(String(network.portsBetween(network.find('portal/web')[0], network.find('shop/api')[0]))).toBe('8080');
});

test('an explanation lists each peer, with port names looked up for ingress and kept for egress', () => {
  const [peers, ports] = [[inNamespace('portal'), block('10.0.0.0/8', '10.1.0.0/16')], [{ port: 'http' }]];
  const network = networkFrom(
    api,
    policy('shop/both', { ingress: [{ from: peers, ports }], egress: [{ to: peers, ports }, {}] }),
  );
  const table = (direction) =>
    explain({ network }, 'shop/api')[direction].map(({ rule, peer, ports }) => [rule, peer, ports].join(' | '));
  expect(table('ingress')).toEqual(['ingress[0] | portal | 8080', 'ingress[0] | 10.0.0.0/8 except 10.1.0.0/16 | 8080']);
  expect(table('egress')).toEqual(['egress[0] | portal | the port named http', 'egress[1] | anywhere | all']);
});

describe('caveats', () => {
  const byTeam = admit({ from: [{ namespaceSelector: { matchLabels: { team: 'a' } } }] });
  const range = { ports: [{ port: 70, endPort: 90 }] };
  const onHost = pod('portal/web', { hostNetwork: true });
  const calico = (namespace: string) => ({
    apiVersion: 'projectcalico.org/v3',
    kind: 'NetworkPolicy',
    metadata: { name: 'x', namespace },
  });
  const admin = {
    apiVersion: 'policy.networking.k8s.io/v1alpha1',
    kind: 'AdminNetworkPolicy',
    metadata: { name: 'x' },
  };
  const toHttp = policy('portal/out', { egress: [{ ports: [{ port: 'http' }] }] });
  const sctp = { protocol: 'SCTP', port: 80 };

  test.each([
    ['host-network', [onHost, admit({ from: [inNamespace('portal')] })], {}],
    ['sctp', [admit({ ports: [sctp] })], { port: sctp }],
    ['end-port', [admit(range)], {}],
    ['namespace-labels', [byTeam], {}],
    ['foreign-policy', [calico('shop')], {}],
    ['discarded-policy', [{ ...calico('shop'), apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy' }], {}],
    ['foreign-policy', [admin], {}],
  ])('%s is raised for a verdict and for a listing', (kind, objects, question) => {
    expect(caveatsOf(objects, question)).toMatchObject([{ kind }]);
    expect(accessCaveats(networkFrom(web, api, ...objects))).toMatchObject([{ kind }]);
  });

  test('an ipBlock that may cover pods leaves a verdict to the plugin, and is a caveat of a listing', () => {
    const byBlock = admit({ from: [block('10.0.0.0/8')] });
    expect(answer([byBlock])).toMatchObject({
      verdict: 'undecided',
      caveats: [{ kind: 'plugin' }, { kind: 'ip-block' }],
    });
    expect(accessCaveats(networkFrom(web, api, byBlock))).toMatchObject([{ kind: 'ip-block' }]);
  });

  test.each([
    ['is public', [admit({ from: [block('203.0.113.0/24')] })]],
    ['is for another port', [admit({ from: [block('10.0.0.0/8')], ports: [{ port: 1 }] })]],
    ['is on one side, and the other denies', [admit({ from: [block('10.0.0.0/8')] }), denyEgress]],
  ])('there is none when an ipBlock %s', (_, objects) => {
    expect(answer(objects)).toMatchObject({ verdict: 'denied', caveats: [] });
  });

  test('those of one kind become one, whose JSON has only its kind and message', () => {
    const merged = Caveat.merge(['b', 'a', 'b'].map((name) => new Caveat('sctp', name)));
    expect(JSON.parse(JSON.stringify(merged))).toEqual([
      { kind: 'sctp', message: 'Not every network plugin enforces a and b for SCTP.' },
    ]);
  });

  test('a pod that seems cut off from itself, and a port name on an unknown pod, are in doubt', () => {
    expect(caveatsOf([admit()], { from: 'shop/api' })).toMatchObject([{ kind: 'self' }]);
    expect(caveatsOf([toHttp], { to: { namespace: 'other', labels: {} } })).toMatchObject([{ kind: 'named-port' }]);
  });

  test.each([
    ['anyone is admitted, a node too', [onHost, admit({})], {}],
    ['another rule opens the port without a range', [admit(range, { ports: [{ port: 80 }] })], {}],
    ['a manifest gives the namespace', [byTeam, namespace('portal')], {}],
    [
      'the question gives the labels',
      [byTeam],
      { from: { namespace: 'p', labels: {}, namespaceLabels: { team: 'a' } } },
    ],
    [
      'the pod labels rule the peer out',
      [admit({ from: [{ namespaceSelector: app('a'), podSelector: app('b') }] })],
      {},
    ],
    ['the unevaluated policy is elsewhere', [calico('other')], {}],
  ])('there is none when %s', (_, objects, question) => {
    expect(caveatsOf(objects, question)).toEqual([]);
  });
});
