import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RULES } from '../../src/checks/rules';
import { INPUT_RULES } from '../../src/data/findings/input-rules';
import { readTree, run, tempFolder } from '../support/command';
import NAMES from './names.json';
import * as program from './program';

test('a program of 43425db renders a config, and asks about it', () => {
  const result = program.rendered();
  expect(program.rulesOf(result.findings, 'error')).toEqual([]);
  expect(Object.keys(result.files)).toContain('prod/manifests/workloads/agents/support.yaml');
  expect(Object.keys(result.files).filter((path) => !path.startsWith('prod/'))).toEqual([]);
  expect(program.answers(result)).toEqual([true, true, true, true]);
});

test('it builds constructs in a chart of its own, and patches them', () => {
  const { objects, findings, name } = program.constructed();
  const find = (kind: string) => objects.find((object: any) => object.kind === kind);
  expect(name).toBe('support');
  expect(program.rulesOf(findings, 'warning')).toContain('no-provider-key');
  expect(find('Namespace')).toBeUndefined();
  expect(find('Deployment')).toMatchObject({ metadata: { name: 'claw-openclaw-operator' }, spec: { replicas: 2 } });
  expect(find('OpenClawClusterDefaults')).toMatchObject({ spec: { env: [{ name: 'TZ' }] } });
  expect(find('OpenClawInstance')).toMatchObject({
    metadata: { name: 'support', namespace: 'agents', labels: { tier: 'gold' } },
    spec: { image: { pullPolicy: 'Always' } },
  });
  expect(program.answers(objects)).toEqual([true, true, true, true]);
});

test('it checks and renders a config on disk', () => {
  const out = tempFolder();
  const added = ['edge/manifests/workloads/agents/kiosk.yaml'];
  expect(program.onDisk(join(__dirname, 'project'), out)).toMatchObject({
    checked: { ok: true },
    written: { ok: true, out, added, changed: [], removed: [] },
    again: { ok: true, added: [] },
  });
  expect(Object.keys(readTree(out))).toEqual(added);
});

test('it catches what doctor throws when that cannot run', async () => {
  expect(await program.examined(join(tempFolder(), 'missing'))).toMatchObject({
    name: 'CommandError',
    message: expect.stringContaining('missing'),
  });
});

test.each(Object.entries(NAMES.flags))('%s keeps the flags of 43425db', (command, flags) => {
  const listed = run(tempFolder(), [command, '--help']).stdout.match(/(?<=^ {2})--[\w-]+/gm);
  expect(listed).toEqual(expect.arrayContaining(flags));
});

test('every rule of 43425db keeps its id, which waivers and scripts name', () => {
  const ids = new Set([...Object.keys(INPUT_RULES), ...RULES.map(({ id }) => id)]);
  expect(NAMES.rules.filter((id) => !ids.has(id))).toEqual([]);
});
