import { Testing } from 'cdk8s';
import { describe, expect, test } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { Instance, render } from '../../src/index';
import config from '../fixtures/example/openclaw.config';
import { tempFolder } from '../support/command';
import { exampleFiles } from '../support/example';
import { policy } from '../support/policies';

expect.extend(matchers);

const prod = render(config, { env: 'prod' });

describe('prod of the example', () => {
  test('the portal and the ingress controller reach the gateway of support, and no more', () => {
    expect(prod).toAllow('portal:app=web', 'agents/support', 'gateway');
    expect(prod).toAllow('ingressController', 'agents/support', 'gateway');
    expect(prod).toDeny('ingressController', 'agents/research', 'all');
  });
  test('support may ask research, and not the other way round', () => {
    expect(prod).toAllow({ instance: 'agents/support' }, { instance: 'agents/research' }, 'gateway');
    expect(prod).toDeny('agents/research', 'agents/support', 'all');
  });
  test('only Prometheus reads the metrics', () => {
    expect(prod).toAllow('prometheus', 'agents/research', 'metrics');
    expect(prod).toDeny('portal:app=web', 'agents/support', 'metrics');
  });
  test('agents reach the internet and not the metadata service, as committed', () => {
    const committed = tempFolder(exampleFiles('prod'));
    expect(committed).toAllow('agents/support', '203.0.113.7', 443);
    expect(committed).toDeny('agents/support', '169.254.169.254', 'all');
  });
});

test("the objects of a user's chart can be asked", () => {
  const chart = Testing.chart();
  const spec = { security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } } };
  new Instance(chart, 'Support', { name: 'support', namespace: 'agents', spec });
  expect(Testing.synth(chart)).toAllow('portal', 'agents/support', 'gateway');
  expect(Testing.synth(chart)).toDeny('shop', 'agents/support', 'gateway');
});

test('a failure gives the reason', () => {
  expect(() => expect(prod).toAllow('shop', 'agents/support', 'gateway')).toThrow(/blocks it[^]*To allow the ingress/);
  expect(() => expect(prod).toDeny('portal:app=web', 'agents/support', 'gateway')).toThrow(/support\.portal/);
  expect(() => expect(prod).not.toAllow('portal:app=web', 'agents/support', 'gateway')).toThrow(/not to be allowed/);
});

test('what is partly open is neither allowed nor denied', () => {
  expect(prod).not.toAllow('agents/support', '0.0.0.0/0', 443);
  expect(prod).not.toDeny('agents/support', '0.0.0.0/0', 443);
});

test.each([
  [prod, /Did you mean agents\/support/],
  [render(config), /Choose one/],
  [render({ environments: { prod: { instances: [{ name: 'support' }] } } }), /The render failed/],
  [[policy({ ingress: [{ form: [] }] })], /form/],
  [[], /no Kubernetes object/],
  [42, /Give expect/],
])('a question that cannot be answered fails, negated or not (%#)', (subject, pattern) => {
  expect(() => expect(subject).toDeny('shop', 'agents/suport', 80)).toThrow(pattern);
  expect(() => expect(subject).not.toAllow('shop', 'agents/suport', 80)).toThrow(pattern);
});

test('a misspelt key of an end, or a name that cluster does not set, fails the test', () => {
  const misspelt: any = { namespaecs: ['portal'] };
  expect(() => expect(prod).toDeny(misspelt, 'agents/support', 7000)).toThrow(/from.namespaecs is not a key/);
  expect(() => expect(tempFolder(exampleFiles('prod'))).toDeny('prometheus', 'agents/support', 7000)).toThrow(
    /is not set/,
  );
});
