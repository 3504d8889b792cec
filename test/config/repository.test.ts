import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { check } from '../../src/index';
import { tempFolder } from '../support/command';
import { renderEnv, support } from '../support/render';

expect.extend(matchers);

const KEY = `sk-ant-${'a1B2'.repeat(10)}`;
const errorsIn = ({ findings }) => findings.filter(({ severity }) => severity === 'error');

it('renders objects in place as it does included ones', () => {
  const objects = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'own', namespace: 'agents' }, data: { a: null } },
  ];
  expect(renderEnv({ objects }).find('ConfigMap')).toEqual(objects[0]);
  expect(renderEnv({ objects }).files).toEqual(renderEnv({ include: ['own.json'] }, { 'own.json': objects }).files);
  expect(errorsIn(renderEnv({ objects: [{ kind: 'ConfigMap' }] })).map(({ path }) => path)).toContain(
    'environments.prod.objects[0].metadata',
  );
});

describe('defaultDeny', () => {
  const job = 'agents:app.kubernetes.io/managed-by=openclaw-operator,openclaw.rocks/job-type=backup';

  it.each([{}, { create: false }])('closes other pods, and leaves agents and backups their access: %j', (more) => {
    const result = renderEnv({
      namespaces: { agents: { defaultDeny: true, ...more } },
      instances: [support({ image: { tag: '1' }, backup: { schedule: '0 2 * * *' } })],
    });
    expect(result.findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
    expect(result.objects).toDeny('agents:app=other', 'anywhere', 'all');
    expect(result.objects).toDeny('anywhere', 'agents:app=other', 'all');
    expect(result.objects).toAllow('agents/support', '192.0.2.1', 443);
    for (const port of [443, '53/UDP']) expect(result.objects).toAllow(job, '192.0.2.1', port);
    expect(result.objects).toDeny(job, '192.0.2.1', 22);
  });

  it('is an error where it cuts the operator off', () => {
    expect(
      renderEnv({ namespaces: { 'openclaw-operator-system': { defaultDeny: true } } }).of('operator-denied'),
    ).toHaveLength(1);
  });
});

describe('files', () => {
  const files = { workspace: 'ws', config: 'agent.json5' };
  const SOUND = {
    'ws/SOUL.md': 'Be kind.\n',
    'ws/notes/a.md': 'é\n',
    'agent.json5': "{ agents: { defaults: { userTimezone: 'UTC' } } } // ours\n",
  };
  const withFiles = (more: object, spec = {}) =>
    renderEnv({ instances: [support(spec, { files })] }, { ...SOUND, ...more });

  it('give the bytes of the same spec written in place, however the files were saved', () => {
    const spec = {
      workspace: { initialFiles: { 'SOUL.md': 'Be kind.\n', 'notes/a.md': 'é\n' } },
      config: { raw: { agents: { defaults: { userTimezone: 'UTC' } } } },
    };
    const saved = withFiles({ 'ws/SOUL.md': '\ufeffBe kind.\r\n', 'ws/.DS_Store': Buffer.from([0, 1]) });
    expect(errorsIn(saved)).toEqual([]);
    expect(saved.files).toEqual(renderEnv({ instances: [support(spec)] }).files);
  });

  it.each([
    ['a binary file', { 'ws/logo.png': Buffer.from([0x89, 0x50, 0]) }, 'parse-error', 'ws/logo.png'],
    ['a file of zeros', { 'ws/a.bin': Buffer.alloc(4) }, 'invalid-value', 'ws/a.bin'],
    ['a file that is too large', { 'ws/big.md': 'a'.repeat(2 ** 20) }, 'limit-exceeded', 'ws/big.md'],
    ['a key in a prompt', { 'ws/SOUL.md': `Use ${KEY}` }, 'plain-text-secret', 'ws/SOUL.md'],
    ['a key in the config', { 'agent.json5': `{\n  apiKey: '${KEY}' }` }, 'plain-text-secret', 'agent.json5', 2],
    ['broken JSON5', { 'agent.json5': '{\n a: }' }, 'parse-error', 'agent.json5', 2],
    ['a repeated key', { 'agent.json5': '{ a: 1,\n "a": 2 }' }, 'parse-error', 'agent.json5', 2],
    [
      'a chat ID that would be rounded',
      { 'agent.json5': '{\n id: -987654321098765432 }' },
      'parse-error',
      'agent.json5',
      2,
    ],
  ])('report %s in that file', (_what, more, rule, file, line = undefined) => {
    expect(errorsIn(withFiles(more))).toEqual([
      expect.objectContaining({ rule, file: expect.stringMatching(`${file}$`), ...(line && { line }) }),
    ]);
  });

  it.each([{ config: { raw: {} } }, { workspace: { initialFiles: { 'SOUL.md': 'Other.' } } }])(
    'refuse what is also written in place: %j',
    (spec) => {
      expect(errorsIn(withFiles({}, spec))).toEqual([
        expect.objectContaining({ message: expect.stringContaining('also comes from files') }),
      ]);
    },
  );

  it('refuse a path that is not there', () => {
    expect(
      renderEnv({ instances: [support({}, { files: { workspace: 'ws', config: 'a.md/b' } })] }, { 'a.md': '' }).of(
        'no-such-file',
      ),
    ).toHaveLength(2);
  });

  it('of the defaults lie under those of an instance', () => {
    const result = renderEnv(
      { instanceDefaults: { files: { workspace: 'all' } }, instances: [support({}, { files: { workspace: 'ws' } })] },
      { 'all/SOUL.md': 'a', 'all/TOOLS.md': 'b', 'ws/SOUL.md': 'c' },
    );
    expect(result.find('OpenClawInstance').spec.workspace.initialFiles).toEqual({ 'SOUL.md': 'c', 'TOOLS.md': 'b' });
  });
});

it("a waiver's path leaves the findings elsewhere in that instance", () => {
  const spec = { env: [{ name: 'A', value: KEY }], workspace: { initialFiles: { 'a.sh': KEY, 'a.sh2': KEY } } };
  const pathsUnder = (path) =>
    renderEnv({ instances: [support(spec, { waive: [{ rule: 'plain-text-secret', path, reason: 'A sample.' }] })] })
      .of('plain-text-secret')
      .map((finding) => finding.path!.replace(/.*\.spec\./, ''));
  expect(pathsUnder('spec.workspace.initialFiles["a.sh"]')).toEqual([
    'env[0].value',
    'workspace.initialFiles["a.sh2"]',
  ]);
  expect(pathsUnder('spec.env[0]')).toHaveLength(2);
  expect(pathsUnder('spec.env[1]')).toHaveLength(3);
});

describe('a finding in an imported TypeScript file points there', () => {
  const config = (imports: string, instances: string) =>
    `${imports}\nexport default { environments: { prod: { instances: ${instances} } } };\n`;
  const AGENT = "{ name: 'a', namespace: 'b',\n  prun: true }";

  it.each([
    ['a named import', "import { agent as one } from './team';", '[one]', `export const agent = ${AGENT};`],
    ['a default import', "import agents from './team.js';", 'agents', `export default [${AGENT}];`],
    [
      'a spread list',
      "import { agents } from './team';",
      "[{ name: 'c', namespace: 'b' }, ...agents]",
      `export const agents = [${AGENT}];`,
    ],
    ['a function', "import { make } from './team';", "[make('a')]", `export function make(name) { return ${AGENT}; }`],
    [
      'a mapped list',
      "import { agents } from './team';",
      'agents',
      `export const agents = ['a'].map(() => (${AGENT}));`,
    ],
    ['an export of an export', "import { agent } from './all';", '[agent]', `export const agent = ${AGENT};`],
  ])('through %s', (_way, imports, instances, team) => {
    const folder = tempFolder({
      'openclaw.config.ts': config(imports, instances),
      'team.ts': team,
      'all.ts': "export * from './team';",
    });
    expect(errorsIn(check({ config: folder }))).toEqual([
      expect.objectContaining({ file: expect.stringMatching(/team\.ts$/), line: 2, column: 3 }),
    ]);
  });

  it('and its files start from there', () => {
    const folder = tempFolder({
      'openclaw.config.ts': config("import { agent } from './team';", '[agent]'),
      'team/index.ts': "export const agent = { name: 'a', namespace: 'b', files: { workspace: 'ws' } };",
      'team/ws/SOUL.md': 'Be kind.',
    });
    expect(errorsIn(check({ config: join(folder, 'openclaw.config.ts') }))).toEqual([]);
  });
});
