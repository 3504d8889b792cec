import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { version } from '../../package.json';
import { createProgram } from '../../src/commands/cli/program';
import { paintFor } from '../../src/commands/cli/terminal';
import { BIN, run, tempFolder } from '../support/command';
import { support } from '../support/render';

const ESCAPE = '\u001b[';
const COMMANDS = createProgram().commands.map((command) => command.name());

const project = (...instances: object[]) =>
  tempFolder({ 'openclaw.config.yaml': { environments: { prod: { instances } } }, 'a/b/file': '' });

describe('--help', () => {
  it('lists every command', () => {
    const { status, stdout } = run(tempFolder(), ['--help']);
    expect(status).toBe(0);
    for (const name of COMMANDS) expect(stdout).toMatch(new RegExp(`^  ${name} `, 'm'));
    expect(stdout).toContain('Examples:');
  });

  it.each(COMMANDS)('on %s has examples, which use only its own flags', (name) => {
    let help = '';
    const command = createProgram().commands.find((each) => each.name() === name)!;
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const [reference, examples] = help.split('Examples:');
    expect(examples).toContain(`cdk8s-openclaw ${name}`);
    for (const flag of examples.match(/(?<=cdk8s-openclaw .*)--[a-z-]+/g) ?? []) expect(reference).toContain(flag);
  });

  it('on a command goes to standard output, with exit 0', () => {
    expect(run(tempFolder(), ['synth', '--help'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Examples:'),
      stderr: '',
    });
  });

  it('goes to standard error, with exit 2, when no command is given', () => {
    expect(run(tempFolder(), [])).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Usage:') });
  });
});

it("prints the package's version", () => {
  expect(run(tempFolder(), ['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
});

it.each([
  [['synht'], 'synth'],
  [['synth', '--chekc'], '--check'],
  [['init', '--manifest', 'a'], '--manifests'],
  [['--verison'], '--version'],
])('answers %j with a suggestion, and exit 2', (words, meant) => {
  expect(run(tempFolder(), words)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(`Did you mean ${meant}?`),
  });
});

describe('colour', () => {
  afterEach(() => vi.unstubAllEnvs());

  it('is off in a pipe', () => {
    const { stdout, stderr } = run(project(support({ imag: {} })), ['check'], { NO_COLOR: '', TERM: 'xterm' });
    expect(stdout).toContain('unknown-field');
    expect(stdout + stderr).not.toContain(ESCAPE);
  });

  it.each([
    ['', 'xterm', true],
    ['1', 'xterm', false],
    ['', 'dumb', false],
  ])('on a terminal with NO_COLOR=%s and TERM=%s is %s', (noColour, term, isOn) => {
    vi.stubEnv('NO_COLOR', noColour);
    vi.stubEnv('TERM', term);
    expect(paintFor({ isTTY: true } as any)('red', 'error').includes(ESCAPE)).toBe(isOn);
  });
});

it.each([
  [['--help'], 0],
  [['check'], 1],
  [['check', '--json'], 1],
])('ends %j without a trace, and with its own exit code, when the pipe is closed', async (words, exit) => {
  const child = spawn(process.execPath, [BIN, ...words], { cwd: project(support({ imag: {} })) });
  child.stdout.destroy();
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const [status] = await once(child, 'close');
  expect(stderr).not.toMatch(/EPIPE|\n\s+at /);
  expect(status).toBe(exit);
});

it('works from any folder below the config', () => {
  const folder = project(support());
  const below = join(folder, 'a/b');
  expect(run(below, ['synth']).status).toBe(0);
  expect([existsSync(join(folder, 'dist/prod')), existsSync(join(below, 'dist'))]).toEqual([true, false]);
  expect(run(join(folder, 'dist/prod'), ['synth', '--check']).status).toBe(0);
  expect(run(below, ['reach', 'agents/support', '1.1.1.1', '443']).status).toBe(0);
});

it.skipIf(process.platform === 'win32')('says so when its working directory is gone', () => {
  const script = 'rmdir "$PWD" && exec "$0" "$1" synth';
  const { status, stderr } = spawnSync('sh', ['-c', script, process.execPath, BIN], {
    cwd: tempFolder(),
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('working directory has been removed')]);
});

it('names a workload of a kind that it does not know, where an answer leaves it out', () => {
  const spec = { template: { spec: { containers: [{ name: 'main' }] } } };
  const metadata = { name: 'web', namespace: 'shop' };
  const folder = tempFolder({ 'a.json': { apiVersion: 'apps.kruise.io/v1alpha1', kind: 'CloneSet', metadata, spec } });
  expect(run(folder, ['access', 'a.json']).stderr).toMatch(/^Left out.*CloneSet shop\/web/);
});

it('refuses an option that is given twice, where the last would hide the first', () => {
  const folder = tempFolder({ 'openclaw.config.json': { environments: { prod: {}, staging: {} } } });
  const { status, stderr } = run(folder, ['synth', '--check', '--env', 'prod', '--env', 'staging']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('given twice')]);
});
