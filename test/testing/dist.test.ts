import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { toMatchDist } from '../../src/commands/testing/dist';
import { synth } from '../../src/index';
import { readTree, tempFolder, writeFiles } from '../support/command';
import { support } from '../support/render';

// Whether these update must not depend on how this suite itself was started.
const inMode = (snapshotUpdateState: string) =>
  function (this: object, config: unknown, options?: object) {
    return toMatchDist.call({ ...this, snapshotState: { snapshotUpdateState } }, config, options);
  };
expect.extend({ toMatchLocally: inMode('new'), toMatchInCi: inMode('none'), toMatchUpdating: inMode('all') });

const SUPPORT = 'dist/prod/manifests/workloads/agents/support.yaml';

const configOf = (...instances: object[]) => ({
  'openclaw.config.json': { environments: { prod: { operator: { install: false }, instances } } },
});

function rendered() {
  const folder = tempFolder(configOf(support({ image: { tag: '2026.6.1' } }), support({}, { name: 'old' })));
  expect(synth({ config: folder }).ok).toBe(true);
  return folder;
}

function failureOf(assertion: () => void) {
  try {
    assertion();
  } catch (error: any) {
    return stripVTControlCharacters(error.message);
  }
}

const replace = (folder: string, path: string, from: string, to: string) =>
  writeFiles(folder, { [path]: readFileSync(join(folder, path), 'utf8').replaceAll(from, to) });

test('an update refuses a loss of data, and says which command accepts it', () => {
  const folder = rendered();
  writeFiles(folder, configOf(support({ image: { tag: '2026.6.1' } }), support({}, { name: 'new' })));
  const before = readTree(folder);
  for (const matcher of ['toMatchUpdating', 'toMatchInCi']) {
    expect(failureOf(() => (expect(folder) as any)[matcher]({ env: 'prod' }))).toMatch(
      /old-data[^]*run: npx cdk8s-openclaw synth \S+ --env prod --accept-data-loss$/,
    );
  }
  expect(readTree(folder)).toEqual(before);
});

describe.each([
  [
    'a changed config',
    (folder) => replace(folder, 'openclaw.config.json', '2026.6.1', '2026.6.2'),
    /support.yaml would be changed[^]*- +tag: "?2026.6.1"?\n\+ +tag: "?2026.6.2/,
  ],
  [
    'an edit by hand',
    (folder) => replace(folder, SUPPORT, '2026.6.1', '2026.6.2'),
    /support.yaml would be changed[^]*- +tag: "?2026.6.2"?\n\+ +tag: "?2026.6.1/,
  ],
  [
    'a stale file',
    (folder) => writeFiles(folder, configOf(support({ image: { tag: '2026.6.1' } }))),
    /old.yaml would be removed[^]*- kind: OpenClawInstance/,
  ],
  [
    'a missing file',
    (folder) => rmSync(join(folder, SUPPORT)),
    /support.yaml would be added[^]*\+ kind: OpenClawInstance/,
  ],
])('%s', (_name, change, diff) => {
  test.each(['toMatchLocally', 'toMatchInCi'])('fails %s with the diff, and writes nothing', (matcher) => {
    const folder = rendered();
    change(folder);
    const before = readTree(folder);
    expect(failureOf(() => expect(folder)[matcher]())).toMatch(diff);
    expect(readTree(folder)).toEqual(before);
  });

  test('is mended by an update', () => {
    const folder = rendered();
    change(folder);
    expect(folder).toMatchUpdating();
    expect(synth({ config: folder, check: true })).toMatchObject({ ok: true, removed: [] });
    expect(folder).toMatchInCi();
  });
});

test.each([
  ['a mistake in the config', configOf(support({ imag: {} })), /unknown-field .*openclaw.config.json:\d+/],
  ['a file that synth did not write', { 'dist/prod/manifests/mine.yaml': 'a: b' }, /foreign-file .*mine.yaml/],
])('%s fails with its finding, and an update changes nothing', (_name, files, finding) => {
  const folder = rendered();
  writeFiles(folder, files);
  const before = readTree(folder);
  expect(failureOf(() => expect(folder).toMatchUpdating())).toMatch(finding);
  expect(readTree(folder)).toEqual(before);
});

test('another output folder can be named', () => {
  const [folder, out] = [rendered(), tempFolder()];
  expect(folder).not.toMatchInCi({ out });
  expect(folder).toMatchUpdating({ out });
  expect(readTree(out)).toEqual(readTree(join(folder, 'dist')));
});
