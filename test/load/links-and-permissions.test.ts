import { execFileSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { filesAt } from '../../src/config/load/manifest-files';
import { load } from '../../src/config/load/on-demand';
import { matchingFiles, objectsInFile } from '../../src/config/load/patterns';
import { originIn } from '../../src/data/findings/place';
import { diff, synth } from '../../src/index';
import { inFolder, tempFolder, writeFiles } from '../support/command';
import { asOrdinaryUser } from '../support/ordinary-user';
import { support } from '../support/render';

const configMap = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'a' } });
const manifests = () => tempFolder({ 'm/a.json': configMap('a'), 'm/team/b.json': configMap('b') });
const ignore = () => undefined;

const included = (directory: string, ...patterns: string[]) =>
  matchingFiles(patterns, { directory, excluded: [] }, originIn(undefined), ignore)
    .flatMap((file) => objectsInFile(file, originIn(undefined), ignore))
    .map(({ object }) => object.metadata.name);

// An ordinary user may not be able to read this checkout.
beforeAll(() => void load('tinyglobby'));

test('a folder that cannot be read stops an include that would search it, and no other', () => {
  asOrdinaryUser(() => {
    const folder = manifests();
    chmodSync(join(folder, 'm/team'), 0);

    for (const pattern of ['m', 'm/**/*.json', 'm/*/b.json', 'm/team/*.json'])
      expect(() => included(folder, pattern), pattern).toThrow(/m\/team: permission was denied/);
    expect([included(folder, 'm/*.json'), included(folder, 'm', '!m/team')]).toEqual([['a'], ['a']]);
    chmodSync(join(folder, 'm/team'), 0o755);
  });
});

test.each(['linked.yaml', 'linked'])('the broken link %s stops whatever reads its folder', (name) => {
  const folder = manifests();
  symlinkSync('gone', join(folder, 'm', name));

  expect(() => included(folder, 'm')).toThrow(/linked.*broken link/);
  expect(() => filesAt(join(folder, 'm'), ignore)).toThrow(/linked.*broken link/);
});

test("a broken link that is no manifest, such as an editor's lock, is passed over", () => {
  const folder = manifests();
  for (const name of ['.#a.json', 'notes.md']) symlinkSync('gone', join(folder, 'm', name));

  expect(included(folder, 'm')).toEqual(['a', 'b']);
});

test('diff follows a link to a committed folder', () => {
  const config = (allowedIngressNamespaces: string[]) => ({
    'openclaw.config.json': {
      environments: {
        prod: {
          operator: { install: false },
          instances: [support({ security: { networkPolicy: { allowedIngressNamespaces } } })],
        },
      },
    },
  });
  const folder = tempFolder({ ...config([]), 'rendered/README.md': '' });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: folder,
      stdio: 'pipe',
    });
  symlinkSync('rendered', join(folder, 'dist'));
  synth({ config: folder });
  git('init');
  git('add', '.');
  git('commit', '-m', 'first');
  writeFiles(folder, config(['portal']));
  synth({ config: folder });

  for (const path of ['dist', 'dist/prod'])
    expect(inFolder(folder, () => diff('HEAD', path))).toMatchObject({ gained: [expect.anything()], lost: [] });
});
