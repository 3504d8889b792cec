import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { workflow, WORKFLOW_FILE } from '../../src/commands/init/workflow';
import { readTree, ROOT, tempFolder } from '../support/command';
import { copyCheckout, expectTestToFollow, INSTALL_TIMEOUT, scratchSpace, shell } from './packing';

const clone = scratchSpace()('clone');

beforeAll(async () => {
  await shell(await copyCheckout(clone), 'npm ci');
}, INSTALL_TIMEOUT);

it('has the workflow that init writes, and the command that it runs after npm ci', async () => {
  expect(readFileSync(join(clone, WORKFLOW_FILE), 'utf8')).toBe(workflow());
  await shell(clone, 'npx --no -- cdk8s-openclaw check test/fixtures/example');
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

it('can be forked: the infrastructure tests follow another config, with no build', async () => {
  const config = join(clone, 'openclaw.config.ts');
  cpSync(join(clone, 'test/fixtures/example/openclaw.config.ts'), config);
  await shell(clone, 'npm run synth');
  rmSync(join(clone, 'lib'), { recursive: true });
  await expectTestToFollow(config, 'npm run test:infra');
});

it('has workflows that pass actionlint, as do those that init writes', async () => {
  const folder = tempFolder({ 'root.yml': workflow(), 'below.yml': workflow('infra/agents') });
  const own = join(ROOT, WORKFLOW_FILE, '../*.yml');
  expect((await shell(folder, `actionlint root.yml below.yml ${own}`)).stdout).toBe('');
});
