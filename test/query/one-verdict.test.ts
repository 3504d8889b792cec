import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { explain, reach, render } from '../../src/index';
import { tempFolder } from '../support/command';
import { renderEnv, support } from '../support/render';

const AGENT = 'agents/support';
const own = (kind: string, apiVersion: string, spec: object, annotations?: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'own', namespace: 'agents', annotations },
  spec,
});
const raw = (spec: object, annotations?: object) =>
  own('NetworkPolicy', 'networking.k8s.io/v1', { podSelector: {}, ...spec }, annotations);
const cilium = (spec: object, annotations?: object) =>
  own('CiliumNetworkPolicy', 'cilium.io/v2', { endpointSelector: {}, ...spec }, annotations);
const block = (cidr: string, ...except: string[]) => ({ ipBlock: { cidr, ...(except.length > 0 && { except }) } });
const calling = (to: unknown, ports: unknown) => ({
  supplementalPolicies: [{ name: 'out', egress: [{ to: [to], ports }] }],
});
const admitting = (from: unknown) => ({
  supplementalPolicies: [{ name: 'in', ingress: [{ from: [from], ports: ['gateway'] }] }],
});

/** An environment whose agent has DNS and nothing else, but for what is given. */
const environment = (cluster: object, more: object = {}, objects: object[] = [], spec: object = {}) => ({
  operator: { install: false },
  cluster,
  instances: [support(spec, { egress: { dns: 'cluster', https: 'none' }, ...more })],
  objects,
});
const configOf = (prod: object) => ({ config: tempFolder({ 'openclaw.config.json': { environments: { prod } } }) });
const answer = (prod: object, from: any, to: any, port: any) => reach(from, to, port, configOf(prod));
const verdict = (...question: Parameters<typeof answer>) => answer(...question).verdict;
const breaches = (prod: object, guardrail: object) =>
  renderEnv({ ...prod, guardrails: [{ name: 'fence', reason: 'Audit.', ...guardrail }] })
    .of('guardrail')
    .map(({ message }) => message);

const RANGES = { podCIDRs: ['10.244.0.0/16'], serviceCIDRs: ['10.96.0.0/16'] };
const METADATA = { deny: { to: { cidr: '169.254.0.0/16' }, port: 'all' } };

test('reach, expect, the matchers and a guardrail agree, and none passes what is undecided', () => {
  const clusters = fc.constantFrom(
    {},
    RANGES,
    { plugin: 'cilium' },
    { plugin: 'azure' },
    { platform: 'k3s', ...RANGES },
    { plugin: 'aws', ...RANGES },
  );
  const peers = fc.constantFrom(
    { cidr: '10.0.0.0/8' },
    { cidr: '10.1.0.0/16' },
    { cidr: '104.16.0.0/12' },
    { namespaces: ['payments'] },
  );
  const objects = fc.constantFrom(
    [],
    [cilium({ egressDeny: [{ toCIDR: ['10.0.0.0/8'] }] })],
    [raw({ egress: [{}] }, { 'argocd.argoproj.io/hook': 'PreSync' })],
    [raw({ egress: [{ to: [block('10.0.0.0/8', '10.1.0.0/24'), block('10.1.0.0/16')] }] })],
  );
  const asked = fc.oneof(peers, fc.constantFrom({ host: 'example.com' }, { cidr: '10.96.0.10/32' }));
  const seen = new Set<string>();
  const agree = (cluster: object, peer: object, included: object[], to: any, port: any) => {
    const prod = environment(cluster, calling(peer, [5432]), included);
    const said = answer(prod, AGENT, to, port);
    seen.add(said.verdict);
    expect(said.allowed).toBe(said.verdict === 'allowed');
    const entries = [true, false].map((allowed) => ({ from: AGENT, to, port, allowed }));
    const checked = renderEnv({
      ...prod,
      expect: entries,
      guardrails: [{ name: 'g', reason: 'R.', deny: { to, port } }],
    });
    const holds = (index: number) => !checked.of('expect').some(({ path }) => path?.endsWith(`[${index}]`));
    const wanted = [said.verdict === 'allowed', said.verdict === 'denied'];
    expect([holds(0), holds(1)]).toEqual(wanted);
    expect(checked.of('guardrail').length === 0).toBe(said.verdict === 'denied');
    const rendered = render({ environments: { prod } } as any);
    if (rendered.findings.some(({ severity }) => severity === 'error')) return;
    const matched = () => [matchers.toAllow, matchers.toDeny].map((matcher) => matcher(rendered, AGENT, to, port).pass);
    if (said.verdict === 'undecided') expect(matched).toThrow(/cannot be decided/);
    else expect(matched()).toEqual(wanted);
  };
  fc.assert(fc.property(clusters, peers, objects, asked, fc.constantFrom(5432, 'all'), agree), {
    seed: 19,
    numRuns: 50,
  });
  expect([...seen].sort()).toEqual(['allowed', 'denied', 'partly allowed', 'undecided']);
});

test.each([{}, { platform: 'eks', ...RANGES }, { platform: 'k3s' }, { hostEgress: 'cilium' }])(
  'an agent that names only itself gets plain answers under %j',
  (cluster) => {
    const prod = { ...environment(cluster), instances: [support({}, admitting({ namespace: 'portal' }))] };
    expect(verdict(prod, 'portal', AGENT, 'gateway')).toBe('allowed');
    expect(verdict(prod, 'shop', AGENT, 'all')).toBe('denied');
    expect(verdict(prod, '0.0.0.0/0', AGENT, 'all')).toBe('denied');
    expect(verdict(prod, AGENT, 'payments', 443)).toBe('denied');
    expect(verdict(prod, AGENT, '169.254.169.254', 80)).toBe('denied');
    expect(verdict(prod, AGENT, '10.0.0.1', 443)).toBe('denied');
    expect(verdict(prod, AGENT, 'dns', '53/UDP')).toBe('allowed');
  },
);

describe('a policy counts only where it is in force', () => {
  const open = calling({ cidr: '169.254.169.254/32' }, [80]);
  const deny = { egressDeny: [{ toCIDR: ['169.254.0.0/16'] }] };

  test.each([
    [{ plugin: 'cilium' }, 'denied'],
    [{ plugin: 'aws' }, 'allowed'],
    [{}, 'undecided'],
  ])("under %j, what only Cilium's policy denies is %s", (cluster, wanted) => {
    const prod = environment(cluster, open, [cilium(deny)]);
    expect(verdict(prod, AGENT, '169.254.169.254', 80)).toBe(wanted);
    expect(breaches(prod, METADATA)).toEqual(wanted === 'denied' ? [] : [expect.stringContaining('does not enforce')]);
  });

  test.each([
    ['Skip', { argocd: { repoURL: 'https://git.example.com/infra.git' } }, 'allowed'],
    ['Skip', {}, 'undecided'],
    ['PreSync', { argocd: { repoURL: 'https://git.example.com/infra.git' } }, 'undecided'],
  ])('what only a hook %s denies, with %j, is %s', (hook, argocd, wanted) => {
    const prod = {
      ...environment({ plugin: 'cilium' }, open, [cilium(deny, { 'argocd.argoproj.io/hook': hook })]),
      ...argocd,
    };
    expect(verdict(prod, AGENT, '169.254.169.254', 80)).toBe(wanted);
    expect(verdict(prod, AGENT, '169.254.169.254', 81)).toBe('denied');
  });

  test("another plugin's kind casts no doubt, and a kind behind a switch does", () => {
    const calico = [own('NetworkPolicy', 'projectcalico.org/v3', {})];
    expect(verdict(environment({ plugin: 'cilium' }, {}, calico), AGENT, '8.8.8.8', 22)).toBe('denied');
    expect(verdict(environment({ plugin: 'calico' }, {}, calico), AGENT, '8.8.8.8', 22)).toBe('undecided');
    const spec = {
      priority: 1,
      subject: { namespaces: {} },
      egress: [{ action: 'Deny', to: [{ networks: ['169.254.0.0/16'] }] }],
    };
    const admin = [
      { ...own('AdminNetworkPolicy', 'policy.networking.k8s.io/v1alpha1', spec), metadata: { name: 'own' } },
    ];
    const under = (plugin: string) => verdict(environment({ plugin }, open, admin), AGENT, '169.254.169.254', 80);
    expect(['ovn', 'calico', 'kube-router'].map(under)).toEqual(['denied', 'undecided', 'allowed']);
  });
});

describe('a block is read as the plugin reads it', () => {
  test.each([
    [{ plugin: 'cilium', ...RANGES }, 'denied'],
    [{ platform: 'k3s', ...RANGES }, 'allowed'],
    [{ platform: 'k3s' }, 'undecided'],
    [RANGES, 'undecided'],
  ])('under %j, a pod that only a private block admits is %s', (cluster, wanted) => {
    const said = answer(environment(cluster, admitting({ cidr: '10.0.0.0/8' })), 'portal', AGENT, 'gateway');
    expect(said.verdict).toBe(wanted);
    const asksFor = (key: string) => said.caveats.some(({ message }) => message.includes(key));
    expect(asksFor('cluster.podCIDRs')).toBe(!('podCIDRs' in cluster));
    expect(asksFor('cluster.plugin')).toBe(cluster === RANGES);
  });

  const under = (objects: object[], to: string, port: number, spec = {}) =>
    ['calico', 'kube-router', 'aws', 'azure', undefined].map((plugin) =>
      verdict(environment({ plugin }, {}, objects, spec), AGENT, to, port),
    );

  test('on kube-router, an exception cancels a wider block of the same rule', () => {
    const rule = { to: [block('10.0.0.0/8', '10.50.0.0/24'), block('10.50.0.0/16')] };
    expect(under([raw({ egress: [rule] })], '10.50.0.10', 80).slice(0, 2)).toEqual(['allowed', 'denied']);
  });

  test('on kube-router, an exception for fc00::/7 leaves fd00::/8 open', () => {
    const objects = [raw({ egress: [{ to: [block('::/0', 'fc00::/7')] }] })];
    expect(under(objects, 'fd00::5', 80)).toEqual(['denied', 'allowed', 'denied', 'denied', 'undecided']);
  });

  test('on EKS, an exception denies the ports of other rules, unless a block lies within it', () => {
    const egress = [
      { to: [block('0.0.0.0/0', '10.0.0.0/8')], ports: [{ port: 443 }] },
      { ports: [{ port: 5432 }] },
      { to: [block('10.1.0.0/16')], ports: [{ port: 22 }] },
    ];
    expect(under([raw({ egress })], '10.0.0.5', 5432)).toEqual([
      'allowed',
      'allowed',
      'denied',
      'allowed',
      'undecided',
    ]);
    expect(new Set(under([raw({ egress })], '10.1.0.5', 22))).toEqual(new Set(['allowed']));
  });

  test('on Azure, a policy with an IPv6 block isolates nothing', () => {
    const objects = [raw({ egress: [{ to: [block('2001:db8::/32')] }] })];
    const spec = { security: { networkPolicy: { enabled: false } } };
    const asked = (plugin?: string, to = '8.8.8.8') =>
      verdict({ ...environment({ plugin }, { egress: undefined }, objects, spec) }, AGENT, to, 80);
    expect([asked('calico'), asked('azure'), asked()]).toEqual(['denied', 'allowed', 'undecided']);
    expect(asked(undefined, '2001:db8::1')).toBe('allowed');
  });

  test.each(['azure', undefined])('under %s, the policy that holds only IPv6 blocks is no caveat', (plugin) => {
    const prod = environment({ plugin }, { ...calling({ cidr: '10.0.0.0/8' }, [80]), egress: { https: 'public' } });
    expect(answer(prod, AGENT, 'payments', 80).caveats.map(({ kind }) => kind)).not.toContain('has-ipv6');
  });

  test("a Service's address is no outside host, and is offered no rule", () => {
    const byAddress = { egress: { dns: [{ cidr: '10.96.0.10/32' }], https: 'none' } };
    const asked = (plugin: string, more = {}) =>
      answer(environment({ plugin, ...RANGES }, more), AGENT, '10.96.0.10', '53/UDP');
    expect(asked('kube-router')).toMatchObject({
      verdict: 'undecided',
      remedies: [],
      caveats: [{ kind: 'service-address' }],
    });
    expect(asked('kube-router', byAddress).verdict).toBe('undecided');
    expect(asked('aws', byAddress).verdict).toBe('allowed');
  });

  test("a rule for a Service's address alone is a warning where it opens nothing", () => {
    const warnings = (cluster: object) =>
      renderEnv(environment({ ...cluster, ...RANGES }, { egress: { dns: [{ cidr: '10.96.0.10/32' }] } })).of(
        'service-address',
      ).length;
    expect([{}, { platform: 'k3s' }, { platform: 'eks' }].map(warnings)).toEqual([1, 1, 0]);
  });

  test('on Cilium, a block alone may not reach an API server on a node', () => {
    const apiServer = { cidr: '172.18.0.2/32', port: 6443 };
    const objects = [raw({ egress: [{ to: [block(apiServer.cidr)] }] })];
    const asked = (plugin: string, more: object[] = []) =>
      verdict(environment({ plugin, apiServer }, {}, [...objects, ...more]), AGENT, 'apiServer', 6443);
    expect([asked('calico'), asked('cilium')]).toEqual(['allowed', 'undecided']);
    expect(asked('cilium', [cilium({ egress: [{ toEntities: ['kube-apiserver'] }] })])).toBe('allowed');
  });

  test('the node always gets in, as explain and reach say', () => {
    expect(explain(AGENT, configOf(environment({}))).alwaysAdmitted).toContain('own node');
    expect(answer(environment({}), '192.168.1.5', AGENT, 'gateway')).toMatchObject({
      verdict: 'denied',
      caveats: [{ kind: 'own-node' }],
    });
  });
});

describe('a range takes in what is at its addresses', () => {
  const toPayments = calling({ namespace: 'payments' }, [5432]);

  test.each(['podCIDRs', 'serviceCIDRs', { cidr: '10.0.0.0/8' }, { cidr: '10.244.3.0/24' }])(
    '%j takes in a rule that selects pods',
    (to) => {
      expect(breaches(environment(RANGES, toPayments), { deny: { to, port: 5432 } })).toHaveLength(1);
      expect(breaches(environment(RANGES, toPayments), { deny: { to, port: 22 } })).toEqual([]);
    },
  );

  test('a private range may hold pods until the config says where they are', () => {
    const deny = { to: { cidr: '192.168.0.0/16' }, port: 5432 };
    expect(breaches(environment({}, toPayments), { deny })).toEqual([expect.stringContaining('cluster.podCIDRs')]);
    expect(breaches(environment(RANGES, toPayments), { deny })).toEqual([]);
  });

  test('0.0.0.0/0 means what is outside the cluster', () => {
    expect(breaches(environment(RANGES, toPayments), { deny: { to: { cidr: '0.0.0.0/0' }, port: 'all' } })).toEqual([]);
  });

  const fromInternet = { deny: { from: { cidr: '0.0.0.0/0' }, port: 'all' } };
  const controller = admitting({ namespace: 'ingress-nginx' });
  const route = own('HTTPRoute', 'gateway.networking.k8s.io/v1', {
    rules: [{ backendRefs: [{ name: 'support', port: 18789 }] }],
  });

  test.each([
    ['the Ingress', { ingress: { enabled: true, hosts: [{ host: 'a.example.com' }] } }, []],
    ['the LoadBalancer Service', { service: { type: 'LoadBalancer' } }, []],
    ['the HTTPRoute', {}, [route]],
  ])('the internet may come in through %s', (name, networking, objects) => {
    expect(breaches(environment({}, controller, objects, { networking }), fromInternet)).toEqual([
      expect.stringContaining(`through ${name} agents/`),
    ]);
  });

  test('the internet does not come in without such a way, or where nothing is admitted', () => {
    expect(breaches(environment({}, controller), fromInternet)).toEqual([]);
    expect(breaches(environment({}, {}, [route]), fromInternet)).toEqual([]);
  });
});

describe('a host against a range', () => {
  const proxy = { hostEgress: 'proxy', proxy: { image: 'registry.example.com/squid:6' } };

  test.each([
    ['metadata.goog', 80],
    ['a9fea9fe.nip.io', 80],
    ['*.nip.io', 80],
    ['169-254-169-254.nip.io', 443],
  ])('%s on %s may lead to the metadata address, unless something refuses that', (host, port) => {
    const more = calling({ host }, [port]);
    const deny = [cilium({ egressDeny: [{ toCIDR: ['169.254.0.0/16'] }] })];
    expect(breaches(environment({ hostEgress: 'cilium' }, more), METADATA)).toEqual([
      expect.stringContaining('cannot be decided'),
    ]);
    expect(breaches(environment({ hostEgress: 'cilium' }, more, deny), METADATA)).toEqual([]);
    expect(breaches(environment(proxy, more), METADATA)).toEqual([]);
  });

  test.each([
    [{ cidr: '104.16.0.0/12' }, 'undecided'],
    [{ cidr: '0.0.0.0/1' }, 'undecided'],
    [{ cidr: '0.0.0.0/0', except: ['104.16.0.0/12'] }, 'undecided'],
    [{ cidr: '0.0.0.0/0' }, 'allowed'],
    [{ cidr: '10.0.0.0/8' }, 'denied'],
  ])('under %j, a public host is %s', (peer, wanted) => {
    expect(verdict(environment({}, calling(peer, [443])), AGENT, 'pastebin.com', 443)).toBe(wanted);
  });
});

describe('a guardrail', () => {
  test.each([undefined, 'gke', 'aks'])('that the default DNS breaks on %s gives the lines that mend it', (platform) => {
    const under = (cluster: object) => environment({ platform, ...cluster }, { egress: undefined });
    expect(breaches(under({}), METADATA)).toEqual([
      expect.stringContaining('set cluster.dns: {namespace: kube-system, podLabels: {k8s-app: kube-dns}}'),
    ]);
    const dns = { namespace: 'kube-system', podLabels: { 'k8s-app': 'kube-dns' } };
    expect(breaches(under({ dns }), METADATA)).toEqual([]);
    expect(breaches(under({}), { deny: { ...METADATA.deny, port: 80 } })).toEqual([]);
  });

  test('denies each peer of a list', () => {
    const prod = environment({}, calling({ namespace: 'payments' }, [5432]));
    const to = [{ namespace: 'vault' }, { namespace: 'payments' }];
    expect(breaches(prod, { deny: { to, port: 'all' } })).toEqual([expect.stringContaining('-> payments')]);
  });

  test('names the fields that break it', () => {
    const [message] = breaches(environment({}, { egress: { dns: 'anywhere', https: 'anywhere' } }), METADATA);
    expect(message).toMatch(/from egress\.dns.*from egress\.https/);
    expect(message).not.toMatch(/allowDNS|every instance/);
  });
});

describe.each([{ hostEgress: 'cilium' }, { hostEgress: 'proxy', proxy: { image: 'registry.example.com/squid:6' } }])(
  'the hosts guardrail, under $hostEgress,',
  (cluster) => {
    const hosts = ['api.anthropic.com', '*.example.com'];
    const listing = (...names: string[]) => ({ egress: { https: names.map((host) => ({ host })) } });
    const approved = listing('api.anthropic.com');

    test('holds for listed hosts, for the default DNS, and for pods', () => {
      const more = {
        ...listing('api.anthropic.com', 'a.example.com', '*.example.com'),
        ...calling({ namespace: 'otel' }, [4317]),
      };
      expect(breaches(environment(cluster, more), { hosts })).toEqual([]);
    });

    test.each([
      ['another host', listing('pastebin.com'), 'pastebin.com'],
      ['the domain of a wildcard', listing('example.com'), 'example.com'],
      ['a deeper wildcard', listing('**.example.com'), '**.example.com'],
      ['a host on another port', { ...approved, ...calling({ host: 'git.other.org' }, [22]) }, 'git.other.org'],
      ['the internet', { egress: { https: 'public' } }, 'egress.https'],
      ['open DNS', { egress: { ...approved.egress, dns: 'anywhere' } }, 'egress.dns'],
      ['a private range', { ...approved, ...calling({ cidr: '10.20.0.0/16' }, [5432]) }, 'supplementalPolicies[out]'],
    ])('is broken by %s', (_, more, cause) => {
      expect(breaches(environment(cluster, more), { hosts })).toEqual([expect.stringContaining(cause)]);
    });

    test("is broken by a proxy of the agent's own", () => {
      const env = [{ name: 'HTTPS_PROXY', value: 'http://squid.infra:3128' }];
      const prod = environment(cluster, calling({ namespace: 'infra' }, [3128]), [], { env });
      expect(breaches(prod, { hosts })).toEqual([expect.stringContaining('its own proxy')]);
    });
  },
);
