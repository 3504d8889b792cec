import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readDocuments } from '../../src/config/load/parse/read';
import { toFinding, type DraftFinding } from '../../src/data/findings/finding';
import { LIMITS } from '../../src/data/limits';
import { tempFolder } from '../support/command';

function read(content: string | Uint8Array, file = 'input.yaml') {
  const problems: DraftFinding[] = [];
  const documents = readDocuments(file, (problem) => problems.push(problem), Buffer.from(content));
  return {
    values: documents?.map(({ value }) => value),
    source: documents?.[0]?.source,
    findings: problems.map(toFinding),
  };
}

describe('an unquoted value is read as kubectl reads it', () => {
  test.each<[string, unknown]>([
    ['on', true],
    ['No', false],
    ['y', true],
    ['0755', 493],
    ['089', 89],
    ['1_000', 1000],
    ['0b11', 3],
    ['1.10', 1.1],
    ['12e3', 12000],
    ['+1', 1],
  ])('%s, with a warning', (text, value) => {
    expect(read(`a:\n  b: ${text}\n`)).toMatchObject({
      values: [{ a: { b: value } }],
      findings: [{ rule: 'ambiguous-value', severity: 'warning', path: 'a.b', line: 2, column: 6 }],
    });
  });

  test.each<[string, unknown]>([
    ['True', true],
    ['-12', -12],
    ['0o755', 493],
    ['0x1F', 31],
    ['0.7', 0.7],
    ['1.0', 1],
    ['"on"', 'on'],
    ['!!str 0755', '0755'],
    ['2024-01-02', '2024-01-02'],
    ['12:30', '12:30'],
    ['1.2.3', '1.2.3'],
    ['~', null],
  ])('%s, with no finding', (text, value) => {
    expect(read(`a: ${text}\n`)).toMatchObject({ values: [{ a: value }], findings: [] });
  });

  test('a file mode in octal with no finding, and any other octal with one', () => {
    const { values, findings } = read('defaultMode: 0600\nitems: [{mode: 0444}]\nmode: 0600\n');

    expect(values).toEqual([{ defaultMode: 0o600, items: [{ mode: 0o444 }], mode: 0o600 }]);
    expect(findings).toMatchObject([{ rule: 'ambiguous-value', path: 'mode' }]);
  });

  test('a key too', () => {
    expect(read('on: push\n')).toMatchObject({
      values: [{ true: 'push' }],
      findings: [{ rule: 'ambiguous-value', line: 1 }],
    });
  });
});

test.each([
  ['a repeated key', 'in.yaml', 'a: 1\nb: 2\na: 3\n', 3, /duplicate.*Remove one/],
  ['a tab as indentation', 'in.yaml', 'a:\n\tb: 1\n', 2, /tab.*spaces/],
  ['a quoted text that goes on unindented', 'in.yaml', 'a:\n  b: "one\n  two"\n', 3, /Line 3 .*Indent it further/],
  ['an unknown alias', 'in.yaml', 'a: 1\nb: *missing\n', 2, /alias.*anchor/],
  ['an unknown tag', 'in.yaml', 'a: 1\nb: !Ref x\n', 2, /tag/],
  ['a Helm template', 'in.yaml', 'a: 1\nb: {{ .Values.x }}\n', 2, /template/],
  ['an ID that a number cannot hold', 'in.yaml', 'a: 1\nid: 123456789012345678901\n', 2, /quotes/],
  ['infinity', 'in.yaml', 'a: .inf\n', 1, /JSON/],
  ['Latin-1', 'in.yaml', Buffer.from('a: 1\nb: caf\xe9\n', 'latin1'), 2, /Save it as UTF-8/],
  ['UTF-16 with no mark', 'in.yaml', Buffer.from('a: 1\n', 'utf16le'), 1, /save it as UTF-8/],
  ['a repeated key', 'in.json', '{\n"a": 1,\n"a": 2\n}', 3, /duplicate/],
  ['an ID that a number cannot hold', 'in.json', '{\n"id": 123456789012345678901}', 2, /quotes/],
  ['a code fence', 'in.yaml', '```yaml\na: 1\n```\n', 1, /code fence/],
  ['a code fence', 'in.json', '```json\n{}\n```\n', 1, /code fence/],
  ['a no-break space', 'in.yaml', 'a:\n  - b:\u00a01\n    c: 2\n', 2, /no-break/],
  ['a merge conflict', 'in.yaml', 'a: 1\n<<<<<<< HEAD\nb: 2\n', 2, /merge conflict/],
  ['a curly quote', 'in.json', '{\n"a": \u201cb\u201d}', 2, /curly/],
  ['a missing comma', 'in.json', '{\n"a": 1\n"b": 2}', 3, /comma expected/],
])('%s in %s is an error on its line', (_what, file, content, line, message) => {
  expect(read(content, file).findings).toEqual([
    expect.objectContaining({ severity: 'error', file, line, message: expect.stringMatching(message) }),
  ]);
});

test('JSON may have comments and trailing commas', () => {
  expect(read('// why\n{"a": [1, 2,], /* more */}', 'in.json')).toMatchObject({
    values: [{ a: [1, 2] }],
    findings: [],
  });
});

test.each(['in.yaml', 'in.json'])('__proto__ is a key like any other in %s', (file) => {
  expect(Object.keys(read('{"__proto__": {"a": 1}}', file).values![0] as object)).toEqual(['__proto__']);
});

test('a value that an alias or a merge brought in is found where it is written', () => {
  const { source } = read('shared: &shared\n  size: 1\nlist:\n  - first\n  - <<: *shared\n    own: 2\n');

  expect(source!.locate(['list', 1, 'size'])).toEqual({ line: 2, column: 3 });
  expect(source!.locate(['list', 1, 'own'])).toEqual({ line: 6, column: 5 });
  expect(source!.locate(['list', 0, 'absent'])).toEqual({ line: 4, column: 5 });
});

describe('past a limit, a file is refused', () => {
  const levels = (line: (level: number) => string, count: number) =>
    Array.from({ length: count }, (_, level) => line(level)).join('\n');

  test.each([
    ['deep YAML', 'in.yaml', '['.repeat(100_000)],
    ['deep JSON', 'in.json', '['.repeat(100_000)],
    [
      'aliases that multiply',
      'in.yaml',
      `a0: &a0 [x]\n${levels((n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`, 20)}`,
    ],
    ['aliases that nest', 'in.yaml', `a0: &a0 [x]\n${levels((n) => `a${n + 1}: &a${n + 1} [*a${n}]`, 200)}`],
    ['aliases of a long text', 'in.yaml', `a: &a ${'x'.repeat(1_000_000)}\nb: [${'*a,'.repeat(100)}]`],
    [
      'merges that multiply',
      'in.yaml',
      `a: &a {${levels((n) => `k${n}: 1,`, 2000).replaceAll('\n', '')}}\nb: [${'{<<: *a},'.repeat(2000)}]`,
    ],
    ['an alias inside its anchor', 'in.yaml', 'a: &a\n  b: *a\n'],
  ])('%s', (_what, file, content) => {
    expect(read(content, file)).toMatchObject({
      values: undefined,
      findings: [{ rule: 'limit-exceeded', line: expect.any(Number) }],
    });
  });

  test('a huge file, without being read', () => {
    const file = join(tempFolder({ 'huge.yaml': '' }), 'huge.yaml');
    truncateSync(file, LIMITS.fileBytes + 1);
    const problems: DraftFinding[] = [];

    expect(readDocuments(file, (problem) => problems.push(problem))).toBeUndefined();
    expect(problems).toMatchObject([{ rule: 'limit-exceeded' }]);
  });

  test('but not a fleet that shares one anchor', () => {
    const shared = `x: &x\n${levels((n) => `  key${n}: value`, 100)}\n`;

    expect(read(`${shared}fleet:\n${levels((n) => `  - {name: a${n}, spec: *x}`, 10_000)}`).findings).toEqual([]);
  });
});
