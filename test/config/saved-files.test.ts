import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readTree, run, tempFolder, writeFiles } from '../support/command';

const CLEAN = `environments:
  prod:
    operator:
      install: false
    instances:
      - name: support
        namespace: agents
        spec:
          envFrom:
            - secretRef:
                name: keys
          workspace:
            initialFiles:
              NOTES.md: |
                Grüße 🦞
                two lines
`;

const WITH_ANCHORS = `x-base: &base
  namespace: agents
  name: overridden
${CLEAN.replace('        namespace: agents\n', '        <<: *base\n')}`;

const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const script = (value: string) =>
  `import { defineConfig } from 'cdk8s-openclaw';\nconst config = ${value} as const;\nexport default defineConfig(config);\n`;
const asJson = JSON.stringify(parse(CLEAN), null, '\t');

function synthesized(name: string, content: string | Uint8Array) {
  const folder = tempFolder({ [name]: content });
  const { status, json } = run(folder, ['synth', name, '--json', '--strict', '--out', 'out']);
  expect(json.findings.filter(({ severity }: any) => severity !== 'info')).toEqual([]);
  expect(status).toBe(0);
  return readTree(join(folder, 'out'));
}

test.each<[string, string, string | Uint8Array]>([
  ['a byte order mark', 'c.yaml', `\ufeff${CLEAN}`],
  ['CRLF', 'c.yaml', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', 'c.yaml', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16 LE', 'c.yaml', utf16(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`)],
  ['UTF-16 BE', 'c.yaml', utf16(`\ufeff${CLEAN}`).swap16()],
  ['anchors and a merge key', 'c.yaml', WITH_ANCHORS],
  [
    'comments and empty documents',
    'c.yaml',
    `# first\n---\n---\n${CLEAN.replace('prod:', 'prod: # why')}---\n# last\n`,
  ],
  [
    'harmless keys with nothing after them',
    'c.yaml',
    `${CLEAN}          backup:\n          skills:\n    include:\n    argocd:\n`,
  ],
  ['.yml in a path with spaces', 'my infra/open claw (new).YML', CLEAN],
  ['JSON with tabs', 'c.json', asJson],
  ['JSON in UTF-16', 'c.json', utf16(`\ufeff${asJson}`)],
  ['TypeScript', 'c.ts', script(asJson)],
  ['TypeScript in UTF-16 with CRLF', 'my infra/c.ts', utf16(`\ufeff${script(asJson).replaceAll('\n', '\r\n')}`)],
])('a config with %s gives the bytes of a clean one', (_what, name, content) => {
  expect(synthesized(name, content)).toEqual(synthesized('clean.yaml', CLEAN));
});

describe('a mistake is found on its line', () => {
  const mistaken = (text: string) => text.replace('envFrom', 'envFrmo');
  const lineOf = (text: string) => text.split('\n').findIndex((line) => line.includes('envFrmo')) + 1;

  test.each([
    ['c.yaml', mistaken(CLEAN)],
    ['c.json', mistaken(asJson)],
    ['c.ts', mistaken(script(asJson))],
  ])('in %s', (file, text) => {
    const { status, json } = run(tempFolder({ [file]: text }), ['check', file, '--json']);

    expect(status).toBe(1);
    expect(json.findings).toContainEqual(
      expect.objectContaining({
        rule: 'unknown-field',
        file,
        line: lineOf(text),
        path: 'environments.prod.instances[0].spec.envFrmo',
      }),
    );
  });
});

test.each([
  ['an empty file', 'c.yaml', '', /environments is missing/, undefined],
  ['a manifest', 'c.yaml', 'apiVersion: v1\nkind: Service\n', /manifest.*include/, 2],
  ['two documents', 'c.yaml', `${CLEAN}---\nmore: 1\n`, /one document/, 18],
  ['a syntax error', 'c.ts', 'const a = 1;\nconst b = ;\n', /Unexpected ";"/, 2],
  ['an exception', 'c.ts', '\n\nthrow new Error("no region");\n', /no region/, 3],
  ['a missing import', 'c.ts', 'import a from "./absent";\nexport default a;\n', /Cannot find module/, undefined],
  ['no default export', 'c.ts', 'export const config = {};\n', /default export/, undefined],
])('%s as the config is a finding, with no trace', (_what, file, text, message, line) => {
  const { status, json, stderr } = run(tempFolder({ [file]: text }), ['check', file, '--json']);

  expect(status).toBe(1);
  expect(json.findings).toContainEqual(
    expect.objectContaining({
      severity: 'error',
      file,
      message: expect.stringMatching(message),
      ...(line && { line }),
    }),
  );
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('a TypeScript config sees a change in a file that it imports', () => {
  const config = "import { name } from './shared';\nexport default { environments: { [name]: {} } };\n";
  const folder = tempFolder({ 'openclaw.config.ts': config });
  const environmentWith = (name: string) => {
    writeFiles(folder, { 'shared.ts': `export const name: string = '${name}';\n` });
    run(folder, ['synth']);
    return Object.keys(readTree(join(folder, 'dist')))[0]?.split('/')[0];
  };

  expect([environmentWith('one'), environmentWith('two')]).toEqual(['one', 'two']);
});

test('two configs in one folder are an error, and never a guess', () => {
  const { status, stderr } = run(tempFolder({ 'openclaw.config.yaml': CLEAN, 'openclaw.config.json': asJson }), [
    'synth',
  ]);

  expect(status).toBe(2);
  expect(stderr).toContain('openclaw.config.yaml and openclaw.config.json');
});

test('a syntax error in an imported file is reported in that file', () => {
  const folder = tempFolder({
    'openclaw.config.ts': "import { n } from './n';\nexport default n;\n",
    'n.ts': '\n\nexport const n = ;\n',
  });

  expect(run(folder, ['check', '--json']).json.findings).toMatchObject([
    { rule: 'parse-error', file: 'n.ts', line: 3 },
  ]);
});

test('what a TypeScript config logs stays out of the results', () => {
  const folder = tempFolder({
    'openclaw.config.ts': "console.log('hello');\nexport default { environments: { prod: {} } };\n",
  });

  expect(run(folder, ['check', '--json'])).toMatchObject({
    json: { findings: [] },
    stderr: expect.stringContaining('hello'),
  });
});
