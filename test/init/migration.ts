import { join } from 'node:path';
import { expect } from 'vitest';
import { readConfig } from '../../src/config/load/read-config';
import * as library from '../../src/index';
import { readTree, run, tempFolder } from '../support/command';
import { QUIET_SPEC } from '../support/render';

export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'agents', ...metadata },
  ...rest,
});
export const instance = (spec = {}, metadata = {}) =>
  object('openclaw.rocks/v1alpha1', 'OpenClawInstance', 'support', { spec: { ...QUIET_SPEC, ...spec } }, metadata);
export const notes = object('v1', 'ConfigMap', 'notes', { data: { a: 'b' } });
export const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

export function configIn(file: string): any {
  const problems: unknown[] = [];
  const config = readConfig(file, (problem) => problems.push(problem), library);
  expect(problems).toEqual([]);
  return config!.value;
}

/** Runs init among some files. `created` is what it wrote. */
export function migrate(files: Record<string, unknown>, ...flags: string[]) {
  const folder = tempFolder(files);
  const { status, stdout, stderr } = run(folder, ['init', '--format', 'yaml', ...flags]);
  const created = Object.fromEntries(Object.entries(readTree(folder)).filter(([path]) => !(path in files)));
  const environment = () => configIn(join(folder, 'openclaw.config.yaml')).environments.prod;
  const synth = () => ({ status: run(folder, ['synth']).status, dist: readTree(folder) });
  return { status, stdout, stderr, created, environment, synth };
}
