import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BACK_ENDS, clusterFor, errorsAndWarnings, hostsOf, IMAGE, reaches } from '../hosts/support';
import { allows } from '../support/access';
import { withOperatorAccess } from '../support/operator-access';
import { allowedProbes } from '../support/probe';
import { QUIET_SPEC, renderEnv, support } from '../support/render';

const SUPPORT = 'agents/support';
const PUBLIC = '203.0.113.1/32';
const neighbour = { namespace: 'agents' };
const dnsPod = (app: string) => ({ namespace: 'kube-system', labels: { 'k8s-app': app } });

const SELF_CONFIGURING = { selfConfigure: { enabled: true, allowedActions: ['skills'] } };
const ANTHROPIC = { agents: { defaults: { model: { primary: 'anthropic/claude-sonnet-4-6' } } } };
const sameNamespace = (allowSameNamespaceIngress: boolean) => ({
  security: { networkPolicy: { allowSameNamespaceIngress } },
});

const operator = { install: false };
const agent = (spec = {}, more = {}, cluster = {}) =>
  renderEnv({ operator, cluster, instances: [support({ image: IMAGE, ...spec }, more)] });

describe('an instance that says nothing', () => {
  test('has no finding', () => {
    expect(agent().findings).toEqual([]);
  });

  test('reaches public addresses on 443, and no private one or pod', () => {
    const result = agent();
    expect(allows(result, SUPPORT, PUBLIC, 443)).toBe(true);
    for (const peer of ['169.254.169.254/32', '10.0.0.1/32', 'fd00::1/128', { namespace: 'kube-system' }])
      expect(allows(result, SUPPORT, peer, 443)).toBe(false);
  });

  test.each([
    [dnsPod('kube-dns'), true],
    [dnsPod('coredns'), true],
    [dnsPod('node-local-dns'), true],
    ['10.100.0.10/32', true],
    ['169.254.20.10/32', true],
    ['169.254.169.254/32', true],
    ['198.18.0.10/32', true],
    ['8.8.8.8/32', false],
    ['2001:4860:4860::8888/128', false],
    ['64:ff9b::808:808/128', false],
    [{ namespace: 'portal', labels: { 'k8s-app': 'kube-dns' } }, false],
  ])('may ask %j for names: %s', (peer, allowed) => {
    const result = agent({}, {}, { serviceCIDRs: ['198.18.0.0/16'] });
    expect([allows(result, SUPPORT, peer, 53, 'UDP'), allows(result, SUPPORT, peer, 53)]).toEqual([allowed, allowed]);
  });

  test.each([
    [{ dns: { namespace: 'dns' } }, { namespace: 'dns' }],
    [{ platform: 'k3s' }, dnsPod('kube-dns')],
  ])("asks only the cluster's DNS under %j", (cluster, server) => {
    const result = agent({}, {}, cluster);
    expect(allows(result, SUPPORT, server, 53, 'UDP')).toBe(true);
    expect(allows(result, SUPPORT, '192.168.0.53/32', 53, 'UDP')).toBe(false);
  });

  test('admits nobody, not even its own namespace', () => {
    const result = agent();
    for (const port of [18790, 18794, 9090]) expect(allows(result, neighbour, SUPPORT, port)).toBe(false);
  });

  test('is deployed with none of the defaults in its spec', () => {
    const { spec } = agent().find('OpenClawInstance');
    expect(spec).toEqual({ ...QUIET_SPEC, image: IMAGE, security: { networkPolicy: { enabled: false } } });
  });

  test('is rendered as one that spells the defaults out', () => {
    const spec = { ...SELF_CONFIGURING, ...sameNamespace(false), networking: { metricsIngress: { from: 'None' } } };
    const egress = { dns: 'private', https: 'public', apiServer: 'private' };
    expect(agent(SELF_CONFIGURING).objects).toEqual(agent(spec, { egress }).objects);
  });

  test('is no different when it is included', () => {
    const { spec, ...metadata } = support({ image: IMAGE });
    const manifest = { apiVersion: 'openclaw.rocks/v1alpha1', kind: 'OpenClawInstance', metadata, spec };
    expect(renderEnv({ operator, include: ['a.yaml'] }, { 'a.yaml': manifest }).objects).toEqual(agent().objects);
  });

  test("is seen as closed by a guardrail, whatever the CRD's defaults are", () => {
    const require = `!object.spec.security.networkPolicy.allowSameNamespaceIngress && object.spec.networking.metricsIngress.from == 'None'`;
    const errors = (spec: object) =>
      errorsAndWarnings(
        renderEnv({
          operator: { ...operator, version: '0.40.0' },
          guardrails: [{ name: 'closed', reason: 'Agents share namespaces.', require }],
          instances: [support(spec)],
        }),
      );
    expect([errors({}), errors(sameNamespace(true))]).toEqual([[], ['error guardrail']]);
  });
});

test.each([
  [true, undefined, true],
  [false, undefined, false],
  [false, {}, false],
  [true, { from: 'None' }, false],
  [undefined, { from: 'SameNamespace' }, true],
])('under allowSameNamespaceIngress: %s and metricsIngress: %j, neighbours read metrics: %s', (own, metrics, reads) => {
  const result = agent({
    ...(own !== undefined && sameNamespace(own)),
    ...(metrics && { networking: { metricsIngress: metrics } }),
  });
  expect(allows(result, neighbour, SUPPORT, 9090)).toBe(reads);
  expect(allows(result, neighbour, SUPPORT, 18790)).toBe(own === true);
});

describe('port 6443', () => {
  test.each(['none', 'public', 'anywhere'])('is open only to private addresses under https: %s', (https) => {
    const result = agent(SELF_CONFIGURING, { egress: { https } });
    const peers = ['10.0.0.1/32', PUBLIC, '169.254.169.254/32'];
    expect(peers.map((peer) => allows(result, SUPPORT, peer, 6443))).toEqual([true, false, false]);
  });

  test('is open only to the API server where that is known', () => {
    const result = agent(SELF_CONFIGURING, { egress: { https: 'none' } }, { apiServer: { cidr: '10.0.0.1/32' } });
    const peers = ['10.0.0.1/32', '10.0.0.2/32', PUBLIC];
    expect(peers.map((peer) => allows(result, SUPPORT, peer, 6443))).toEqual([true, false, false]);
    expect(errorsAndWarnings(result)).toEqual([]);
  });

  test('is closed to an agent that does not call the API server', () => {
    expect(allows(agent(), SUPPORT, '10.0.0.1/32', 6443)).toBe(false);
  });

  test('has a warning that names the key, where the API server may be cut off', () => {
    expect(agent(SELF_CONFIGURING).of('no-egress')).toMatchObject([
      { message: expect.stringMatching(/only to private addresses\. Set cluster\.apiServer/) },
    ]);
  });
});

describe.each(BACK_ENDS)('under hostEgress: %s', (backEnd) => {
  const calling = (raw: object, more = {}) => agent({ config: { raw } }, more, clusterFor(backEnd));

  test('an agent reaches the hosts that it needs and no other, with no warning', () => {
    const result = calling(ANTHROPIC);
    expect(hostsOf(result)).toEqual(['api.anthropic.com']);
    expect(allows(result, SUPPORT, PUBLIC, 443)).toBe(false);
    expect(errorsAndWarnings(result)).toEqual([]);
  });

  test('a host on another port than 443 is opened only once the config asks for needed', () => {
    const raw = {
      ...ANTHROPIC,
      models: { providers: { own: { baseUrl: 'https://llm.example.com:8443/v1', models: [] } } },
    };
    expect(reaches(calling(raw), 'llm.example.com', 8443)).toBe(false);
    expect(calling(raw).of('no-egress')).toMatchObject([{ message: expect.stringContaining('8443') }]);
    expect(reaches(calling(raw, { egress: { https: ['needed'] } }), 'llm.example.com', 8443)).toBe(true);
  });

  test('the deployed spec changes only where it must point at a proxy', () => {
    const { env, ...spec } = calling(ANTHROPIC).find('OpenClawInstance').spec;
    expect(spec).toEqual(calling(ANTHROPIC, { egress: { https: 'anywhere' } }).find('OpenClawInstance').spec);
    expect(env !== undefined).toBe(backEnd === 'proxy');
  });

  test('the fix for an unknown host keeps needed in the list', () => {
    expect(agent({}, {}, clusterFor(backEnd)).of('needed-host-unknown')).toMatchObject([
      { message: expect.stringContaining('Set egress.https to [needed, {host: NAME}]') },
    ]);
  });

  test('an instance whose policy the operator makes gets no list, and no error', () => {
    expect(errorsAndWarnings(calling(ANTHROPIC, { policy: 'operator' }))).toEqual([]);
  });
});

describe.each(['0.38.3', '0.39.0', '0.40.0'])("on %s, the lines that give the operator's access", (version) => {
  const operated = (spec = {}, more = {}) => ({
    operator: { ...operator, version },
    instances: [support({ image: IMAGE, ...spec }, { policy: 'operator', ...more })],
  });

  test('are fine beside policy: operator, and reach the cluster only where its CRD has the field', () => {
    const result = renderEnv(withOperatorAccess(operated()));
    expect(result.findings).toEqual([]);
    expect(allows(result, neighbour, SUPPORT, 18790)).toBe(true);
    expect(result.find('OpenClawInstance').spec.security).toEqual(
      version === '0.40.0' ? sameNamespace(true).security : undefined,
    );
  });

  test('leave it an error to narrow there', () => {
    const result = renderEnv(withOperatorAccess(operated(sameNamespace(false), { egress: { dns: 'private' } })));
    expect(result.of('needs-static-policy')).toHaveLength(version === '0.40.0' ? 1 : 2);
  });
});

test("the defaults allow nothing that the operator's access does not, and deploy the same spec", () => {
  const some = (choices: Record<string, unknown[]>) =>
    fc.record(Object.fromEntries(Object.entries(choices).map(([key, values]) => [key, fc.constantFrom(...values)])), {
      requiredKeys: [],
    });
  const spec = some({
    selfConfigure: [SELF_CONFIGURING.selfConfigure],
    chromium: [{ enabled: true }],
    security: [sameNamespace(true).security, { networkPolicy: { allowedIngressNamespaces: ['portal'] } }],
    networking: [{ metricsIngress: { from: 'AllowedPeers', allowedNamespaces: ['monitoring'] } }],
  });
  const egress = some({ dns: ['anywhere', 'cluster'], https: ['anywhere', 'public', 'none'] });
  const cluster = some({
    dns: [{ cidr: '169.254.20.10/32' }],
    apiServer: [{ cidr: '10.0.0.1/32' }, { cidr: '198.51.100.1/32', port: 443 }],
    serviceCIDRs: [['198.18.0.0/16']],
  });
  const policiesOf = ({ objects }) => objects.filter(({ kind }) => kind === 'NetworkPolicy');
  const onePerPort = (probe: string) => {
    const end = probe.lastIndexOf(' ');
    return probe
      .slice(end + 1)
      .split(',')
      .map((port) => `${probe.slice(0, end)} ${port}`);
  };
  const property = fc.property(spec, egress, cluster, (spec, egress, cluster) => {
    const environment = JSON.parse(JSON.stringify({ operator, cluster, instances: [support(spec, { egress })] }));
    const [closed, open] = [renderEnv(environment), renderEnv(withOperatorAccess(environment))];
    const both = [...policiesOf(closed), ...policiesOf(open)];
    const probes = (result) =>
      allowedProbes(policiesOf(result), { name: 'support', namespace: 'agents' }, both).flatMap(onePerPort);
    const before = new Set(probes(open));
    expect(probes(closed).filter((probe) => !before.has(probe))).toEqual([]);
    expect(closed.find('OpenClawInstance')).toEqual(open.find('OpenClawInstance'));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});
