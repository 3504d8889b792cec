import { execFile, spawnSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, test, vi } from 'vitest';
import { access, check, diff, synth } from '../../src/index';
import { BIN, readTree, run, tempFolder, writeFiles } from '../support/command';
import { asOrdinaryUser } from '../support/ordinary-user';
import { support } from '../support/render';
import { watchFs } from '../support/watch-fs';

/** Called before each write and rename. */
const beforeChange = vi.fn();
beforeEach(() => {
  beforeChange.mockReset();
  watchFs(['writeFileSync', 'renameSync'], beforeChange);
});

/** A fleet over three namespaces, in which the instances that `changes` picks are suspended. */
function fleet(size: number, changes: (index: number) => boolean = () => false) {
  const instances = Array.from({ length: size }, (_, index) =>
    support({ suspended: changes(index) }, { name: `a${index}`, namespace: `team${index % 3}` }),
  );
  const environment = { operator: { install: false }, instances };
  return { environments: { prod: environment, staging: environment } };
}

function rendered(size = 4) {
  const folder = tempFolder({ 'old.json': fleet(size), 'new.json': fleet(size + 1, () => true) });
  const render = (name: string, check = false) => synth({ config: join(folder, `${name}.json`), check });
  render('old');
  beforeChange.mockClear();
  return { folder, dist: join(folder, 'dist'), render };
}

function atChange(nth: number, action: () => void) {
  beforeChange.mockReset().mockImplementation(() => nth-- === 0 && action());
}

test('a full disk at any step leaves the old render, and nothing else', () => {
  const { dist, render } = rendered(2);
  writeFiles(dist, { 'prod/manifests/workloads/NOTES.md': 'not ours' });
  const before = readTree(dist);
  beforeChange.mockClear();
  render('new');
  const steps = beforeChange.mock.calls.length;
  render('old');

  expect(steps).toBeGreaterThan(10);
  for (let nth = 0; nth < steps; nth++) {
    atChange(nth, () => {
      throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
    });
    expect(() => render('new')).toThrow('the disk is full');
    expect([readTree(dist), readdirSync(dist)]).toEqual([before, ['prod', 'staging']]);
  }
});

test('a folder that may not be written to is named, and blocks no later run', () => {
  asOrdinaryUser(() => {
    const { dist, render } = rendered();
    const [before, locked] = [readTree(dist), join(dist, 'staging/manifests/workloads/team2')];
    chmodSync(locked, 0o555);

    expect(() => render('new')).toThrow(/staging\/manifests\/workloads\/team2\/a2.yaml: permission was denied/);
    expect(readTree(dist)).toEqual(before);
    chmodSync(locked, 0o755);
    expect([render('new').ok, render('new', true).ok]).toEqual([true, true]);
  });
});

test.each(['prod', 'prod/manifests/workloads/team0'])('empty folders and modes in %s stay', (path) => {
  const { dist, render } = rendered();
  mkdirSync(join(dist, path, '.git/refs'), { recursive: true });
  chmodSync(join(dist, 'staging/manifests/workloads/team0'), 0o700);
  const { ino } = statSync(join(dist, 'prod'));

  expect([render('new').ok, render('new', true).ok]).toEqual([true, true]);

  expect(existsSync(join(dist, path, '.git/refs'))).toBe(true);
  expect(statSync(join(dist, 'staging/manifests/workloads/team0')).mode & 0o777).toBe(0o700);
  expect(statSync(join(dist, 'prod')).ino).toBe(ino);
});

test('a file that is saved while the render is staged stays', () => {
  const { dist, render } = rendered();
  const notes = { 'prod/NOTES.md': 'a', 'prod/manifests/workloads/team0/NOTES.md': 'b' };
  atChange(0, () => writeFiles(dist, notes));

  render('new');

  expect(readTree(dist)).toMatchObject(notes);
});

test('a folder in the place of a rendered file stops the render', () => {
  const { dist, render } = rendered();
  writeFiles(dist, { 'prod/manifests/workloads/team1/a4.yaml/mine.txt': 'mine' });

  expect(render('new').findings).toContainEqual(expect.objectContaining({ rule: 'foreign-file' }));
});

test.each([
  ['SIGKILL', 'while it stages', 'writeFileSync', 'old'],
  ['SIGINT', 'between two renames', 'renameSync', 'new'],
  ['SIGKILL', 'between two renames', 'renameSync', undefined],
])('after %s %s, the next run leaves a whole render', (signal, _when, call, left) => {
  const { folder, dist, render } = rendered();
  const before = readTree(dist);
  writeFiles(folder, {
    'kill.cjs': `const fs = require('node:fs'), real = fs.${call};
      let calls = 0;
      fs.${call} = (...args) => (++calls === 2 && process.kill(process.pid, '${signal}'), real(...args));`,
  });

  spawnSync(process.execPath, ['-r', './kill.cjs', BIN, 'synth', 'new.json'], { cwd: folder });

  if (left) expect(render(left, true).ok).toBe(true);
  else expect(() => render('old', true)).toThrow(/half updated/);
  render('old');
  expect([readTree(dist), readdirSync(dist)]).toEqual([before, ['prod', 'staging']]);
});

/** What a kill would leave before each write and rename of a run. */
function leftByKills(dist: string, run: () => void): string[] {
  const copies: string[] = [];
  const into = tempFolder();
  beforeChange.mockImplementation(() => {
    copies.push(join(into, String(copies.length)));
    cpSync(dist, copies.at(-1)!, { recursive: true });
  });
  run();
  beforeChange.mockReset();
  return copies;
}

test("after a kill at any step, even of the mending, the next run leaves a whole render and the user's files", () => {
  const { folder, dist, render } = rendered();
  writeFiles(folder, { 'new.json': fleet(2, () => true) });
  writeFiles(dist, { 'prod/manifests/workloads/team0/NOTES.md': 'not ours' });
  const before = readTree(dist);
  const mend = (out: string) => {
    synth({ config: join(folder, 'old.json'), out });
    expect([readTree(out), readdirSync(out)]).toEqual([before, ['prod', 'staging']]);
  };

  const killed = leftByKills(dist, () => render('new'));
  const last = killed.pop()!;
  const killedTwice = leftByKills(last, () => mend(last));

  expect(Math.min(killed.length, killedTwice.length)).toBeGreaterThan(5);
  [...killed, ...killedTwice].forEach(mend);
});

test('a run that fails, or that is for one environment, does not pass a half-updated output off as whole', () => {
  const { folder, dist, render } = rendered();
  writeFiles(folder, { 'broken.json': '{' });
  const out = leftByKills(dist, () => render('new')).at(-1)!;
  const config = join(folder, 'old.json');

  synth({ config: join(folder, 'broken.json'), out });
  synth({ config, out, env: 'prod' });

  expect(() => check({ config, out })).toThrow(/half updated/);
});

test('what only reads refuses the output that a kill left half updated, and takes one that it left whole', () => {
  const { folder, dist, render } = rendered();
  const copies = leftByKills(dist, () => render('new'));
  const config = join(folder, 'old.json');
  const readers = [
    (out: string) => check({ config, out }),
    (out: string) => synth({ config, out, check: true }),
    (out: string) => diff(dist, out),
    (out: string) => access({ paths: [join(out, 'prod/manifests')] }),
  ];

  for (const read of readers) {
    expect(() => read(copies.at(-1)!)).toThrow(/half updated.*Run synth/);
    // New files are still being written to the work folder.
    expect(() => read(copies[1]!)).not.toThrow();
  }
});

test('if the renames cannot be taken back, the run says so and the next one mends it', () => {
  const { dist, render } = rendered();
  const before = readTree(dist);
  let renames = 0;
  beforeChange.mockImplementation((name) => {
    if (name === 'renameSync' && ++renames > 3) throw Object.assign(new Error('i/o error'), { code: 'EIO' });
  });

  expect(() => render('new')).toThrow(/may be half updated.*i\/o error/);

  beforeChange.mockReset();
  expect(() => render('old', true)).toThrow(/half updated/);
  render('old');
  expect([readTree(dist), readdirSync(dist)]).toEqual([before, ['prod', 'staging']]);
});

test('a work folder that cannot be removed is named', () => {
  asOrdinaryUser(() => {
    const { dist, render } = rendered();
    // No system gives out a process ID this high.
    const leftover = join(dist, '.cdk8s-openclaw-99999999');
    mkdirSync(join(leftover, 'new'), { recursive: true });
    chmodSync(leftover, 0o555);

    expect(() => render('new')).toThrow(/\.cdk8s-openclaw-99999999, which synth left: permission was denied/);
    chmodSync(leftover, 0o755);
    expect([render('new').ok, readdirSync(dist)]).toEqual([true, ['prod', 'staging']]);
  });
});

test('a run waits for one that is writing, and then leaves its own render whole', async () => {
  const { folder, dist, render } = rendered();
  writeFiles(folder, {
    'even.json': { environments: { ...fleet(4, (index) => index % 2 === 0).environments, more: {} } },
    'odd.json': fleet(4, (index) => index % 2 === 1),
    'announce.cjs': `const fs = require('node:fs'), real = fs.mkdirSync;
      fs.mkdirSync = (...args) => (fs.writeFileSync('waiting', ''), real(...args));`,
  });
  mkdirSync(join(dist, `.cdk8s-openclaw-${process.pid}`));
  // Not all of dist/: the waiting run's work folder comes and goes while it is listed.
  const environments = () => ['prod', 'staging'].map((name) => readTree(join(dist, name)));
  const before = environments();

  const waiting = promisify(execFile)(process.execPath, ['-r', './announce.cjs', BIN, 'synth', 'odd.json'], {
    cwd: folder,
  });
  await vi.waitUntil(() => existsSync(join(folder, 'waiting')), { timeout: 60_000 });
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(environments()).toEqual(before);
  synth({ config: join(folder, 'even.json'), out: join(folder, 'even') });
  writeFiles(dist, readTree(join(folder, 'even')));
  rmSync(join(dist, `.cdk8s-openclaw-${process.pid}`), { recursive: true });
  await waiting;

  expect(render('odd', true).ok).toBe(true);
});

test('runs that start together all succeed, and leave one whole render', async () => {
  const { folder, dist, render } = rendered(30);
  const names = ['a', 'b', 'c'];
  writeFiles(
    folder,
    Object.fromEntries(names.map((name, n) => [`${name}.json`, fleet(20 + n, (index) => index % 3 === n)])),
  );

  await Promise.all(
    names.map((name) => promisify(execFile)(process.execPath, [BIN, 'synth', `${name}.json`], { cwd: folder })),
  );

  expect(names.filter((name) => render(name, true).ok)).toHaveLength(1);
  expect(readdirSync(dist)).toEqual(['prod', 'staging']);
});

test('an output folder that is empty text, or a link to nowhere, is refused in plain words', () => {
  const config = tempFolder({ 'openclaw.config.json': fleet(1) });
  symlinkSync('nowhere', join(config, 'dist'));

  expect(() => synth({ config, out: '', check: true })).toThrow(/output folder is given as empty text/);
  expect(() => synth({ config })).toThrow(/^Cannot update \S*dist: it is gone, or is a link that leads nowhere/);
});

test('a CDK8S_OUTDIR that cannot be filled is not called a bug', () => {
  const folder = tempFolder({ 'openclaw.config.json': fleet(1) });

  expect(run(folder, ['synth'], { CDK8S_OUTDIR: 'dist/inner' })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/\nerror: Cannot copy the render to dist\/inner, which CDK8S_OUTDIR names.*\n$/),
  });
});
