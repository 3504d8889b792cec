import { expect, test } from 'vitest';
import { renderEnv, support } from '../support/render';

const web = { namespace: 'portal', podLabels: { app: 'web' } };
const agent = { instance: 'agents/support' };
const instance = support(
  { security: { networkPolicy: { allowedEgressCIDRs: ['10.1.0.0/16'] } } },
  { supplementalPolicies: [{ name: 'portal', ingress: [{ from: [web], ports: ['gateway'] }] }] },
);
const findings = (from: unknown, to: unknown, port: unknown, allowed: boolean, more = {}) =>
  renderEnv({ instances: [instance], expect: [{ from, to, port, allowed }], ...more }).of('expect');
const error = (pattern: RegExp, path = '') => [
  { severity: 'error', message: expect.stringMatching(pattern), path: `environments.prod.expect[0]${path}` },
];

test('entries that hold are quiet', () => {
  expect(findings(web, agent, 'gateway', true)).toEqual([]);
  expect(findings(web, agent, 'metrics', false)).toEqual([]);
  expect(findings('shop', agent, 'all', false)).toEqual([]);
});

test('a broken promise names the side that blocks it', () => {
  expect(findings(web, agent, 'canvas', true)).toMatchObject(error(/18794.*is denied.*ingress of agents\/support/));
});

test('a forbidden connection names the rule that opens it', () => {
  expect(findings(web, agent, 'gateway', false)).toMatchObject(error(/supplementalPolicies\[portal]/));
});

test.each([true, false])('a connection that is partly open is not allowed: %s', (allowed) => {
  expect(findings(web, agent, 'all', allowed)).toMatchObject(error(/partly allowed/));
  expect(findings(agent, { cidr: '10.0.0.0/8' }, 5432, allowed)).toMatchObject(error(/partly allowed/));
});

test('an unknown end or port is an error even where a denial is expected', () => {
  expect(findings(web, { instance: 'agents/suport' }, 80, false)).toMatchObject(error(/Did you mean/, '.to'));
  expect(findings(web, agent, 'terminal', false)).toMatchObject(error(/terminal/, '.port'));
});

test('a denial warns if it holds only for a misspelt namespace, or for pods without labels', () => {
  expect(findings('portl', agent, 'gateway', false)).toMatchObject([{ severity: 'warning' }]);
  expect(findings('portal', agent, 'gateway', false)).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('app=web') },
  ]);
});

test('no waiver lifts it', () => {
  const waive = [{ rule: 'expect', reason: 'later' }];
  expect(findings(web, agent, 'canvas', true, { waive })).toMatchObject([{ severity: 'error' }]);
});
