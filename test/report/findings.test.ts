import { expect, test } from 'vitest';
import { findingsAsGitHub, findingsAsText } from '../../src/commands/report/findings';
import { painter } from '../../src/commands/report/style';
import { check } from '../../src/index';
import { inFolder, run, tempFolder } from '../support/command';

const config = (spec: string) => `environments:
  prod:
    instances:
      - name: support
        namespace: agents
        spec:
          envFrom: [{ secretRef: { name: keys } }]
          image: { tag: '1' }
${spec}
`;

const folderWith = (spec: string) => tempFolder({ 'openclaw.config.yaml': config(spec) });

const checking = (spec: string, env = {}) => run(folderWith(spec), ['check'], env);

const printed = (spec: string) =>
  inFolder(folderWith(spec), () => {
    const { ok, findings } = check();
    return { ok, text: findingsAsText(findings, painter(false)) };
  });

test('a finding gives its place, cause and fix, and shows its line', () => {
  expect(checking('          suspened: true')).toMatchObject({
    status: 1,
    stderr: '1 error, 0 warnings.\n',
    stdout: `error unknown-field  openclaw.config.yaml:9:11
  agents/support: spec.suspened is not a field of operator 0.38.3.
  The cluster would drop it. Did you mean suspended?
  9 |           suspened: true
    |           ^

`,
  });
});

test('in GitHub Actions a finding is an annotation, in which no text can start another', () => {
  const { stdout } = checking('          "50%\\n::error::x": 1', { GITHUB_ACTIONS: 'true' });

  expect(stdout).toMatch(
    /^::error file=openclaw\.config\.yaml,line=9,col=11,title=unknown-field::agents\/support: .*50%25.*\n$/,
  );
});

test('past the ten annotations that GitHub shows, the tenth counts the rest, and the log has their places', () => {
  const many = (severity: any, length: number) =>
    Array.from({ length }, (_, index) => ({
      severity,
      rule: 'a-rule',
      message: 'Wrong.',
      file: 'a.yaml',
      line: index + 1,
    }));

  const lines = findingsAsGitHub([...many('error', 12), ...many('warning', 10)], String)
    .trimEnd()
    .split('\n');

  expect(lines.slice(8, 13)).toEqual([
    '::error file=a.yaml,line=9,title=a-rule::Wrong.',
    expect.stringMatching(/^::error title=3 more errors::.*log/),
    ...[10, 11, 12].map((line) => `::error file=a.yaml,line=${line},title=a-rule::a-rule a.yaml:${line}: Wrong.`),
  ]);
  expect(lines.slice(13)).toEqual(
    many('warning', 10).map(({ line }) => `::warning file=a.yaml,line=${line},title=a-rule::Wrong.`),
  );
});

test("a terminal is sent none of a user's control characters", () => {
  expect(printed('          backup: { schedule: "\\e[2J\\x9b" }').text).not.toMatch(/[^\n\P{Cc}]/u);
});

test.each([
  '          evn: [{ name: A, value: hunter2 }]',
  '          registry: [https://bot:hunter2@example.com]',
  '          apiKey: hunter2',
  '          env: [{ name: PASSWORD, value: !hunter2 }]',
  '          env: [{ name: PASSWORD, value: *hunter2 }]',
  '          gateway: { existingSecret: sk-ant-Ab_hunter2 }',
  '          env:\n            - name: DB\n              valeu: hunter2',
  '          config:\n            raw:\n              db: a\n              db: hunter2',
  '          config: { raw: { a: hunter2 }',
  '          env: [OPENAI_KEY=hunter2]',
  '          env: [{ name: "OPENAI_KEY=hunter2" }]',
])('an excerpt never shows a line that may hold a secret: %s', (line) => {
  const { ok, text } = printed(line);

  expect(ok).toBe(false);
  expect(text).not.toContain('hunter2');
});

test('the warning about an unquoted number does not show one that may be a password', () => {
  const { text } = printed('          config: { raw: { password: 0123456 } }');

  expect(text).toContain('ambiguous-value');
  expect(text).not.toMatch(/123456|42798/);
});
