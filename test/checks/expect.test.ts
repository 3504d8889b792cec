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

test('a misspelt namespace is an error, unless the config says that it is made elsewhere', () => {
  expect(findings('portl', agent, 'gateway', false)).toMatchObject(
    error(/namespaces.portl.create.*mean portal/, '.from'),
  );
  const namespaces = { portl: { create: false } };
  const entry = { from: 'portl', to: agent, port: 'gateway', allowed: false };
  const { findings: all } = renderEnv({ instances: [instance], expect: [entry], namespaces });
  expect(all.filter(({ message }) => message.includes('portl'))).toEqual([]);
});

test.each([
  [{ namespace: 'portal', podLabels: { ap: 'web' } }, 'app'],
  [{ namespaces: ['portal'], podLabels: { app: 'wbe' } }, 'web'],
])('a misspelt label is an error in a denial: %j', (from, meant) => {
  const message = new RegExp(`Did you mean ${meant}\\?`);
  expect(findings(from, agent, 'gateway', false)).toMatchObject(error(message, '.from'));
  const guardrails = [{ name: 'no-web', reason: 'It is public.', deny: { from, port: 'metrics' } }];
  expect(renderEnv({ instances: [instance], guardrails }).of('guardrail')).toMatchObject([
    { severity: 'error', message: expect.stringMatching(message) },
  ]);
});

test('a label is no typo in another namespace, for its prefix alone, or in a selector', () => {
  const selectors = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'portal' } },
    podSelector: { matchLabels: { app: 'web2' } },
  };
  for (const from of ['shop:app=wbe', 'agents:app.kubernetes.io/part-of=shop', selectors])
    expect(findings(from, agent, 'gateway', false)).toEqual([]);
});

test('a denial that holds only for pods without labels is an error', () => {
  expect(findings({ namespace: 'portal' }, agent, 'gateway', false)).toMatchObject(
    error(/app=web.*namespaces: \[portal]/, '.from'),
  );
  expect(findings('portal:app=db', agent, 'gateway', false)).toEqual([]);
});

test('no waiver lifts it', () => {
  const waive = [{ rule: 'expect', reason: 'later' }];
  expect(findings(web, agent, 'canvas', true, { waive })).toMatchObject([{ severity: 'error' }]);
});

const admitting = (from: unknown, egress?: unknown) => ({
  cluster: { plugin: 'cilium', podCIDRs: ['172.20.0.0/16'] },
  instances: [
    support(
      { security: { networkPolicy: { allowSameNamespaceIngress: false } } },
      { policy: 'static', supplementalPolicies: [{ name: 'in', ingress: [{ from, ports: [7000] }], egress }] },
    ),
  ],
});
/** How much is allowed, going by which of the two entries holds. */
const extent = (from: unknown, to: unknown, port: unknown, more: object) => {
  const [all, none] = [true, false].map((allowed) => {
    const found = renderEnv({ expect: [{ from, to, port, allowed }], ...more }).findings;
    const errors = found.filter(({ severity }) => severity === 'error');
    expect(errors.filter(({ message }) => !message.includes('is expected to be'))).toEqual([]);
    return errors.length === 0;
  });
  return all ? (none ? 'both' : 'all') : none ? 'none' : 'some';
};
const podLabels = { app: 'web' };

test.each([
  ['anywhere', 'anywhere', 'all'],
  ['anywhere', [web], 'some'],
  ['anywhere', [{ cidr: '10.0.0.0/8' }], 'some'],
  ['anywhere', [{ cidr: '0.0.0.0/0' }, { cidr: '::/0' }], 'some'],
  ['anywhere', [{ namespaceLabels: { team: 'a' }, podLabels }], 'some'],
  [{ namespaces: ['portal', 'shop'] }, [{ namespaces: ['portal', 'shop', 'bank'] }], 'all'],
  [{ namespaces: ['portal', 'shop'] }, [{ namespace: 'shop' }], 'some'],
  [{ namespaces: ['portal'] }, [web], 'some'],
  [{ namespaces: ['portal'], podLabels }, [web], 'all'],
  [{ namespaces: ['portal'], podLabels: { app: 'db' } }, [web], 'none'],
  [{ allNamespacesExcept: ['portal'] }, [web], 'none'],
  [{ allNamespacesExcept: ['shop'] }, [web], 'some'],
  [{ allNamespacesExcept: ['shop', 'bank'] }, [{ allNamespacesExcept: ['shop'] }], 'all'],
  [{ allNamespacesExcept: ['shop'] }, [{ allNamespacesExcept: ['shop', 'other'] }], 'some'],
  [{ namespaceLabels: { team: 'a' } }, [{ namespaceLabels: { team: 'a' } }], 'all'],
  [{ namespaceLabels: { team: 'b' } }, [{ namespaceLabels: { team: 'a' } }], 'none'],
  [{ namespaceLabels: { tier: 'b' } }, [{ namespaceLabels: { team: 'a' } }], 'some'],
  [{ namespaceLabels: { team: 'a' } }, [web], 'some'],
  [{ podLabels }, [{ podLabels }], 'all'],
  [{ podLabels }, [web], 'none'],
  [{ namespaceSelector: {}, podSelector: { matchLabels: podLabels } }, [web], 'some'],
  [{ ipBlock: { cidr: '10.1.2.0/24' } }, [{ cidr: '10.1.0.0/16' }], 'all'],
  [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }, [{ cidr: '10.1.0.0/16' }], 'none'],
  [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] }, [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/24'] }], 'all'],
  [{ cidr: '10.0.0.0/8', except: ['10.1.0.0/24'] }, [{ cidr: '10.1.0.0/16' }], 'some'],
])('of %j, a rule for %j admits %s', (from, admitted, wanted) => {
  expect(extent(from, agent, 7000, admitting(admitted))).toBe(wanted);
});

test('nothing gets in from anywhere on a port that no rule opens', () => {
  expect(extent('anywhere', agent, 7001, admitting('anywhere'))).toBe('none');
});

test('a set is not wholly allowed while the egress of one of its pods refuses', () => {
  const { instances } = admitting('anywhere');
  const more = { instances: [...instances, { name: 'second', namespace: 'agents' }] };
  expect(extent('anywhere', agent, 7000, more)).toBe('some');
  expect(extent({ allNamespacesExcept: ['agents'] }, agent, 7000, more)).toBe('all');
});

test('a set can be the destination, where any pod may have a named port', () => {
  const more = admitting([web], [{ to: [{ namespace: 'db' }], ports: [5432, { port: 'sql', protocol: 'UDP' }] }]);
  expect(extent(agent, { namespaces: ['db'] }, 5432, more)).toBe('all');
  expect(extent(agent, 'anywhere', 5432, more)).toBe('some');
  expect(extent(agent, 'anywhere', 5433, more)).toBe('none');
  expect(extent(agent, 'anywhere', '5433/UDP', more)).toBe('some');
  expect(extent({ namespaces: ['portal'] }, { namespaces: ['agents'] }, 7000, more)).toBe('some');
});

test('a forbidden set names the part that is open', () => {
  expect(findings({ allNamespacesExcept: ['agents'] }, agent, 'gateway', false)).toMatchObject(
    error(/open for portal:app=web\. .*supplementalPolicies\[portal]/),
  );
});

test('a set refuses what it cannot mean', () => {
  expect(findings({ podLabels }, '10.0.0.1', 80, false)).toMatchObject(error(/Add namespaces/, '.from'));
  expect(findings(agent, 'anywhere', 'gateway', false)).toMatchObject(error(/by number/, '.port'));
  expect(findings({ namespaces: ['portl'] }, agent, 'gateway', false)).toMatchObject(error(/mean portal/, '.from'));
});

test.each(['prometheus', 'ingressController'])('%s is an error while cluster does not set it', (name) => {
  expect(findings(name, agent, 'gateway', false)).toMatchObject(error(/is not set/, '.from'));
  expect(findings(agent, name, 80, false)).toMatchObject(error(/is not set/, '.to'));
});

test.each([{ namespaecs: ['portal'] }, {}, { namespaces: [] }])(
  'the end %j is one error, which asks for no instance',
  (from) => {
    const { findings } = renderEnv({ instances: [instance], expect: [{ from, to: agent, port: 80, allowed: false }] });
    expect(findings.filter(({ path }) => path?.includes('expect'))).toMatchObject([
      { severity: 'error', message: expect.not.stringContaining('instance is missing') },
    ]);
  },
);
