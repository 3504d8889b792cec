import { App, Lazy } from 'cdk8s';
import * as plus28 from 'cdk8s-plus-28';
import * as plus31 from 'cdk8s-plus-31';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { Environment, Instance, render } from '../../src/index';
import { withOperatorAccess } from '../support/operator-access';
import { renderEnv, support } from '../support/render';
import { errorsOf, renderApp } from './app';

expect.extend(matchers);

const agent = (prod, name, spec = {}) => new Instance(prod, name, support(spec, { name, namespace: name }));
const workload = (plus, prod, name) =>
  new plus.Deployment(prod, name, {
    metadata: { name, namespace: 'portal' },
    containers: [{ image: 'web:1', portNumber: 8080 }],
  });

it.each([
  ['allowTo', (a, b) => a.connections.allowTo(b, { ports: ['gateway'] })],
  ['allowFrom', (a, b) => b.connections.allowFrom(a, { ports: ['gateway'] })],
])("%s opens both sides between two instances, on the destination's pod port and one way", (_method, connect) => {
  const { objects } = renderApp((prod) => connect(agent(prod, 'a'), agent(prod, 'b', { gateway: { enabled: false } })));
  expect(objects).toAllow('a/a', 'b/b', { port: 18789 });
  expect(objects).toDeny('a/a', 'b/b', 'canvas');
  expect(objects).toDeny('b/b', 'a/a', 'all');
});

it('gives the bytes of the supplemental policies that it stands for', () => {
  const app = renderApp((prod) => {
    const { connections } = new Instance(prod, 'Support', support());
    connections.allowFrom({ namespace: 'portal' }, { ports: ['gateway'] });
    connections.allowFrom({ namespace: 'portal', podLabels: { app: 'ui' } }, { ports: ['canvas'] });
    connections.allowTo({ cidr: '192.0.2.0/24' }, { ports: 'all', name: 'office' });
  });
  const supplementalPolicies = [
    { name: 'from-portal', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] },
    {
      name: 'from-portal-2',
      ingress: [{ from: [{ namespace: 'portal', podLabels: { app: 'ui' } }], ports: ['canvas'] }],
    },
    { name: 'office', egress: [{ to: [{ cidr: '192.0.2.0/24' }], ports: 'all' }] },
  ];
  expect(errorsOf(app)).toEqual([]);
  expect(app.files).toEqual(renderEnv({ instances: [support({}, { supplementalPolicies })] }).files);
});

describe.each([
  ['cdk8s-plus-28', plus28],
  ['cdk8s-plus-31', plus31],
])('with a workload of %s', (_name, plus: any) => {
  it("opens the instance's side for that workload alone, and leaves the workload open", () => {
    const { objects } = renderApp((prod) => {
      workload(plus, prod, 'other');
      agent(prod, 'a').connections.allowFrom(workload(plus, prod, 'web'), { ports: ['gateway'] });
    });
    expect(objects).toAllow('portal/web', 'a/a', 'gateway');
    expect(objects).toDeny('portal/other', 'a/a', 'gateway');
    expect(objects).toAllow('portal/web', '192.0.2.1', 'all');
  });

  it('is a peer for its connections', () => {
    const { objects } = renderApp((prod) => {
      agent(prod, 'b');
      const ports = [plus.NetworkPolicyPort.tcp(18790)];
      workload(plus, prod, 'web').connections.allowTo(agent(prod, 'a'), { ports });
    });
    expect(objects).toAllow('portal/web', 'a/a', 'gateway');
    expect(objects).toDeny('portal/web', 'b/b', 'gateway');
  });
});

it('is a peer in our own lists, where a role means its port', () => {
  const { objects } = renderApp((prod) => {
    const b = agent(prod, 'b', { security: { networkPolicy: { allowedIngressNamespaces: ['agents'] } } });
    const supplementalPolicies = [{ name: 'b', egress: [{ to: [b], ports: ['canvas'] }] }];
    new Instance(prod, 'Support', support({}, { supplementalPolicies }));
  });
  expect(objects).toAllow('agents/support', 'b/b', 'canvas');
  expect(objects).toDeny('agents/support', 'b/b', 'gateway');
});

it.each([false, Lazy.any({ produce: () => false })])(
  'does not isolate an instance whose enabled is %s, and says so',
  (enabled) => {
    const result = renderApp(
      (prod) => {
        const open = agent(prod, 'b', { security: { networkPolicy: { enabled } } });
        agent(prod, 'a').connections.allowTo(open, { ports: ['gateway'] });
      },
      { waive: [{ rule: 'not-isolated', reason: 'A mesh isolates it.' }] },
    );
    expect(result.objects).toAllow('portal', 'b/b', 'all');
    expect(result.objects).toAllow('a/a', 'b/b', 'gateway');
    expect(result.of('invalid-value')).toEqual([expect.objectContaining({ severity: 'warning' })]);
  },
);

it.each([
  ['no options', undefined, /ports is missing/],
  ['no ports', { ports: [] }, /every port/],
  ['a misspelt option', { ports: [1], nme: 'a' }, /nme/],
  ['a second peer among the options', { ports: [1], from: ['anywhere'] }, /from is not an option/],
])('opens nothing with %s', (_what, options: any, message) => {
  const result = renderApp((prod) => agent(prod, 'a').connections.allowFrom({ namespace: 'portal' }, options));
  expect(errorsOf(result)).toEqual([expect.stringMatching(message)]);
});

it('refuses an instance of another environment, whose namesake would be opened instead', () => {
  const app = new App();
  const [prod, staging] = [new Environment(app, 'prod'), new Environment(app, 'staging')];
  agent(prod, 'b');
  agent(prod, 'a').connections.allowTo(agent(staging, 'b'), { ports: ['gateway'] });
  expect(errorsOf(render(app))).toEqual([expect.stringMatching(/^unknown-peer: staging\/b is in another environment/)]);
});

it('exposes the object and each policy', () => {
  const instance = agent(new Environment(new App(), 'prod', withOperatorAccess()), 'a');
  instance.connections.allowFrom({ namespace: 'portal' }, { ports: ['gateway'] });
  const { apiObject, basePolicy, metricsPolicy, policies } = instance;
  expect([apiObject, basePolicy, metricsPolicy].map((object) => object!.name)).toEqual(['a', 'a.base', 'a.metrics']);
  expect(policies.map(({ name }) => name)).toEqual(['a.base', 'a.metrics', 'a.from-portal']);
});
