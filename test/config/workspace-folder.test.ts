import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { render, synth } from '../../src/index';
import { readTree, tempFolder, writeFiles } from '../support/command';
import { inspecting, support } from '../support/render';

afterEach(() => vi.unstubAllEnvs());

const PROMPTS = { 'ws/SOUL.md': 'Be kind.', 'ws/notes/private.md': 'CONFIDENTIAL', 'ws/notes/open.md': 'Open.' };
const OPEN = ['SOUL.md', 'notes/open.md'];
const ALL = [...OPEN, 'notes/private.md'];

const git = (cwd: string, ...args: string[]) => execFileSync('git', args, { cwd, stdio: 'pipe' });

function repository(files: Record<string, unknown>) {
  const folder = tempFolder(files);
  git(folder, 'init');
  return folder;
}

const configOf = (workspace: string, names = ['support']) => ({
  environments: {
    prod: { operator: { install: false }, instances: names.map((name) => support({}, { name, files: { workspace } })) },
  },
});
const rendering = (directory: string, names?: string[]) =>
  inspecting(render(configOf('ws', names) as any, { directory }));
const filesIn = (directory: string) =>
  Object.keys(rendering(directory).find('OpenClawInstance').spec.workspace.initialFiles).sort();

describe('files.workspace', () => {
  it.each([
    ['a repository', repository],
    ['a folder that is in no repository', tempFolder],
  ])('leaves out what a .gitignore names in %s, and says so without its text', (_where, make) => {
    for (const file of ['.gitignore', 'ws/.gitignore', 'ws/notes/.gitignore']) {
      const folder = make({ ...PROMPTS, [file]: 'private.md' });
      const result = rendering(folder);
      expect(filesIn(folder)).toEqual(OPEN);
      expect(result.of('left-out-of-workspace')).toMatchObject([
        { severity: 'info', message: expect.stringContaining('"notes/private.md"') },
      ]);
      expect(JSON.stringify([result.files, result.findings])).not.toContain('CONFIDENTIAL');
    }
  });

  it('follows the rules of a repository above the config, with their exceptions', () => {
    const folder = repository({ '.gitignore': '**/notes/*\n!open.md' });
    writeFiles(join(folder, 'infra'), PROMPTS);
    expect(filesIn(join(folder, 'infra'))).toEqual(OPEN);
  });

  it('asks a repository whose .git is a file, as that of a worktree or a submodule is', () => {
    const folder = tempFolder({ ...PROMPTS, '.gitignore': 'private.md' });
    git(folder, 'init', `--separate-git-dir=${join(tempFolder(), 'git')}`);
    expect(filesIn(folder)).toEqual(OPEN);
  });

  it('keeps a tracked file, whatever ignores it', () => {
    const folder = repository({ ...PROMPTS, '.gitignore': 'private.md' });
    git(folder, 'add', '--force', 'ws');
    expect(filesIn(folder)).toEqual(ALL);
  });

  it("renders what a clone would, when this machine's own excludes hide a file", () => {
    const [folder, clone] = [repository(PROMPTS), tempFolder()];
    writeFiles(folder, { '.git/info/exclude': 'private.md' });
    git(folder, 'add', '.');
    git(folder, 'checkout-index', '--all', `--prefix=${clone}/`);
    expect(rendering(folder).files).toEqual(rendering(clone).files);
    expect(filesIn(folder)).toEqual(OPEN);
  });

  it('takes no rule from a repository that ignores the whole project', () => {
    const folder = repository({ '.gitignore': '*' });
    writeFiles(join(folder, 'infra'), { ...PROMPTS, '.gitignore': 'private.md' });
    expect(filesIn(join(folder, 'infra'))).toEqual(OPEN);
  });

  it('does not follow a link to an ignored file', () => {
    const folder = repository({ ...PROMPTS, '.gitignore': '/local', 'local/a.md': 'CONFIDENTIAL' });
    symlinkSync('../local/a.md', join(folder, 'ws/a.md'));
    expect(filesIn(folder)).toEqual(ALL);
  });

  it('needs Git only where there is a .gitignore, and then refuses to guess', () => {
    const [plain, ignoring] = [repository(PROMPTS), repository({ ...PROMPTS, '.gitignore': 'private.md' })];
    vi.stubEnv('PATH', tempFolder());
    expect(filesIn(plain)).toEqual(ALL);
    expect(() => filesIn(ignoring)).toThrow(/\.gitignore.*git is not installed/);
  });

  it('starts Git once for a fleet', () => {
    const [folder, bin] = [repository(PROMPTS), tempFolder({ git: '#!/bin/sh\necho run >> "$0.log"\n' })];
    chmodSync(join(bin, 'git'), 0o755);
    vi.stubEnv('PATH', bin);
    rendering(folder, ['a', 'b', 'c']);
    expect(readFileSync(join(bin, 'git.log'), 'utf8')).toBe('run\n');
  });

  it('takes nothing of the project when it is the folder of the config, and renders the same twice', () => {
    const folder = tempFolder({
      'openclaw.config.json': configOf('.'),
      'SOUL.md': 'Be kind.',
      '.env': 'CONFIDENTIAL',
      'secrets/keys.yaml': 'CONFIDENTIAL',
      'node_modules/a/README.md': 'CONFIDENTIAL',
      'dist/README.md': 'CONFIDENTIAL',
    });
    const config = join(folder, 'openclaw.config.json');
    expect(synth({ config }).ok).toBe(true);
    expect(synth({ config, check: true }).ok).toBe(true);
    const rendered = JSON.stringify(readTree(join(folder, 'dist/prod')));
    expect(rendered).toContain('Be kind.');
    expect(rendered).not.toMatch(/CONFIDENTIAL|environments/);
  });
});
