import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SelectorIndex } from '../../src/network/label-indexes';
import { anyCovers, HostSet } from '../../src/network/sets/host-set';
import { LabelSet } from '../../src/network/sets/pod-set';

const requirement = fc.record({
  key: fc.constantFrom('app', 'tier'),
  operator: fc.constantFrom('In', 'In', 'NotIn', 'Exists', 'DoesNotExist'),
  values: fc.subarray(['', 'a', 'b'], { minLength: 1 }),
});
const labelSet = fc
  .array(requirement, { maxLength: 2 })
  .map((matchExpressions) => LabelSet.of({ matchExpressions }))
  .filter(({ isEmpty }) => !isEmpty);

test('an index finds each selector that covers a set, as trying them all does', () => {
  fc.assert(
    fc.property(fc.array(labelSet), labelSet, (selectors, set) => {
      const found = new SelectorIndex(selectors, (selector) => selector).covering(set);

      const expected = selectors.filter((selector) => set.subtract(selector).length === 0);
      expect(found.map(String).sort()).toEqual(expected.map(String).sort());
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('a list of hosts covers what one of them covers', () => {
  const hostSet = fc
    .tuple(
      fc.constantFrom('', 'a.', 'A.', 'b.a.', '*.', '**.', 'a*.', '*.a.'),
      fc.constantFrom('example.com', 'example.org.'),
    )
    .map((parts) => HostSet.of(parts.join('')));

  fc.assert(
    fc.property(fc.array(hostSet, { maxLength: 4 }), hostSet, (list, hosts) => {
      expect(anyCovers(list)(hosts)).toBe(list.some((each) => each.covers(hosts)));
    }),
    { seed: 3, numRuns: 500 },
  );
});
