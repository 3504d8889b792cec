import { describe, expect, test } from 'vitest';
import { allows } from '../support/access';
import { withOperatorAccess } from '../support/operator-access';
import { QUIET_SPEC, renderEnv, support } from '../support/render';

const SUPPORT = 'agents/support';
const [portal, neighbour, monitoring] = [{ namespace: 'portal' }, { namespace: 'agents' }, { namespace: 'monitoring' }];

const policySpec = {
  security: {
    networkPolicy: {
      allowedIngressNamespaces: ['portal'],
      allowedIngressCIDRs: ['192.0.2.0/24'],
      allowedEgressCIDRs: ['10.20.0.0/16'],
      additionalEgress: [{ ports: [{ port: 22 }] }],
    },
  },
};

const policyNames = ({ objects }: { objects: any[] }) =>
  objects
    .filter(({ kind, metadata }) => kind === 'NetworkPolicy' && metadata.namespace === 'agents')
    .map(({ metadata }) => metadata.name);

describe('static mode', () => {
  test("turns the operator's policy off and takes the rendered fields out of the instance", () => {
    const spec = { ...policySpec, networking: { metricsIngress: { from: 'None' } } };

    const instance = renderEnv({ instances: [support(spec)] }).find('OpenClawInstance');

    expect(instance.spec).toEqual({ ...QUIET_SPEC, security: { networkPolicy: { enabled: false } } });
  });

  test('keeps the metrics port from the application allowlists', () => {
    const result = renderEnv(withOperatorAccess({ instances: [support(policySpec)] }));

    expect(policyNames(result)).toEqual(['support.base', 'support.metrics']);
    expect(allows(result, portal, SUPPORT, 18790)).toBe(true);
    expect(allows(result, portal, SUPPORT, 9090)).toBe(false);
    expect(allows(result, '192.0.2.7/32', SUPPORT, 9090)).toBe(false);
    expect(allows(result, neighbour, SUPPORT, 9090)).toBe(true);
  });

  test('shuts out the own namespace under allowSameNamespaceIngress: false, but not from metrics that admit it', () => {
    const networking = { metricsIngress: { from: 'SameNamespace' } };
    const result = renderEnv({
      instances: [support({ networking, security: { networkPolicy: { allowSameNamespaceIngress: false } } })],
    });

    expect(allows(result, neighbour, SUPPORT, 18790)).toBe(false);
    expect(allows(result, neighbour, SUPPORT, 9090)).toBe(true);
  });

  test('admits nobody to metrics under AllowedPeers with an empty list', () => {
    const result = renderEnv({
      instances: [support({ networking: { metricsIngress: { from: 'AllowedPeers', allowedNamespaces: [] } } })],
    });

    expect(policyNames(result)).toEqual(['support.base', 'support.base.ipv6']);
    expect(allows(result, neighbour, SUPPORT, 9090)).toBe(false);
  });

  test("opens NetBird's ports on a release that has it", () => {
    const result = renderEnv({
      operator: { version: '0.39.0', install: false },
      instances: [support({ netbird: { enabled: true } })],
    });

    expect(allows(result, SUPPORT, '203.0.113.1/32', 51820, 'UDP')).toBe(true);
    expect(result.find('OpenClawInstance').spec.netbird).toEqual({ enabled: true });
  });

  test('names the config field behind each rule', () => {
    const { annotations } = renderEnv({ instances: [support(policySpec)] }).find(
      'NetworkPolicy',
      'support.base',
    ).metadata;

    expect(annotations['cdk8s-openclaw/sources']).toContain(
      'ingress[0]: spec.security.networkPolicy.allowedIngressNamespaces\n',
    );
    expect(annotations['cdk8s-openclaw/sources']).toContain(
      'egress[2]: spec.security.networkPolicy.allowedEgressCIDRs\n',
    );
  });
});

describe('operator mode', () => {
  test('leaves the fields in the instance, and commits only the allowlists', () => {
    const result = renderEnv({ instances: [support(policySpec, { policy: 'operator' })] });
    const base = result.find('NetworkPolicy', 'support.base');

    expect(result.find('OpenClawInstance').spec).toEqual({ ...QUIET_SPEC, ...policySpec });
    expect(policyNames(result)).toEqual(['support.base']);
    expect(base.spec.policyTypes).toEqual(['Ingress', 'Egress']);
    expect(base.spec.ingress).toHaveLength(2);
    expect(base.spec.egress).toEqual([{ to: [{ ipBlock: { cidr: '10.20.0.0/16' } }] }]);
  });

  test("on 0.38.3 the operator's own policy still grants metrics to the allowlists", () => {
    expect(allows(renderEnv({ instances: [support(policySpec, { policy: 'operator' })] }), portal, SUPPORT, 9090)).toBe(
      true,
    );
  });

  test('passes metricsIngress on to a release that has it', () => {
    const networking = { metricsIngress: { from: 'AllowedPeers', allowedNamespaces: ['monitoring'] } };
    const instances = [support({ ...policySpec, networking }, { policy: 'operator' })];

    const result = renderEnv({ operator: { version: '0.39.0', install: false }, instances });

    expect(result.find('OpenClawInstance').spec.networking).toEqual(networking);
    expect(allows(result, monitoring, SUPPORT, 9090)).toBe(true);
    expect(allows(result, portal, SUPPORT, 9090)).toBe(false);
  });
});

describe("the operator's own pod", () => {
  const OPERATOR = 'openclaw-operator-system/openclaw-operator';

  test('admits any scraper until Prometheus is known, and to the metrics port alone', () => {
    const result = renderEnv({ operator: { values: { metrics: { bindAddress: ':8080' } } } });

    expect(allows(result, portal, OPERATOR, 8080)).toBe(true);
    expect(allows(result, portal, OPERATOR, 8081)).toBe(false);
  });

  test('admits Prometheus alone once it is known', () => {
    const result = renderEnv({ cluster: { prometheus: monitoring } });

    expect(allows(result, monitoring, OPERATOR, 8443)).toBe(true);
    expect(allows(result, portal, OPERATOR, 8443)).toBe(false);
  });

  test('admits nobody when it serves no metrics', () => {
    expect(allows(renderEnv({ operator: { values: { metrics: { enabled: false } } } }), portal, OPERATOR, 8443)).toBe(
      false,
    );
  });
});
