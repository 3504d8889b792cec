import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { readConfig } from '../../src/config/load/config-file';
import { toFinding } from '../../src/data/findings/finding';
import { check as checkNow, render } from '../../src/index';
import { readTree, ROOT, run, tempFolder, writeFiles } from '../support/command';
import { support } from '../support/render';

/** Runs c.ts. */
function evaluate(files: Record<string, unknown>, folder = tempFolder()) {
  writeFiles(folder, files);
  const { config, findings } = readConfig(join(folder, 'c.ts'));
  return { value: config?.value, findings: findings.map(toFinding) };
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

  test.each([
    ['soul.ts', "export default 'français';"],
    ['soul.json', '"français"'],
  ])('UTF-16 in %s is read', (file, text) => {
    expect(importing(file, Buffer.from(`\ufeff${text}`, 'utf16le')).value).toEqual({ text: 'français' });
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

test('a script of one line that throws is placed within that line', () => {
  const text = "const fail = (why: string) => { throw new Error(why); }; export default { a: fail('no') };";

  expect(evaluate({ 'c.ts': text }).findings).toMatchObject([{ line: 1, column: text.indexOf('new Error') + 1 }]);
});

test('a syntax error is placed by characters, and not by bytes', () => {
  const text = "export default { é: 'ééé', a: };";

  expect(evaluate({ 'c.ts': text }).findings).toMatchObject([{ line: 1, column: text.indexOf('}') + 1 }]);
});

test('a long ID is fine in a text or a comment', () => {
  const text = "// 987654321098765432\nexport default { a: '987654321098765432', b: `${1} 987654321098765432` };";

  expect(evaluate({ 'c.ts': text }).value).toEqual({ a: '987654321098765432', b: '1 987654321098765432' });
});

test('a text that holds import and export statements is left as it is', () => {
  const tool = '\nimport a from "b";\nexport default a;\nexport {\n  a\n};\n  "<stdin>"(a)\n';

  expect(evaluate({ 'c.ts': `export default { a: \`${tool}\`, b: String.raw\`${tool}\` };` }).value).toEqual({
    a: tool,
    b: tool,
  });
});

test('every form of import and export works, and names stay live', () => {
  expect(
    evaluate({
      'count.ts': `export let count = 0;
        export default function add() { count++; }
        const é = 2;
        export { é as 'two words', é };`,
      'all.ts': "export * as counter from './count';\nexport { default as add } from './count';",
      'c.ts': `#!/usr/bin/env node
        import add, {
          count,
          'two words' as two,
          é
        } from './count.js';
        import path, * as paths from 'node:path';
        import { add as again, counter } from './all';
        add();
        again();
        export default { count, two, é, names: Object.keys(counter), isSame: paths.default === path };`,
    }).value,
  ).toEqual({ count: 2, two: 2, é: 2, names: ['count', 'default', 'two words', 'é'], isSame: true });
});

test('a constant or a default export that is read before it is set is an error', () => {
  const cycle = {
    'a.ts': "import './b';\nexport default 1;",
    'b.ts': "import a from './a';\nconsole.log(a);",
    'c.ts': "export { default } from './a';",
  };

  expect(evaluate({ 'c.ts': '\nconst a = { b };\nconst b = 1;\nexport default a;' })).toMatchObject(
    errorAt('c.ts', 2, /before initialization/),
  );
  expect(evaluate(cycle)).toMatchObject(errorAt('b.ts', 2, /still undefined here/));
});

test('each file has its own __dirname, import.meta and require', () => {
  const folder = tempFolder();
  const { value } = evaluate(
    {
      'team/data.json': 1,
      'team/here.ts': "const name = './data.json';\nexport default [__dirname, import.meta.url, require(name)];",
      'c.ts': "import here from './team/here';\nexport default { here };",
    },
    folder,
  );

  expect(value).toEqual({ here: [join(folder, 'team'), pathToFileURL(join(folder, 'team/here.ts')).href, 1] });
});

test('a package that is only an ES module can be imported', () => {
  const files = {
    'node_modules/modern/package.json': { type: 'module', exports: { import: './index.js' } },
    'node_modules/modern/index.js': 'export const b = 2;\nexport default 1;\nnew Promise(() => undefined);',
    'c.ts': "import a, { b } from 'modern';\nexport default { a, b };",
  };

  expect(evaluate(files)).toEqual({ value: { a: 1, b: 2 }, findings: [] });
});

test.each([
  "module.exports = { a: require('./a.cjs').b.a() };",
  "import a from './a.cjs';\nexport = { a: a.b.a() };",
  "import a = require('./a.cjs');\nexport = { a: a.one };",
  'exports.default = { a: 1 };',
])('a config may be CommonJS: %s', (text) => {
  const cycle = {
    'a.cjs': "exports.one = 1;\nexports.b = require('./b.cjs');",
    'b.cjs': "const { one } = require('./a.cjs');\nexports.a = () => one;",
  };

  expect(evaluate({ ...cycle, 'c.ts': text })).toEqual({ value: { a: 1 }, findings: [] });
});

test('a broken tsconfig.json is named', () => {
  const files = { 'tsconfig.json': '{ broken', 'a.ts': 'export default {};', 'c.ts': "export { default } from './a';" };

  expect(evaluate(files).findings).toMatchObject([{ message: expect.stringContaining('tsconfig.json') }]);
});

describe('a function, which cannot wait,', () => {
  const after = (start: string) => evaluate({ 'c.ts': `${start}\nexport default {};` });

  test('refuses a top-level await, on its line', () => {
    expect(after('\nawait 0;')).toMatchObject(errorAt('c.ts', 2, /Only the command waits.*render\(\)/));
  });

  test.each([
    '[1].forEach(async (each) => { await each; });',
    'setTimeout(() => undefined, 10);',
    'setImmediate(() => undefined);',
    'process.nextTick(() => undefined);',
    'queueMicrotask(() => undefined);',
    "require('node:fs').readFile(__filename, () => undefined);",
    "require('node:fs').createReadStream(process.execPath, { end: 0 }).resume();",
    "import('node:fs');",
  ])('refuses a config that leaves work pending: %s', (start) => {
    expect(after(start)).toMatchObject({ value: undefined, findings: [{ rule: 'unfinished-script' }] });
  });

  test.each([
    "console.log('printed by a config'); process.stdout.write('');",
    'Promise.resolve(1);',
    'clearTimeout(setTimeout(() => undefined, 10)); setTimeout(() => undefined, 10).unref();',
    "require('node:child_process').execSync('exit 0'); require('node:crypto').randomBytes(1);",
  ])('takes one whose work is done: %s', (start) => {
    expect(after(start)).toEqual({ value: {}, findings: [] });
  });

  test("loads an App, and has a finding at the prop's own file and line", () => {
    const folder = tempFolder({
      'team/agent.ts': `import { Instance } from 'cdk8s-openclaw';
        interface Dropped {
          byTheCompiler: true;
        }

        export const agent = (scope) => new Instance(scope, 'A', { name: 'a', namespace: 'a',
          prun: true });`,
      'openclaw.config.ts': `import { App } from 'cdk8s';
        import { Environment } from 'cdk8s-openclaw';
        import { agent } from './team/agent';
        const app = new App();
        agent(new Environment(app, 'prod'));
        export default app;`,
    });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');

    expect(checkNow({ config: folder }).findings.filter(({ severity }) => severity === 'error')).toMatchObject([
      { rule: 'unknown-field', file: expect.stringMatching(/team\/agent\.ts$/), line: 7, column: 11 },
    ]);
  });
});

describe('the command', () => {
  const check = (text: string, files = {}) =>
    run(tempFolder({ 'openclaw.config.ts': text, ...files }), ['check', '--json']);

  test('waits for a top-level await, keeps all printing out of the results, and ends despite an interval', () => {
    const text = `import { log } from 'node:console';
      import { defineConfig } from 'cdk8s-openclaw';
      import { name } from './slow';
      log('one');
      process.stdout.write('two');
      setInterval(() => undefined, 1000);
      export default defineConfig({ environments: { [name]: {} } });`;

    expect(check(text, { 'slow.ts': "export const name = await Promise.resolve('prod');" })).toMatchObject({
      status: 0,
      json: { findings: [{ rule: 'unfinished-script', severity: 'warning' }] },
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
    ["new Promise((_, reject) => setTimeout(reject, 200, 'late'));", /^error: A promise that.*failed: late\..*\n$/],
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

  test('renders what a read, a timer and an interval add to the config, though none is awaited', () => {
    const folder = tempFolder({
      'openclaw.config.ts': `import { readFile } from 'node:fs/promises';
        const instances = [];
        const add = (name) => instances.push({ name, namespace: 'agents' });
        ['read'].forEach(async (name) => { await readFile(__filename); add(name); });
        setTimeout(add, 200, 'timer');
        const poll = setInterval(() => { add('interval'); clearInterval(poll); }, 100);
        export default { environments: { prod: { operator: { install: false }, instances } } };`,
    });

    expect(run(folder, ['synth', '--json']).stdout).not.toContain('unfinished-script');
    expect(Object.keys(readTree(join(folder, 'dist/prod/manifests/workloads/agents')))).toEqual([
      'interval.yaml',
      'read.yaml',
      'timer.yaml',
    ]);
  });

  test('gives up on work that does not end, and writes nothing', () => {
    const folder = tempFolder({
      'openclaw.config.ts': `import { watch } from 'node:fs';
        watch(__dirname);
        setInterval(() => undefined, 1000);
        export default { environments: { prod: {} } };`,
    });

    expect(run(folder, ['synth', '--json'])).toMatchObject({
      status: 1,
      json: { findings: [{ rule: 'unfinished-script', severity: 'error' }] },
    });
    expect(Object.keys(readTree(folder))).toEqual(['openclaw.config.ts']);
  });

  test('runs each file once and in order around a top-level await, also for a question', () => {
    const folder = tempFolder({
      'first.ts': "console.log('first');",
      'slow.ts': "export let name;\nfor await (name of [Promise.resolve('bot')]) console.log('slow');",
      'last.ts': "import './first';\nconsole.log('last');",
      'c.ts': `import './first';
        import { name } from './slow';
        import './last';
        export default { environments: { prod: { instances: [{ name, namespace: 'agents' }] } } };`,
    });

    expect(run(folder, ['reach', 'agents/bot', '8.8.8.8', '443', 'c.ts'])).toMatchObject({
      status: 0,
      stderr: 'first\nslow\nlast\n',
    });
  });

  test('waits for files and packages that import() loads at once, with what they share and a cycle', () => {
    const files = {
      'node_modules/slow/package.json': { type: 'module', exports: './index.js' },
      'node_modules/slow/index.js': "export default await 'p';",
      'shared.ts': "import p from 'slow';\nexport const prefix = await new Promise((done) => setTimeout(done, 50, p));",
      'a.ts': "import { prefix } from './shared';\nimport './b';\nexport default `${prefix}a`;",
      'b.ts': "import { prefix } from './shared';\nimport './a';\nexport default `${prefix}b`;",
    };
    const text = `const loaded = await Promise.all(['a', 'b'].map((name) => import(\`./\${name}\`)));
      console.log(loaded.map((each) => each.default).join());
      export default { environments: { prod: {} } };`;

    expect(check(text, files)).toMatchObject({ status: 0, stderr: expect.stringMatching(/^pa,pb$/m) });
  });

  test('loads no parser for an App that has no finding', () => {
    const folder = tempFolder({
      'openclaw.config.ts': `import { App } from 'cdk8s';
        import { Environment } from 'cdk8s-openclaw';
        const app = new App();
        new Environment(app, 'prod', { operator: { install: false } });
        process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));
        export default app;`,
    });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
    const { json, stderr } = run(folder, ['check', '--json']);

    expect(json.findings).toEqual([]);
    expect(stderr).toContain('esbuild');
    expect(stderr).not.toContain('@babel');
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
