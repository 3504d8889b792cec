import { expect, test } from 'vitest';
import { ask } from '../../src/query/answer';
import { networkOf } from '../support/network';
import { sharedLines } from '../support/shared';

const cases = sharedLines('reference/connectivity/extended.jsonl');

test('there are cases to compare with', () => {
  expect(cases.length).toBeGreaterThan(100);
});

test.each(cases)('$name has the answers that upstream gives', ({ objects, checks }) => {
  const network = networkOf(objects);
  expect(network.parts.foreignPolicies.filter(({ policies }) => !policies).map(({ findings }) => findings)).toEqual([]);
  const answers = checks.map(({ from, to, port }) => {
    const answer = ask({ network }, { from, to, port });
    return { from, to, port, allowed: answer.allowed };
  });
  expect(answers).toEqual(checks);
});
