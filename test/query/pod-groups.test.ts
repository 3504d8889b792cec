import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LabelSet } from '../../src/network/sets/pod-set';
import { ask } from '../../src/query/answer';
import { networkOf } from '../support/network';
import { deployment, policy } from './manifests';

const NAME = 'kubernetes.io/metadata.name';

const selectorOver = (keys: string[]) =>
  fc
    .array(
      fc.oneof(
        fc.record({
          key: fc.constantFrom(...keys),
          operator: fc.constantFrom('In', 'NotIn'),
          values: fc.subarray(['a', 'b'], { minLength: 1 }),
        }),
        fc.record({ key: fc.constantFrom(...keys), operator: fc.constantFrom('Exists', 'DoesNotExist') }),
      ),
      { maxLength: 2 },
    )
    .map((matchExpressions): any => ({ matchExpressions }));
const peer = fc.record({ namespaceSelector: selectorOver([NAME, 'team']), podSelector: selectorOver(['x', 'y']) });

/** Every way to label with these keys. No selector names `c`, so it stands for all other values. */
const labellings = (keys: string[]) =>
  keys.reduce<Record<string, string>[]>(
    (all, key) => all.flatMap((labels) => [labels, ...['a', 'b', 'c'].map((value) => ({ ...labels, [key]: value }))]),
    [{}],
  );
const EVERY_POD = ['a', 'b', 'c'].flatMap((namespace) =>
  labellings(['team']).flatMap((namespaceLabels) =>
    labellings(['x', 'y']).map((labels) => ({ namespace, namespaceLabels, labels })),
  ),
);

test('the answer for a set of pods is that of trying every pod in it', () => {
  const seen = new Set<string>();
  const rules = fc.array(peer, { minLength: 1, maxLength: 3 });
  const property = fc.property(rules, selectorOver(['x', 'y']), peer, (from, isolated, asked) => {
    // A namespace that is asked about by name has known labels, which the pods above do not model.
    fc.pre(LabelSet.of(asked.namespaceSelector).valuesOf(NAME) === undefined);
    const network = networkOf([
      deployment('c', 'cart'),
      policy('c', 'in', { podSelector: {}, ingress: [{ from }] }),
      policy('a', 'out', { podSelector: isolated, policyTypes: ['Egress'] }),
    ] as any);
    const [namespaces, labels] = [LabelSet.of(asked.namespaceSelector), LabelSet.of(asked.podSelector)];
    const verdicts = EVERY_POD.filter(
      (pod) => namespaces.matches({ ...pod.namespaceLabels, [NAME]: pod.namespace }) && labels.matches(pod.labels),
    ).map((pod) => !network.portsBetween(pod, network.find('c/cart')[0]!).isEmpty);
    fc.pre(verdicts.length > 0);
    const extent = verdicts.every(Boolean) ? 'all' : verdicts.some(Boolean) ? 'some' : 'none';
    seen.add(extent);
    expect(ask({ network }, { from: asked, to: 'c/cart', port: 'all' })).toMatchObject({ extent });
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect([...seen].sort()).toEqual(['all', 'none', 'some']);
});
