import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reportingUnreadable } from '../../src/config/load/parse/unreadable';
import { runScript } from '../../src/config/load/script';
import { toFinding, type DraftFinding } from '../../src/data/findings/finding';
import { render } from '../../src/index';
import { readTree, run, tempFolder, writeFiles } from '../support/command';
import { support } from '../support/render';

/** Runs c.ts. */
function evaluate(files: Record<string, unknown>, folder = tempFolder()) {
  writeFiles(folder, files);
  const problems: DraftFinding[] = [];
  const document = reportingUnreadable(
    'c.ts',
    (problem) => problems.push(problem),
    () => runScript(join(folder, 'c.ts'), undefined),
  );
  return { value: document?.value, findings: problems.map(toFinding) };
}

const errorAt = (file: string, line: number, message: RegExp) => ({
  value: undefined,
  findings: [
    { severity: 'error', file: expect.stringMatching(`${file}$`), line, message: expect.stringMatching(message) },
  ],
});

const SHARED = {
  'tsconfig.json': { compilerOptions: { paths: { '@/*': ['./*'] } } },
  'shared.ts':
    'export const lockedDown = { a: 1 };\nexport const unset = undefined;\nexport interface Shape { a: number }',
};

describe('an import of a name that is not exported', () => {
  test.each([
    ['by name', "\nimport { lockdown } from './shared';\nexport default { a: lockdown };"],
    ['with a property read from it', "\nimport { lockdown } from './shared';\nexport default { a: lockdown.a };"],
    ['through a namespace', "import * as shared from './shared';\nexport default { a: shared.lockdown };"],
    [
      'taken apart from a namespace',
      "import * as all from './shared';\nconst { lockdown } = all;\nexport default { lockdown };",
    ],
    ['in brackets', "import * as shared from './shared';\nexport default { a: shared['lockdown'] };"],
    [
      'through the paths of tsconfig.json',
      "import * as shared from '@/shared';\nexport default { a: shared.lockdown };",
    ],
  ])('is an error %s', (_how, text) => {
    expect(evaluate({ ...SHARED, 'c.ts': text })).toMatchObject(
      errorAt('c.ts', 2, /no export named lockdown.*lockedDown/),
    );
  });

  test('is an error as a default, and from a package', () => {
    const importing = (clause: string) => evaluate({ ...SHARED, 'c.ts': `import ${clause};\nexport default { x };` });

    expect(importing("x from './shared'")).toMatchObject(errorAt('c.ts', 1, /no export named default/));
    expect(importing("{ jion as x } from 'node:path'")).toMatchObject(errorAt('c.ts', 1, /Did you mean join/));
  });

  test('is no error where a script tests a package for a feature', () => {
    const text = "import * as path from 'node:path';\nexport default { has: path.later !== undefined };";

    expect(evaluate({ 'c.ts': text }).value).toEqual({ has: false });
  });

  test('is an error where another file passes it on', () => {
    const files = {
      'all.ts': "\nexport { lockdown as safe } from './shared';",
      'c.ts': "import { safe } from './all';\nexport default { safe };",
    };

    expect(evaluate({ ...SHARED, ...files })).toMatchObject(errorAt('all.ts', 2, /no export named lockdown/));
  });
});

test('types, a deliberate undefined, JSON, CommonJS and a cycle of imports are fine', () => {
  expect(
    evaluate({
      ...SHARED,
      'all.ts': "export * from './early';\nexport * from './late';\nexport { Shape, unset } from './shared';",
      'early.ts': "import { late } from './all';\nexport const early = () => late;",
      'late.ts': 'export const late = 1;',
      'data.json': { b: 2 },
      'old.cjs': 'module.exports = { c: 3 };',
      'c.ts': `import { early, Shape, unset } from './all';
        import data from './data.json';
        import old, { c } from './old.cjs';
        const shape: Shape = { a: early() };
        export default { ...shape, ...data, ...old, d: c, unset, large: 1e21 };`,
    }),
  ).toEqual({ value: { a: 1, b: 2, c: 3, d: 3, large: 1e21 }, findings: [] });
});

describe('a name that is read before it is set', () => {
  const withAgent = (text: string) =>
    evaluate({
      'rules.ts': "import { agent } from './agent';\nexport const closed = { https: 'none' };\nexport { agent };",
      'agent.ts': `import { closed } from './rules';\n${text}`,
      'c.ts':
        "import { agent } from './rules';\nexport default { ...(typeof agent === 'function' ? agent() : agent) };",
    });

  test('is an error, as in an ES module', () => {
    expect(withAgent('export const agent = { egress: closed };')).toMatchObject(
      errorAt('agent.ts', 2, /^closed is still undefined here.*import each other/),
    );
  });

  test.each([
    'export const agent = () => ({ egress: closed });',
    'class Agent { egress = closed }\nexport const agent = () => new Agent();',
    'export { closed };\ntype Rules = typeof closed;\nexport function agent(): { egress: Rules } { return { egress: closed }; }',
  ])('is not one that is read later: %s', (text) => {
    expect(withAgent(text)).toEqual({ value: { egress: { https: 'none' } }, findings: [] });
  });
});

test('the paths of tsconfig.json apply', () => {
  const files = {
    'tsconfig.json': { compilerOptions: { paths: { '@infra/*': ['./*'] } } },
    'c.ts': "export { lockedDown as default } from '@infra/shared';",
  };

  expect(evaluate({ ...SHARED, ...files }).value).toEqual({ a: 1 });
});

test.each([
  ['a value', 'c.ts', '\nexport default { users: [987654321098765432] };'],
  ['a key', 'c.ts', '\nexport default { 123_456_789_012_345_678: {} };'],
  ['a value that is parsed', 'c.ts', "\nexport default { users: JSON.parse('[987654321098765432]') };"],
  ['a value in an import', 'ids.ts', '\nexport default [-987654321098765432];'],
  ['a value in imported JSON', 'ids.json', '\n[987654321098765432]'],
])('an ID that a number cannot hold is an error as %s', (_what, file, text) => {
  const files = { 'c.ts': `import ids from './${file}';\nexport default { ids };`, [file]: text };

  expect(evaluate(files)).toMatchObject(errorAt(file, 2, /too many digits.*quotes/));
});

describe('an imported file follows the rules for encodings', () => {
  const importing = (file: string, bytes: Buffer) =>
    evaluate({ 'c.ts': `import text from './${file}';\nexport default { text };`, [file]: bytes });

  test.each([
    ['soul.ts', "\nexport default 'français';"],
    ['soul.cjs', "\nmodule.exports = ['français'];"],
    ['soul.json', '\n["français"]'],
  ])('Latin-1 in %s is an error', (file, text) => {
    expect(importing(file, Buffer.from(text, 'latin1'))).toMatchObject(errorAt(file, 2, /Save it as UTF-8/));
  });

  test('UTF-16 is read', () => {
    expect(importing('soul.ts', Buffer.from("\ufeffexport default 'français';", 'utf16le')).value).toEqual({
      text: 'français',
    });
  });
});

test('a second run sees a change in imported JSON', () => {
  const folder = tempFolder({ 'c.ts': "import data from './data.json';\nexport default { ...data };" });

  expect([1, 2].map((a) => evaluate({ 'data.json': { a } }, folder).value)).toEqual([{ a: 1 }, { a: 2 }]);
});

test.each([
  ['an error of several lines', "\nthrow new Error('Missing settings:\\n - A\\n - B');", /Missing settings: - A - B\./],
  [
    'several errors in one',
    "\nthrow new AggregateError([new Error('no A'), { code: 5 }]);",
    /ran: no A; { code: 5 }\./,
  ],
  ['a getter that throws', "export default {\n  get environments() { throw new Error('no region'); } };", /no region/],
  ['a module that is missing', "\nimport './absent';", /Cannot find module '\.\/absent'\. Correct/],
])('%s is reported whole, on its line', (_what, text, message) => {
  expect(evaluate({ 'c.ts': text })).toMatchObject(errorAt('c.ts', 2, message));
});

test('values that multiply are refused, in a script and in props', () => {
  const raw = Array.from({ length: 40 }).reduce((x) => ({ a: x, b: x }), 1);
  const script = 'let x: unknown = 1;\nfor (let i = 0; i < 40; i++) x = [x, x];\nexport default { x };';
  const config = { environments: { prod: { instances: [support({ config: { raw } })] } } };

  expect(evaluate({ 'c.ts': script }).findings).toMatchObject([{ rule: 'limit-exceeded' }]);
  expect(render(config as any).findings).toContainEqual(expect.objectContaining({ rule: 'limit-exceeded' }));
});

describe('the command', () => {
  const check = (text: string, files = {}) =>
    run(tempFolder({ 'openclaw.config.ts': text, ...files }), ['check', '--json']);

  test('waits for a top-level await, keeps all printing out of the results, and ends despite a timer', () => {
    const text = `import { log } from 'node:console';
      import { defineConfig } from 'cdk8s-openclaw';
      import { name } from './slow';
      log('one');
      process.stdout.write('two');
      setInterval(() => undefined, 1000);
      export default defineConfig({ environments: { [name]: {} } });`;

    expect(check(text, { 'slow.ts': "export const name = await Promise.resolve('prod');" })).toMatchObject({
      status: 0,
      json: { findings: [] },
      stderr: expect.stringContaining('one\ntwo'),
    });
  });

  test.each([
    ['ends the process as if all were well', 'process.exit(0);', /called process\.exit/],
    [
      'throws in a timer while it waits',
      "setTimeout(() => { throw new Error('late'); });\nawait new Promise((resolve) => setTimeout(resolve, 9000));",
      /^error: The config failed in a callback: late\..*\n$/,
    ],
  ])('fails if the config %s', (_what, text, message) => {
    expect(check(text)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });

  test.each([
    [
      "void Promise.reject(new Error('no rules'));",
      /^error: A promise that the config does not await failed: no rules\..*\n$/,
    ],
    ["await 0;\nvoid Promise.reject(new Error('no rules'));", /^error: A promise that the config does not await.*\n$/],
    ["setTimeout(() => { throw new Error('late'); });", /^error: The config failed in a callback: late\..*\n$/],
  ])('writes nothing after %s', (start, message) => {
    const folder = tempFolder({ 'openclaw.config.ts': `${start}\nexport default { environments: { prod: {} } };` });

    expect(run(folder, ['synth'])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(Object.keys(readTree(folder))).toEqual(['openclaw.config.ts']);
  });

  test('sees what an async callback adds to the config at once, as an importer would, wherever it changes to', () => {
    const text = `const expect = [];
      [443].forEach(async (port) => expect.push({ from: 'a/a', to: '8.8.8.8', port: await port, allowed: false }));
      process.chdir('..');
      export default { environments: { prod: { instances: [{ name: 'a', namespace: 'a' }], expect } } };`;

    expect(check(text).json.findings).toContainEqual(
      expect.objectContaining({ rule: 'expect', file: 'openclaw.config.ts' }),
    );
  });

  test('says how to save an imported JSON file that is UTF-16', () => {
    const files = { 'prod.json': Buffer.from('\ufeff{}', 'utf16le') };

    const { json } = check("import prod from './prod.json';\nexport default { environments: { prod } };", files);

    expect(json.findings).toMatchObject([{ file: 'prod.json', message: expect.stringContaining('only in UTF-8') }]);
  });

  test('fails on an await that is rejected, or that never ends', () => {
    expect(check("\nawait Promise.reject(new Error('no region'));").json.findings).toMatchObject([
      { file: 'openclaw.config.ts', line: 2, message: expect.stringContaining('no region') },
    ]);
    expect(check('await new Promise(() => undefined);')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('never settles'),
    });
  });
});
