import { expect, test } from 'vitest';
import { render } from '../../src/index';
import { support } from '../support/render';

function adviceOn(spec: object) {
  const { findings } = render({ environments: { prod: { instances: [support(spec)] } } } as any);
  return findings.filter(({ rule }) => rule === 'unknown-field').map(({ message }) => message.split('drop it. ')[1]);
}

test.each<[string, object, unknown]>([
  [
    'the longer name here, and the same name by how far up it is',
    { security: { networkPolicy: { egress: [] } } },
    'Did you mean additionalEgress or egress 3 levels up?',
  ],
  [
    'no far place for a key that is common',
    { observability: { metrics: { path: '/stats' } } },
    expect.stringMatching(/^The keys here are/),
  ],
  ['a place below for a level that was left out', { networkPolicy: {} }, 'Did you mean spec.security.networkPolicy?'],
  [
    'a far place for a key that is rare',
    { networking: { allowedIngressNamespaces: [] } },
    'Did you mean spec.security.networkPolicy.allowedIngressNamespaces?',
  ],
])('an unknown key is offered %s', (_what, spec, advice) => {
  expect(adviceOn(spec)).toEqual([advice]);
});
