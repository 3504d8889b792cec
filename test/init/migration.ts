import { join } from 'node:path';
import { expect } from 'vitest';
import { init } from '../../src/commands/init/init';
import type { ConfigChoices } from '../../src/commands/init/new-config';
import { readConfig } from '../../src/config/load/config-file';
import * as library from '../../src/index';
import { inFolder, readTree, run, tempFolder } from '../support/command';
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
  const { config, findings } = readConfig(file);
  expect(findings).toEqual([]);
  return config!.value;
}

/** Calls init in a folder. `errors` has one line for each error: its rule, its place and its message. */
export function initIn(folder: string, choices: ConfigChoices = {}) {
  const { findings, notices } = inFolder(folder, () => init('.', { format: 'yaml', ...choices }));
  const errors = findings
    .filter(({ severity }) => severity === 'error')
    .map(({ rule, file, line, message }) => `${rule} ${file}:${line} ${message}`);
  return { findings, errors, notices: notices.join('\n') };
}

/** What init left in a folder that had only `files`. `created` is what it wrote. */
function outcomeIn(folder: string, files: object) {
  return {
    created: Object.fromEntries(Object.entries(readTree(folder)).filter(([path]) => !(path in files))),
    environment: () => configIn(join(folder, 'openclaw.config.yaml')).environments.prod,
    synth: () => ({ ok: library.synth({ config: folder }).ok, dist: readTree(folder) }),
  };
}

/** Calls init among some files. */
export function migrate(files: Record<string, unknown>, choices: ConfigChoices) {
  const folder = tempFolder(files);
  return { ...initIn(folder, choices), ...outcomeIn(folder, files) };
}

/** The same through the command, for a test of its flags or of what it prints. */
export function migrateByCommand(files: Record<string, unknown>, ...flags: string[]) {
  const folder = tempFolder(files);
  const { status, stdout, stderr } = run(folder, ['init', '--format', 'yaml', ...flags]);
  return { status, stdout, stderr, ...outcomeIn(folder, files) };
}
