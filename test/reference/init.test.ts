import { expect, test } from 'vitest';
import { run, tempFolder } from '../support/command';
import { sharedPath } from '../support/shared';

test("init takes Helm's own output, which names no namespace, for what the values render", () => {
  const inCase = (file: string) => sharedPath('reference/chart/release-without-chart-name', file);
  const folder = tempFolder();

  const { status, stdout, stderr } = run(folder, [
    'init',
    '--values',
    inCase('values.yaml'),
    '--manifests',
    inCase('rendered.yaml'),
    '--namespace',
    'platform',
  ]);

  expect(status, stdout + stderr).toBe(0);
  expect(run(folder, ['synth', '--strict']).status).toBe(0);
});
