import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BIN, tempFolder, writeFiles } from '../support/command';

const instance = (name: string) => ({
  apiVersion: 'openclaw.rocks/v1alpha1',
  kind: 'OpenClawInstance',
  metadata: { name, namespace: 'agents' },
});

test('--watch renders on each save, and outlives a broken one', async () => {
  const config = { environments: { prod: { operator: { install: false }, include: ['agents'] } } };
  const folder = tempFolder({ 'openclaw.config.json': config, 'agents/a.json': instance('first') });
  const watcher = spawn(process.execPath, [BIN, 'synth', '--watch'], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  onTestFinished(() => void watcher.kill());
  let said = '';
  watcher.stderr.on('data', (chunk) => (said += chunk));
  const untilIdleAfter = async (words: string) => {
    await vi.waitFor(() => expect(said).toMatch(new RegExp(`${words}[^]*Watching`)), { timeout: 60_000 });
    said = '';
  };
  const isRendered = (name: string) => existsSync(join(folder, `dist/prod/manifests/workloads/agents/${name}.yaml`));

  await untilIdleAfter('added');
  writeFiles(folder, { 'agents/a.json': '{ broken' });
  await untilIdleAfter('Nothing was written');
  expect(isRendered('first')).toBe(true);
  writeFiles(folder, { 'agents/a.json': instance('second') });
  await untilIdleAfter('1 file removed');

  expect([isRendered('first'), isRendered('second')]).toEqual([false, true]);
});
