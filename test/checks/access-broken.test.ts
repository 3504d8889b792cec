import { describe, expect, test } from 'vitest';
import { ADMITS_NAMESPACE } from '../support/operator-access';
import { from, messagesOf, policy, to, withIncluded } from '../support/policies';
import { renderEnv, support } from '../support/render';

const allow = (networkPolicy: object) => ({ security: { networkPolicy } });
const extra = (rules: object) => ({ supplementalPolicies: [{ name: 'extra', ...rules }] });
const one = (rule: string, spec: object, more = {}, environment = {}) =>
  messagesOf(renderEnv({ instances: [support(spec, more)], ...environment }), rule);
const saying = (pattern: RegExp) => [expect.stringMatching(pattern)];

describe('ingress-not-admitted', () => {
  const rule = 'ingress-not-admitted';
  const tls = [{ secretName: 'tls' }];
  const ingress = { networking: { ingress: { enabled: true, hosts: [{ host: 'a.example.com' }], tls } } };
  const route = (namespace?: string) => ({
    networking: { httpRoute: { enabled: true, parentRefs: [{ name: 'main', namespace }] } },
  });
  const nginx = { cluster: { ingressController: { namespace: 'nginx' } } };
  const portal = allow({ allowedIngressNamespaces: ['portal'] });

  test('names the namespace to admit', () => {
    expect(one(rule, { ...ingress, ...portal }, {}, nginx)).toEqual(saying(/18790.*Add nginx to/));
    expect(one(rule, route('gateways'))).toEqual(saying(/HTTPRoute.*Add gateways to/));
  });
  test('is one finding for all the hosts of an Ingress', () => {
    const hosts = [{ host: 'a.example.com' }, { host: 'b.example.com' }];
    expect(one(rule, { networking: { ingress: { enabled: true, hosts, tls } } })).toHaveLength(1);
  });
  test('is quiet once the controller is admitted, by any policy', () => {
    const admits = extra({ ingress: [{ from: ['ingressController'], ports: ['gateway'] }] });
    expect(one(rule, ingress, admits, nginx)).toEqual([]);
    expect(one(rule, { ...route('portal'), ...portal })).toEqual([]);
    expect(one(rule, { ...route(), ...ADMITS_NAMESPACE })).toEqual([]);
  });
  test('takes anything from outside for a controller that is not known', () => {
    expect(one(rule, ingress)).toEqual(saying(/anything outside/));
    expect(one(rule, { ...ingress, ...portal })).toEqual([]);
  });
  test('a controller on the host network is admitted by address', () => {
    const onHost = { cluster: { ingressController: { cidr: '10.1.0.0/16' } } };
    expect(one(rule, { ...ingress, ...portal }, {}, onHost)).toEqual(saying(/allowedIngressCIDRs/));
    expect(one(rule, { ...ingress, ...allow({ allowedIngressCIDRs: ['10.0.0.0/8'] }) }, {}, onHost)).toEqual([]);
  });
});

test.each(['LoadBalancer', 'NodePort'])('a %s Service needs an admitted address', (type) => {
  const spec = { networking: { service: { type } } };
  expect(one('ingress-not-admitted', spec)).toEqual(saying(/allowedIngressCIDRs/));
  expect(one('ingress-not-admitted', { ...spec, ...allow({ allowedIngressCIDRs: ['192.0.2.0/24'] }) })).toEqual([]);
});

test('a ServiceMonitor needs its Prometheus on the metrics port', () => {
  const rule = 'ingress-not-admitted';
  const monitored = { observability: { metrics: { serviceMonitor: { enabled: true } } } };
  const listed = { ...monitored, ...allow({ allowedIngressNamespaces: ['monitoring'] }) };
  const known = { cluster: { prometheus: { namespace: 'monitoring' } } };
  const metricsIngress = { from: 'AllowedPeers', allowedNamespaces: ['monitoring'] };
  expect(one(rule, listed, {}, known)).toEqual(saying(/metricsIngress.*\[monitoring]/));
  expect(one(rule, listed)).toEqual(saying(/anything outside/));
  expect(one(rule, monitored, { policy: 'operator' }, known)).toEqual(saying(/supplemental/));
  expect(one(rule, listed, { policy: 'operator' }, known)).toEqual([]);
  expect(one(rule, { ...monitored, networking: { metricsIngress } }, {}, known)).toEqual([]);
});

describe('no-egress', () => {
  const calls = (baseUrl: string, more = {}) => one('no-egress', { config: { raw: { model: { baseUrl } } } }, more);
  const toModels = extra({ egress: [{ to: [{ namespace: 'models', podLabels: { app: 'x' } }], ports: [8000] }] });

  test.each([
    ['http://vllm.models.svc.cluster.local:8000/v1', '{namespace: models}], ports: [8000]'],
    ['http://vllm-0.vllm.models.svc', '{namespace: models}], ports: [80]'],
    ['vllm.models:8000', '{namespace: models}'],
    ['redis://cache', '{namespace: agents}], ports: [6379]'],
    ['http://10.1.2.3:11434', '{cidr: 10.1.2.3/32}'],
    ['http://[fd00::1]:11434', '{cidr: fd00::1/128}'],
    ['https://api.example.com:8443', 'ports: [8443]'],
  ])('%s needs a rule', (url, fix) => expect(calls(url)).toEqual([expect.stringContaining(fix)]));

  test.each([
    'http://localhost:8080',
    'http://127.0.0.1:8080',
    'http://[::1]:8080',
    'http://${HOST}:8080',
    'http://vllm.${NS}.svc:8080',
    'https://api.example.com/v1',
    'http://support:18789',
    'See http://wiki.docs.svc:8080 for more',
    'postgres://me:123/x@db.data.svc',
  ])('%s needs none', (url) => expect(calls(url)).toEqual([]));

  test('a rule that could match the namespace counts, on that port only', () => {
    expect(calls('http://vllm.models:8000', toModels)).toEqual([]);
    expect(calls('http://vllm.models:8001', toModels)).toHaveLength(1);
    expect(calls('http://vllm.other:8000', toModels)).toHaveLength(1);
  });
  test('public HTTPS does not reach into the cluster', () => {
    const narrowed = { egress: { https: 'public' } };
    expect(calls('https://vault.security.svc', narrowed)).toHaveLength(1);
    expect(calls('https://10.0.0.1', narrowed)).toHaveLength(1);
    expect(calls('https://example.com', narrowed)).toEqual([]);
    expect(calls('https://example.technology', narrowed)).toEqual([]);
  });
  test('prints no credential, path or query', () => {
    const [message] = calls('postgres://alice:${DB_PASSWORD}@db.data.svc/ledger?tenant=abc123');
    expect(message).toContain('db.data.svc on port 5432');
    expect(message).not.toMatch(/alice|DB_PASSWORD|ledger|abc123/);
  });
  test('ignores what is not a destination', () => {
    const raw = { model: 'llama3:8', allowedOrigins: ['http://ui:3000'], off: { enabled: false, url: 'http://x:1' } };
    expect(one('no-egress', { config: { raw } })).toEqual([]);
  });
  test('reads the ClusterDefaults, unless the instance overrides the variable', () => {
    const variable = (value: string) => ({ env: [{ name: 'OTEL_EXPORTER_OTLP_ENDPOINT', value }] });
    const environment = { clusterDefaults: variable('otel.observability:4317') };
    expect(one('no-egress', {}, {}, environment)).toEqual(saying(/4317/));
    expect(one('no-egress', variable('localhost:4317'), {}, environment)).toEqual([]);
  });
  test('reads included ClusterDefaults, and the other containers of the pod', () => {
    const env = [{ name: 'OTEL_EXPORTER_OTLP_ENDPOINT', value: 'otel.observability:4317' }];
    const defaults = {
      apiVersion: 'openclaw.rocks/v1alpha1',
      kind: 'OpenClawClusterDefaults',
      metadata: { name: 'cluster' },
      spec: { env },
    };
    expect(messagesOf(withIncluded([defaults]), 'no-egress')).toEqual(saying(/4317/));
    expect(one('no-egress', { sidecars: [{ name: 'logs', image: 'logs:1', env }] })).toEqual(saying(/4317/));
    expect(one('no-egress', { initContainers: [{ name: 'seed', image: 'seed:1', env }] })).toEqual(saying(/4317/));
  });
  test('follows a Service of the render to its pod port, and asks both sides', () => {
    const ask = (more: object, namespace: string) => {
      const caller = support({ env: [{ name: 'PEER', value: `ws://research.${namespace}:18789` }] }, more);
      return messagesOf(
        renderEnv({ instances: [caller, support(ADMITS_NAMESPACE, { name: 'research', namespace })] }),
        'no-egress',
      );
    };
    const out = (namespace: string) => extra({ egress: [{ to: [{ namespace }], ports: [18790] }] });
    expect(ask({}, 'agents')).toEqual(saying(/pod port 18790/));
    expect(ask(out('agents'), 'agents')).toEqual([]);
    expect(ask(out('lab'), 'lab')).toEqual(saying(/no policy of lab\/research admits/));
  });
});

test('a rule towards another instance needs the other side too', () => {
  const out = extra({ egress: [{ to: [{ instance: 'lab/research' }], ports: ['gateway'] }] });
  const into = extra({ ingress: [{ from: [{ instance: 'agents/support' }], ports: ['gateway'] }] });
  const ask = (a: object, b: object) =>
    messagesOf(
      renderEnv({ instances: [support({}, a), support({}, { name: 'research', namespace: 'lab', ...b })] }),
      'refused-by-peer',
    );
  expect(ask(out, {})).toEqual(saying(/Give lab\/research .* ingress/));
  expect(ask({}, into)).toEqual(saying(/Give agents\/support .* egress/));
  expect(ask(out, into)).toEqual([]);
});

test('narrowed HTTPS needs to know the API server when the pod calls it', () => {
  const [rule, spec, more] = ['no-egress', { tailscale: { enabled: true } }, { egress: { https: 'public' } }];
  expect(one(rule, spec, more)).toEqual(saying(/cluster.apiServer/));
  expect(one(rule, spec, more, { cluster: { apiServer: { cidr: '10.0.0.1/32' } } })).toEqual([]);
  expect(one(rule, spec, { egress: { https: 'anywhere' } })).toEqual([]);
});

test('an agent without DNS gets a notice', () => {
  const spec = allow({ allowDNS: false });
  expect(one('no-egress', spec)).toHaveLength(1);
  expect(one('no-egress', spec, extra({ egress: [{ to: ['dns'], ports: ['53/UDP'] }] }))).toEqual([]);
});

describe('not-the-pod-port', () => {
  const rule = 'not-the-pod-port';
  const admit = (...ports: unknown[]) => extra({ ingress: [{ from: [{ namespace: 'portal' }], ports }] });

  test.each([
    [18789, /18789.*18790/],
    [18793, /18793.*18794/],
    [{ port: 'gateway' }, /named gateway.*18790/],
  ])('%j is not what the policy sees', (port, pattern) => expect(one(rule, {}, admit(port))).toEqual(saying(pattern)));

  test('is quiet for the role, without the proxy, and beside the pod port', () => {
    expect(one(rule, {}, admit('gateway', { port: 'metrics' }))).toEqual([]);
    expect(one(rule, { gateway: { enabled: false } }, admit(18789, { port: 'canvas' }))).toEqual([]);
    expect(one(rule, {}, admit(18789, 18790))).toEqual([]);
  });
  test('knows custom Service ports', () => {
    const spec = { networking: { service: { ports: [{ name: 'web', port: 80, targetPort: 3000 }] } } };
    expect(one(rule, spec, admit(80))).toEqual(saying(/Write 3000/));
  });
  test("checks a client's egress as well", () => {
    const client = policy({ podSelector: {}, egress: [to('agents', 18789)] }, 'client', 'portal');
    expect(messagesOf(withIncluded([client]), rule)).toEqual(saying(/Write 18790/));
  });
});

test('an included policy should select something', () => {
  const ask = (matchLabels: object, namespace?: string) =>
    messagesOf(withIncluded([policy({ podSelector: { matchLabels } }, 'p', namespace)]), 'selects-nothing');
  expect(ask({ 'app.kubernetes.io/instance': 'suport' })).toEqual(saying(/Did you mean support/));
  expect(ask({ app: 'openclaw' }, 'portal')).toEqual(saying(/No instance is in portal/));
  expect(ask({ app: 'web' }, 'portal')).toEqual([]);
  expect(ask({ 'statefulset.kubernetes.io/pod-name': 'support-0' })).toEqual([]);
  expect(ask({ 'app.kubernetes.io/name': 'openclaw' })).toEqual([]);
});

test('a namespace has a name label only if someone sets it', () => {
  const byName = [policy({ ingress: [{ from: [{ namespaceSelector: { matchLabels: { name: 'portal' } } }] }] })];
  const labelled = { namespaces: { portal: { labels: { name: 'portal' } } } };
  expect(messagesOf(withIncluded(byName), 'unset-namespace-label')).toEqual(saying(/metadata.name: portal/));
  expect(messagesOf(withIncluded(byName, {}, labelled), 'unset-namespace-label')).toEqual([]);
  expect(messagesOf(withIncluded([policy({ ingress: [from('portal', 18790)] })]), 'unset-namespace-label')).toEqual([]);
});

test('a default deny cuts off the backup Jobs until a policy lets them out', () => {
  const deny = policy({ podSelector: {}, policyTypes: ['Egress'] }, 'default-deny');
  const jobs = policy(
    { podSelector: { matchLabels: { job: 'backup' } }, egress: [{ ports: [{ port: 443 }] }] },
    'jobs',
  );
  const spec = { backup: { schedule: '0 3 * * *' } };
  expect(messagesOf(withIncluded([deny], spec), 'backup-cut-off')).toEqual(saying(/default-deny/));
  expect(messagesOf(withIncluded([deny, jobs], spec), 'backup-cut-off')).toEqual([]);
  expect(messagesOf(withIncluded([deny], { restoreFrom: 'backups/a' }), 'backup-cut-off')).toHaveLength(1);
  expect(messagesOf(withIncluded([deny]), 'backup-cut-off')).toEqual([]);
});
