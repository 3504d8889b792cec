import { expect, test } from 'vitest';
import { withoutFollowOns } from '../../src/checks/run';
import { findingsOf, withInstance } from './findings-of';

const rulesOf = (environment: object) =>
  findingsOf(environment)
    .filter(({ severity }) => severity !== 'info')
    .map(({ rule }) => rule)
    .sort();

const keyless = (name: string, spec = {}) => ({ name, namespace: 'agents', spec });
const keys = [{ secretRef: { name: 'keys' } }];
const ingress = { enabled: true, hosts: [{ host: 'a.example.com' }], tls: [{ secretName: 'tls' }] };

test.each([
  ['a misspelt envFrom', { instances: [keyless('a', { envform: keys })] }],
  ['one in instanceDefaults', { instanceDefaults: { spec: { envform: keys } }, instances: [keyless('a')] }],
  ['a misspelt tag', withInstance({ image: { tga: '1' } })],
  ['a misspelt switch', withInstance({ chromium: { enable: true, resources: { limits: { cpu: '3' } } } })],
  [
    'a misspelt allowlist',
    withInstance({ networking: { ingress }, security: { networkPolicy: { allowedIngressNamespace: ['nginx'] } } }),
  ],
])('%s is one finding, with no warning that the field is missing', (_, environment) => {
  expect(rulesOf(environment)).toEqual(['unknown-field']);
});

test('a warning stays beside an error in another field', () => {
  expect(rulesOf({ instances: [keyless('a', { suspened: true })] })).toEqual(['no-provider-key', 'unknown-field']);
});

test('a warning stays beside an error in the same field of another instance', () => {
  const findings = findingsOf({ instances: [keyless('a', { envform: keys }), keyless('b')] });
  expect(findings.filter(({ rule }) => rule === 'no-provider-key')).toMatchObject([
    { message: expect.stringMatching(/^agents\/b: /) },
  ]);
});

test('the waiver of a warning that is held back is not called unused', () => {
  const waive = [{ rule: 'no-provider-key', reason: 'A local model.' }];
  expect(rulesOf({ instances: [keyless('a', { envform: keys })], waive })).toEqual(['unknown-field']);
});

test('nor is the waiver of a finding that a misspelling hides', () => {
  const waive = [{ rule: 'weakened-security', reason: 'A test cluster.' }];
  expect(rulesOf(withInstance({ olama: { enabled: true } }, { waive }))).toEqual(['unknown-field']);
});

test('the breach of a guardrail is never held back', () => {
  const finding = { rule: 'no-provider-key', message: '', subject: 'agents/a' };
  const broken = { ...finding, rule: 'unknown-field', severity: 'error', place: { path: ['envform'] } } as const;
  const found = [
    { ...finding, severity: 'error' },
    { ...finding, severity: 'error', isFirm: true },
  ] as const;
  expect(withoutFollowOns(found, [broken], { instances: [] } as any)).toEqual([found[1]]);
});

test.each([
  { ingress: [{ from: [], ports: ['gateway'] }] },
  { ingress: [{ from: [{ namespace: 'portal' }], ports: [0] }] },
  { ingress: [{ from: [{ podLabels: { app: 'web' } }], ports: ['gateway', 0] }] },
  { egress: [{ to: [{ cidr: '8.8.8.0/24' }], ports: [443, 0] }] },
  { egress: [{ to: [{ cidr: '8.8.8.0/24' }], ports: [443, '99999/UDP'] }] },
  { egress: [{ to: [{ instance: 'agents/nobody' }], ports: [443] }] },
  { egress: [{ to: [], ports: [443] }] },
])('a broken supplemental rule gets its error and nothing else: %j', (rules) => {
  const sound = findingsOf(withInstance()).map(({ rule }) => rule);
  const found = findingsOf(withInstance({}, { supplementalPolicies: [{ name: 'extra', ...rules }] }));
  expect(found.filter(({ rule }) => !sound.includes(rule))).toMatchObject([{ severity: 'error' }]);
});

test('a Service port is called the wrong port, and the peer is not told to open it', () => {
  const rulesFor = (ports: number[]) => {
    const supplementalPolicies = [{ name: 'out', egress: [{ to: [{ instance: 'other/t' }], ports }] }];
    const instances = [
      { ...keyless('s'), supplementalPolicies },
      { name: 't', namespace: 'other' },
    ];
    return findingsOf({ instances }).filter(({ rule }) => ['not-the-pod-port', 'refused-by-peer'].includes(rule));
  };
  expect(rulesFor([18789])).toMatchObject([{ rule: 'not-the-pod-port' }]);
  expect(rulesFor([18789, 18790])).toMatchObject([{ message: expect.stringContaining('ports: [18790]') }]);
});
