import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { workflow, WORKFLOW_FILE } from '../../src/init/workflow';
import { readTree, ROOT, tempFolder } from '../support/command';
import { copyCheckout, INSTALL_TIMEOUT, scratchSpace, shell } from './packing';

const clone = scratchSpace()('clone');

beforeAll(async () => {
  await shell(await copyCheckout(clone), 'npm ci');
}, INSTALL_TIMEOUT);

it("passes its own workflow's check after npm ci", async () => {
  const { stderr } = await shell(clone, /npx .* synth --check/.exec(workflow())![0]);
  expect(stderr).toContain('dist is up to date');
});

it('gives the same bytes from cdk8s synth as from npm run synth', async () => {
  const rendered = async (command: string) => {
    rmSync(join(clone, 'dist'), { recursive: true });
    await shell(clone, command, { CDK8S_CHECK_UPGRADE: 'false' });
    return readTree(join(clone, 'dist'));
  };
  const expected = await rendered('npm run synth');
  expect(await rendered('npx cdk8s synth')).toEqual(expected);
  expect(readTree(join(clone, '.cdk8s.out'))).toEqual(expected);
});

it('has workflows that pass actionlint, as do those that init writes', async () => {
  const folder = tempFolder({ 'root.yml': workflow(), 'below.yml': workflow('infra/agents') });
  const own = join(ROOT, WORKFLOW_FILE, '../*.yml');
  expect((await shell(folder, `actionlint root.yml below.yml ${own}`)).stdout).toBe('');
});
