import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readDocuments } from '../../src/config/load/parse/read';
import { toYaml } from '../../src/kube/yaml';
import awkward from '../support/awkward-strings.json';
import { objectsIn, renderEnv, support } from '../support/render';

/** Our reader, which reads as kubectl does, and another library under both versions of YAML. */
function readings(text: string) {
  const problems: unknown[] = [];
  const ours = readDocuments('written.yaml', (problem) => problems.push(problem), Buffer.from(text))?.[0]?.value;
  expect(problems).toEqual([]);
  return [ours, parse(text, { version: '1.1' }), parse(text, { version: '1.2' })];
}

/** Compared as text with sorted keys, since `toEqual` overlooks a key named `__proto__`. */
const canonical = (value: unknown) =>
  JSON.stringify(value, (_key, item) => {
    if (Array.isArray(item) || typeof item !== 'object' || item === null) return item;
    return ['map', ...Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))];
  });

function expectRoundTrip(document: Record<string, unknown>) {
  for (const reading of readings(toYaml(document))) expect(canonical(reading)).toBe(canonical(document));
}

describe('an awkward string reads back the same under YAML 1.1 and 1.2', () => {
  test.each(awkward.map((text) => [JSON.stringify(text).slice(0, 40), text]))('%s', (_name, text) => {
    expectRoundTrip({ value: text, list: [text, [text], { nested: text }], after: 1 });
    expectRoundTrip({ map: Object.fromEntries([[text, { a: text }]]), list: [Object.fromEntries([[text, [1]]])] });
    expectRoundTrip(Object.fromEntries([[text, 1]]));
  });
});

test('awkward strings reach the rendered instance, as values and as keys', () => {
  const raw = { values: awkward, keys: Object.fromEntries(awkward.map((text, index) => [text, index])) };

  const { files } = renderEnv({ instances: [support({ config: { raw } })] });

  const instance = objectsIn(files['prod/manifests/workloads/agents/support.yaml']!).at(-1);
  expect(canonical(instance.spec.config.raw)).toBe(canonical(raw));
});

test('write then read is the identity', () => {
  const piece = fc.constantFrom(
    ...awkward.filter((text) => text.length < 40),
    'a',
    ' ',
    '\n',
    ':',
    '#',
    '1',
    'e',
    '.',
    'Gi',
    '/',
  );
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string(),
    fc.array(piece, { maxLength: 4 }).map((parts) => parts.join('')),
  );
  const number = fc.oneof(fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true }));
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      number,
      fc.boolean(),
      fc.constant(null),
      fc.array(tie('value'), { maxLength: 4 }),
      tie('map'),
    ),
    map: fc.dictionary(text, tie('value'), { maxKeys: 4 }),
  }));

  fc.assert(fc.property(map, expectRoundTrip), { seed: 7, numRuns: 1500 });
});

test('text of several lines is a block, so that a diff shows the one line that changed', () => {
  expect(toYaml({ file: '# Title\n\nText\n' })).toBe('file: |\n  # Title\n\n  Text\n');
});

test('a character that hides or reorders text in a review is written as an escape', () => {
  expect(toYaml({ file: 'a\u202eb\nc\n' })).toBe('file: "a\\u202eb\\nc\\n"\n');
});
