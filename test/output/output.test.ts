import { cpSync, existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { synth, type SynthOptions } from '../../src/index';
import { inFolder, readTree, run, tempFolder, writeFiles } from '../support/command';
import { support } from '../support/render';

const SUPPORT = 'prod/manifests/workloads/agents/support.yaml';
const OTHER = 'prod/manifests/workloads/agents/other.yaml';

const environment = (...instances: object[]) => ({ operator: { install: false }, instances });
const other = support({}, { name: 'other' });
const suspended = support({ suspended: true });

function rendered(environments: object = { prod: environment(support(), other), staging: environment(support()) }) {
  const folder = tempFolder();
  const configure = (next: object) => writeFiles(folder, { 'openclaw.config.json': { environments: next } });
  configure(environments);
  expect(synth({ config: folder }).ok).toBe(true);
  const dist = join(folder, 'dist');
  return {
    folder,
    dist,
    configure,
    before: readTree(dist),
    synth: (options: SynthOptions = {}) => inFolder(folder, () => synth(options)),
  };
}

test('a render removes its stale files, and leaves the unchanged ones untouched', () => {
  const { folder, dist, configure } = rendered();
  const identity = () => ['ino', 'mtimeMs'].map((key) => (statSync(join(dist, SUPPORT)) as any)[key]);
  const untouched = identity();
  configure({ prod: environment(support()) });

  expect(run(folder, ['synth', '--accept-data-loss']).stderr).toContain('3 files removed');

  expect(identity()).toEqual(untouched);
  expect(existsSync(join(dist, OTHER))).toBe(false);
  expect(readdirSync(dist)).toEqual(['prod']);
});

test('an error in one environment leaves all of them as they were', () => {
  const { dist, configure, synth, before } = rendered();
  configure({ prod: environment(suspended), staging: environment(support({ imgae: {} })) });

  expect(synth().ok).toBe(false);
  expect(readTree(dist)).toEqual(before);
});

test('--strict fails on a warning, and writes nothing', () => {
  const { dist, configure, synth, before } = rendered({ prod: environment(support()) });
  configure({ prod: environment(support({ podAnnotations: { a: '${B}' } })) });

  expect(synth({ strict: true }).ok).toBe(false);
  expect(readTree(dist)).toEqual(before);
  expect(synth().ok).toBe(true);
});

test('--env leaves the other environments alone, even broken or removed ones', () => {
  const { dist, configure, synth, before } = rendered();
  configure({ prod: environment(suspended, other), broken: { instancez: [] } });

  expect(synth({ env: 'prod' }).ok).toBe(true);
  expect(readTree(dist)).toEqual({ ...before, [SUPPORT]: expect.stringContaining('suspended: true') });
  expect(() => synth({ env: 'prdo' })).toThrow('Did you mean prod?');
});

describe('--check', () => {
  test('lists added, changed and removed files, and writes nothing', () => {
    const { folder, dist, configure, synth, before } = rendered({ prod: environment(support(), other) });
    configure({ prod: environment(suspended, support({}, { name: 'new' })) });

    const { status, stdout } = run(folder, ['synth', '--check']);

    expect(status).toBe(1);
    expect(stdout).toContain(
      `added    dist/prod/manifests/workloads/agents/new.yaml\nchanged  dist/${SUPPORT}\nremoved  dist/${OTHER}\n`,
    );
    expect(synth({ check: true }).findings.filter(({ rule }) => rule === 'drift')).toHaveLength(3);
    expect(readTree(dist)).toEqual(before);
  });

  test('passes on a checkout with CRLF, and fails on an edit, which synth then undoes', () => {
    const { dist, synth, before } = rendered();

    writeFiles(dist, { [SUPPORT]: before[SUPPORT]!.replaceAll('\n', '\r\n') });
    expect(synth({ check: true }).ok).toBe(true);
    writeFiles(dist, { [SUPPORT]: before[SUPPORT]!.replace('443', '1') });
    expect(synth({ check: true }).ok).toBe(false);
    expect(synth().ok).toBe(true);
    expect(readTree(dist)).toEqual(before);
  });
});

describe('a file that synth did not write', () => {
  test.each([
    ['a manifest of its own', 'prod/manifests/extra.yaml', () => 'kind: Mine\n'],
    ['a copy of a rendered file', 'prod/manifests/workloads/agents/copy.yaml', (before: any) => before[SUPPORT]],
    ['a manifest in the place of a rendered one', SUPPORT, () => 'kind: Mine\n'],
  ])('stops the render if it is %s', (_what, path, content) => {
    const { dist, configure, synth, before } = rendered();
    writeFiles(dist, { [path]: content(before) });
    configure({ prod: environment(suspended) });

    const { ok, findings } = synth();

    expect(ok).toBe(false);
    expect(findings).toContainEqual(expect.objectContaining({ rule: 'foreign-file', file: `dist/${path}` }));
    expect(readTree(dist)).toEqual({ ...before, [path]: content(before) });
  });

  test('is kept if Argo CD would not apply it', () => {
    const { dist, configure, synth } = rendered();
    const own = {
      'README.md': 'a',
      'prod/manifests/NOTES.md': 'b',
      'staging/OWNERS': 'c',
      'unrelated/manifests/a.yaml': 'd',
    };
    writeFiles(dist, own);
    cpSync(join(dist, 'prod'), join(dist, 'prod-backup'), { recursive: true });
    configure({ prod: environment(suspended) });

    expect(synth({ acceptDataLoss: true }).ok).toBe(true);

    expect(readTree(dist)).toMatchObject({ ...own, [OTHER.replace('prod', 'prod-backup')]: expect.any(String) });
    expect(readdirSync(join(dist, 'staging'))).toEqual(['OWNERS']);
  });

  test.each(['prod', 'prod/manifests', 'prod/manifests/workloads/agents'])(
    'is never written through a link at %s',
    (path) => {
      const { dist, synth } = rendered();
      const outside = tempFolder();
      rmSync(join(dist, path), { recursive: true });
      symlinkSync(outside, join(dist, path));

      expect(synth().ok).toBe(false);
      expect(readdirSync(outside)).toEqual([]);
    },
  );
});
