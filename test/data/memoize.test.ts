import { expect, test, vi } from 'vitest';
import { remembering } from '../../src/data/memoize';

test('a remembered function runs once for each text, also where it gives nothing', () => {
  const compute = vi.fn((text) => (text === 'none' ? undefined : text.length));
  const lengthOf = remembering(compute);
  expect(['one', 'none', 'one', 'none', 'three'].map(lengthOf)).toEqual([3, undefined, 3, undefined, 5]);
  expect(compute).toHaveBeenCalledTimes(3);
});

test('a remembered function does not keep every text that a long-lived program gives it', () => {
  const compute = vi.fn(Number);
  const numberIn = remembering(compute);
  for (let text = 0; text < 20_000; text++) numberIn(String(text));
  compute.mockClear();
  expect(numberIn('1')).toBe(1);
  expect(compute).toHaveBeenCalledOnce();
});
