import { describe, expect, test, vi } from 'vitest';
import { CheckContext } from '../../src/checks/rule';
import { render } from '../../src/index';
import config from '../fixtures/example/openclaw.config';
import { withOperatorAccess } from '../support/operator-access';
import { from, inNamespace, messagesOf, policy, to, withIncluded } from '../support/policies';
import { renderEnv, support } from '../support/render';

const allow = (networkPolicy: object) => ({ security: { networkPolicy } });
const extra = (rules: object) => ({ supplementalPolicies: [{ name: 'extra', ...rules }] });
const one = (rule: string, spec: object, more = {}) =>
  messagesOf(renderEnv({ instances: [support(spec, more)] }), rule);
const included = (rule: string, spec: object) => messagesOf(withIncluded([policy(spec)]), rule);
const saying = (pattern: RegExp) => [expect.stringMatching(pattern)];

test('an empty list or rule means everything', () => {
  const rule = 'empty-list-allows-all';
  expect(included(rule, { ingress: [{ from: [], ports: [{ port: 18790 }] }] })).toEqual(
    saying(/from: \[] means every/),
  );
  expect(included(rule, { ingress: [{ ...from('portal', 1), ports: [] }] })).toEqual(saying(/every port/));
  expect(included(rule, { egress: [{}] })).toEqual(saying(/empty egress rule/));
  expect(one(rule, allow({ additionalEgress: [{ to: [], ports: [{ port: 22 }] }] }))).toEqual(saying(/to: \[]/));
  expect(included(rule, { ingress: [], egress: [{ ports: [{ port: 22 }] }] })).toEqual([]);
  expect(one(rule, {}, extra({ egress: [{ to: 'anywhere', ports: 'all' }] }))).toEqual([]);
});

describe('every-address', () => {
  const rule = 'every-address';
  const block = (ipBlock: object) => ({ egress: [{ to: [{ ipBlock }] }] });

  test.each(['0.0.0.0/0', '::/0'])('finds %s wherever a range is written', (cidr) => {
    const metricsIngress = { from: 'AllowedPeers', allowedCIDRs: [cidr] };
    expect(one(rule, allow({ allowedIngressCIDRs: [cidr], allowedEgressCIDRs: [cidr] }))).toHaveLength(2);
    expect(one(rule, { networking: { metricsIngress } })).toHaveLength(1);
    expect(one(rule, {}, { egress: { https: [{ cidr }] } })).toHaveLength(1);
    expect(one(rule, {}, extra({ egress: [{ to: [{ cidr }], ports: [22] }] }))).toHaveLength(1);
    expect(included(rule, block({ cidr }))).toHaveLength(1);
  });
  test('accepts the internet less the metadata address', () => {
    expect(one(rule, {}, { egress: { https: 'public' } })).toEqual([]);
    expect(included(rule, block({ cidr: '0.0.0.0/0', except: ['169.254.0.0/16'] }))).toEqual([]);
    expect(included(rule, block({ cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] }))).toEqual(saying(/metadata/));
  });
});

test('a stray dash is reported unless the pod selector has a use of its own', () => {
  const pods = (matchLabels: object) => ({ podSelector: { matchLabels } });
  const ask = (...peers: object[]) => included('stray-dash', { ingress: [{ from: peers }] });
  expect(ask(inNamespace('portal'), pods({ app: 'web' }))).toEqual(saying(/remove the dash/));
  expect(ask(pods({ app: 'web' }), inNamespace('portal'))).toHaveLength(1);
  expect(ask({ ...inNamespace('portal'), ...pods({ app: 'web' }) })).toEqual([]);
  expect(ask(inNamespace('portal'), { podSelector: {} })).toEqual([]);
  expect(ask(inNamespace('portal'), pods({ 'app.kubernetes.io/name': 'openclaw' }))).toEqual([]);
});

describe('cannot-narrow', () => {
  const rule = 'cannot-narrow';
  const egressOnly = (...egress: object[]) => ({ policyTypes: ['Egress'], egress });

  test('a deny leaves the base policy open', () => {
    expect(included(rule, egressOnly())).toEqual(saying(/by-hand allows no egress.*443/));
  });
  test('a shorter list of peers leaves the longer one', () => {
    const sameNamespace = { from: [{ podSelector: { matchLabels: { app: 'web' } } }], ports: [{ port: 18790 }] };
    const beside = (spec: object) => messagesOf(withIncluded([policy(spec)], {}, withOperatorAccess()), rule);
    expect(beside(egressOnly(to('proxy', 443), to('data', 5432)))).toEqual(saying(/by-hand.*443/));
    expect(beside({ ingress: [sameNamespace] })).toEqual(saying(/allowSameNamespaceIngress/));
    expect(one(rule, {}, extra({ egress: [{ to: [{ cidr: '192.0.2.0/24' }], ports: [443] }] }))).toHaveLength(1);
  });
  test('a policy that adds, or repeats an allowlist, is sound', () => {
    const portal = [policy({ ingress: [from('portal', 18790)] })];
    expect(messagesOf(withIncluded(portal), rule)).toEqual([]);
    expect(messagesOf(withIncluded(portal, allow({ allowedIngressNamespaces: ['portal'] })), rule)).toEqual([]);
    expect(included(rule, egressOnly(to('kube-system', 53), to('data', 5432)))).toEqual([]);
  });
  test('supplemental egress on 443 is a notice towards a namespace, and a warning towards addresses', () => {
    const severities = (peer: object) =>
      renderEnv(withOperatorAccess({ instances: [support({}, extra({ egress: [{ to: [peer], ports: [443] }] }))] }))
        .of(rule)
        .map(({ severity }) => severity);
    expect(severities({ namespace: 'proxy' })).toEqual(['info']);
    expect(severities({ cidr: '192.0.2.0/24' })).toEqual(['warning']);
  });
  test('a namespace-wide default deny is only a notice', () => {
    const { findings } = withIncluded([policy({ podSelector: {}, policyTypes: ['Egress'] })]);
    expect(findings.filter((each) => each.rule === rule)).toMatchObject([{ severity: 'info' }]);
  });
});

test('a Service port in front of the metrics opens them to the allowlists', () => {
  const ports = (targetPort: number) => ({
    networking: { service: { ports: [{ name: 'web', port: 80, targetPort }] } },
  });
  expect(one('metrics-exposed', ports(9090))).toEqual(saying(/metrics port 9090/));
  expect(one('metrics-exposed', ports(18790))).toEqual([]);
});

test("an older operator's allowlists grant the metrics too", () => {
  const spec = allow({ allowedIngressNamespaces: ['portal'] });
  expect(one('allowlists-grant-metrics', spec, { policy: 'operator' })).toEqual(saying(/9090/));
  expect(one('allowlists-grant-metrics', spec)).toEqual([]);
});

test('an instance without its policy is an error until it is isolated both ways, or waived', () => {
  const [rule, off] = ['not-isolated', allow({ enabled: false })];
  const isolating = (...policyTypes: string[]) => messagesOf(withIncluded([policy({ policyTypes })], off), rule);
  expect(renderEnv({ instances: [support(off)] }).of(rule)).toMatchObject([{ severity: 'error' }]);
  expect(isolating('Ingress')).toEqual(saying(/enabled is false.*agent's egress,.*export/));
  expect(isolating('Ingress', 'Egress')).toEqual([]);
  expect(one(rule, off, { waive: [{ rule, reason: 'Cilium isolates it' }] })).toEqual([]);
});

test('the example config raises no error or warning', () => {
  expect(render(config).findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
});

test('a fleet with nothing to ask never builds the network', () => {
  const network = vi.spyOn(CheckContext.prototype, 'network', 'get');
  const spec = allow({ allowedIngressNamespaces: ['ingress-nginx'], allowedEgressCIDRs: ['10.20.0.0/16'] });
  const otel = extra({ egress: [{ to: [{ namespace: 'observability', podLabels: { app: 'otel' } }], ports: [4317] }] });
  expect(renderEnv({ instances: [support(spec, otel)] }).findings.filter((f) => f.severity !== 'info')).toEqual([]);
  expect(network).not.toHaveBeenCalled();
  network.mockRestore();
});

test('an allowlist of a policy that is switched off is not said to admit every address', () => {
  const networkPolicy = { enabled: false, allowedIngressCIDRs: ['0.0.0.0/0'] };
  expect(renderEnv({ instances: [support({ security: { networkPolicy } })] }).of('every-address')).toEqual([]);
});
