import { describe, expect, test } from 'vitest';
import { withOperatorAccess } from '../support/operator-access';
import { allowedProbes } from '../support/probe';
import { renderEnv } from '../support/render';
import { sharedLines } from '../support/shared';

const waive = [{ rule: 'terminal-without-login', reason: 'Only the policies are compared.' }];

describe("static mode allows exactly what the operator's builder with metricsIngress allows", () => {
  test.each(sharedLines('reference/policies/metrics-ingress.jsonl'))(
    '$case',
    ({ instance: { metadata, spec }, policy }) => {
      const { objects } = renderEnv(
        withOperatorAccess({ operator: { install: false }, instances: [{ ...metadata, spec }], waive }),
      );
      const rendered = objects.filter(({ kind }) => kind === 'NetworkPolicy');
      const both = [policy, ...rendered];

      const expected = allowedProbes([policy], metadata, both);

      expect(expected).not.toEqual(allowedProbes([], metadata, both));
      expect(allowedProbes(rendered, metadata, both)).toEqual(expected);
    },
  );
});

describe("in operator mode, the mirrored policy adds nothing to the operator's own", () => {
  test.each(sharedLines('reference/policies/v0.38.3.jsonl'))('$case', ({ instance: { metadata, spec }, policy }) => {
    const { objects, find } = renderEnv({
      operator: { install: false },
      instances: [{ ...metadata, spec, policy: 'operator' }],
      waive,
    });
    const both = [policy, ...objects.filter(({ kind }) => kind === 'NetworkPolicy')];

    expect(allowedProbes(both, metadata, both)).toEqual(allowedProbes([policy], metadata, both));
    expect(find('OpenClawInstance').spec).toEqual(spec);
  });
});
