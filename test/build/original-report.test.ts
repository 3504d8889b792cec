import { describe, expect, test } from 'vitest';
import { allowedProbes } from '../support/probe';
import { renderEnv, support } from '../support/render';

// The report behind this project: a listed namespace never reached the policy that the operator made in the cluster.

const spec = { security: { networkPolicy: { allowedIngressNamespaces: ['some-other-namespace'] } } };

describe.each(['static', 'operator'])('on operator 0.38.3 in %s mode', (policy) => {
  test('the committed policies admit a listed namespace to the gateway and the canvas, and not to metrics', () => {
    const { objects } = renderEnv({ operator: { version: '0.38.3' }, instances: [support(spec, { policy })] });
    const committed = objects.filter(({ kind }) => kind === 'NetworkPolicy');

    const allowed = allowedProbes(committed, { name: 'support', namespace: 'agents' }, committed);

    const fromListed = allowed.filter((probe) => probe.startsWith('ingress') && probe.includes('some-other-namespace'));
    expect([...new Set(fromListed.map((probe) => probe.split('} ').at(-1)))]).toEqual(['TCP 18790,18794']);
    expect(allowed.filter((probe) => probe.startsWith('ingress') && probe.includes('elsewhere'))).toEqual([]);
  });
});
