import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BIN, readTree, ROOT, tempFolder, writeFiles } from '../support/command';
import { FORKS_OWN } from './packing';

// A page is followed from top to bottom in an empty Git repository, as a user would follow it:
//   a block whose first line is a comment with a path writes that file, or for a path in dist/, is an excerpt of it;
//   the config's block also renders and commits;
//   a diff block edits the config;
//   a console block runs, and must print what it shows.
// A line of "..." stands for any lines. At its end, the page's config must have no warning.

const CONFIG = 'openclaw.config.yaml';
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...Object.keys(readTree(join(ROOT, 'docs'))).map((path) => `docs/${path}`),
];

const textOf = (page: string) => readFileSync(join(ROOT, page), 'utf8');

function blocksIn(page: string) {
  return [...textOf(page).matchAll(/^```(\w*)\n([^]*?)^```$/gm)].map(([, language, body]) => ({
    language: language!,
    body: body!,
    path: /^(?:#|\/\/) (\S+\.\w+)\n/.exec(body!)?.[1],
  }));
}

const examplesIn = (page: string) =>
  blocksIn(page).filter(({ language, path }) => path || language === 'console' || language === 'diff');

function shell(folder: string, command: string) {
  const script = command.replaceAll('npx cdk8s-openclaw', '"$NODE" "$BIN"');
  const env = { ...process.env, NODE: process.execPath, BIN, GITHUB_ACTIONS: '' };
  return spawnSync('bash', ['-c', script], { cwd: folder, env, encoding: 'utf8' });
}

function succeed(folder: string, command: string) {
  const { status, stdout, stderr } = shell(folder, command);
  expect(status, `${command}\n${stdout}${stderr}`).toBe(0);
}

function patternOf(shown: string[]) {
  const lines = shown.map((line) =>
    /^\s*(# )?\.\.\.$/.test(line) ? '(.*\\n)*' : `${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}\\n`,
  );
  return new RegExp(`^${lines.join('')}$`);
}

function applyDiff(folder: string, diff: string) {
  const side = (sign: string) =>
    diff
      .split('\n')
      .filter((line) => line.startsWith(' ') || line.startsWith(sign))
      .map((line) => line.slice(1))
      .join('\n');
  const config = readFileSync(join(folder, CONFIG), 'utf8');
  expect(config).toContain(side('-'));
  writeFiles(folder, { [CONFIG]: config.replace(side('-'), () => side('+')) });
}

function runSession(folder: string, session: string) {
  for (const step of session.split(/^\$ /m).slice(1)) {
    const [command, ...shown] = step.trimEnd().split('\n');

    const { status, stdout, stderr } = shell(folder, command!);

    // Exit 1 is an answer, such as "denied", only where the page shows one.
    expect(status, `${command}\n${stdout}${stderr}`).toBeLessThan(shown.length > 0 ? 2 : 1);
    expect.soft(stdout.replace(/\n+$/, '\n'), command).toMatch(patternOf(shown));
  }
}

test.each(PAGES.filter((page) => examplesIn(page).length > 0))('the examples of %s do what it says', (page) => {
  const folder = tempFolder();
  succeed(folder, 'git init --initial-branch main && git config user.name Test && git config user.email a@example.com');

  for (const { language, body, path } of examplesIn(page)) {
    if (language === 'console') runSession(folder, body);
    else if (language === 'diff') applyDiff(folder, body);
    else if (path!.startsWith('dist/'))
      expect(readFileSync(join(folder, path!), 'utf8')).toMatch(
        patternOf(['...', ...body.trimEnd().split('\n').slice(1)]),
      );
    else writeFiles(folder, { [path!]: body });
    if (path === CONFIG)
      succeed(folder, 'npx cdk8s-openclaw synth --strict && git add . && git commit --message Start');
  }

  succeed(folder, 'npx cdk8s-openclaw check --strict');
});

test('every YAML example names its file, so that it is run', () => {
  const unnamed = (page: string) => blocksIn(page).some(({ language, path }) => language === 'yaml' && !path);
  expect(PAGES.filter(unnamed)).toEqual([]);
});

test("Renovate's pattern finds the agent's tag, in YAML and in TypeScript", () => {
  const blocks = blocksIn('docs/guides/upgrade-the-agent.md');
  const { customManagers } = JSON.parse(blocks.find(({ language }) => language === 'json')!.body);
  const tagIn = (text: string) => new RegExp(customManagers[0].matchStrings[0]).exec(text)?.groups?.currentValue;

  expect(tagIn(blocks.find(({ path }) => path === CONFIG)!.body)).toBe('2026.6.1');
  expect(tagIn("tag: '2026.6.1', // renovate: agent")).toBe('2026.6.1');
  expect(tagIn('tag: 0.40.0')).toBeUndefined();
});

describe('links', () => {
  const anchorsOf = (page: string) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

  test('lead to files and headings that exist', () => {
    const broken = PAGES.flatMap((page) =>
      [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)]
        .filter(([, path, anchor]) => {
          const target = path ? join(dirname(page), path) : page;
          if (FORKS_OWN.test(target)) return false;
          return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );

    expect(broken).toEqual([]);
  });

  test('in the README lead to every page', () => {
    expect(PAGES.slice(1).filter((page) => !textOf('README.md').includes(`](${page})`))).toEqual([]);
  });
});
