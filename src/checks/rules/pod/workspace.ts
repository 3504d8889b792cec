import { formatPath, type Path } from '../../../data/findings/place';
import { quote, series } from '../../../data/findings/wording';
import { isDataKey } from '../../../kube/names';
import {
  AGENT_CONFIG_FILE,
  MAX_PACKAGE_NAME_LENGTH,
  MAX_WORKSPACE_PATH_LENGTH,
  PACKAGE_NAME,
  PACKAGE_PREFIXES,
} from '../../../operator/admission';
import { whyWrittenOver } from '../../../operator/fields/instance';
import { configMapKeyOf, workspacesOf } from '../../../operator/workspaces';
import { includedObject } from '../../included';
import { fieldRule, instanceRule, type Rule } from '../../rule';

// The files, folders and skills that an agent's workspaces start with.

function whyNoDirectory(name: string): string | undefined {
  if (name === '') return 'is empty. Name it, or remove it.';
  if (Buffer.byteLength(name) > MAX_WORKSPACE_PATH_LENGTH)
    return `is over ${MAX_WORKSPACE_PATH_LENGTH} bytes long. Shorten it.`;
  if (name.startsWith('/')) return 'is absolute. Write it relative to the workspace.';
  if (name.includes('\\')) return 'has a backslash. Use forward slashes.';
  return name.includes('..') ? 'has "..", which could lead out of the workspace. Remove that.' : undefined;
}

function whyNoFile(name: string): string | undefined {
  if (name === AGENT_CONFIG_FILE) return "is the agent's config, which the operator writes. Use spec.config.";
  const hasOddPart = name.split('/').some((part) => part === '' || part.startsWith('.'));
  return whyNoDirectory(name) ?? (hasOddPart ? 'has a part that is empty or starts with a dot. Rename it.' : undefined);
}

/** Paths that `workspace-path` reports, so that `workspace-file-key` need not. */
const NO_PATH = /^$|\\|\.\./;

export const WORKSPACE_RULES: readonly Rule[] = [
  fieldRule({
    id: 'workspace-name',
    severity: 'error',
    description: 'Two additional workspaces have one name, and so one folder.',
    check({ spec }, flag) {
      spec.workspace?.additionalWorkspaces?.forEach(({ name }, index, all) => {
        if (all.findIndex((other) => other.name === name) === index) return;
        const path = ['spec', 'workspace', 'additionalWorkspaces', index, 'name'];
        flag(path, `is ${name}, as an earlier one is, and both would fill one folder. Rename one, or merge them.`);
      });
    },
  }),
  instanceRule({
    id: 'workspace-path',
    severity: 'error',
    description:
      'A file or folder of a workspace is empty, too long, absolute, or has a backslash or `..`. A file also cannot be `openclaw.json`, or have a part that is empty or starts with a dot.',
    check({ spec }, flag) {
      const report = (path: Path, why: string | undefined): void => {
        if (why) flag(path, `The path at ${formatPath(path)} ${why}`);
      };
      for (const [path, { initialFiles = {}, initialDirectories = [] }] of workspacesOf(spec)) {
        for (const name of Object.keys(initialFiles)) report([...path, 'initialFiles', name], whyNoFile(name));
        for (const [index, name] of initialDirectories.entries())
          report([...path, 'initialDirectories', index], whyNoDirectory(name));
      }
    },
  }),
  fieldRule({
    id: 'workspace-file-key',
    severity: 'error',
    waivable: false,
    description:
      'The path of a file in `initialFiles` becomes a key of a ConfigMap, with `--` for each slash. The cluster refuses a key with anything but ASCII letters, digits, dashes, dots and underscores, or of over 253 characters. It is a warning when two files get one key, since both then get the text of one.',
    check({ spec }, flag) {
      const holders = new Map<string, Path>();
      for (const [at, workspace] of workspacesOf(spec)) {
        for (const file of Object.keys(workspace.initialFiles ?? {})) {
          const [path, key] = [[...at, 'initialFiles', file], configMapKeyOf(workspace, file)];
          const other = holders.get(key);
          if (other && other.at(-1) !== file) {
            const message = `gets the same ConfigMap key as ${formatPath(other)}, so both files would get the text of one. Rename one of them.`;
            flag(path, message, 'warning');
          } else if (!isDataKey(key) && !NO_PATH.test(file)) {
            const fix = /[^\w./-]/.test(file)
              ? 'Use only ASCII letters, digits, dashes, dots, underscores and slashes in its name.'
              : 'Shorten its name.';
            flag(path, `gets a ConfigMap key that the cluster refuses, so the pod is never made. ${fix}`);
          }
          holders.set(key, path);
        }
      }
    },
  }),
  fieldRule({
    id: 'dropped-workspace-files',
    severity: 'warning',
    description:
      "A workspace's `configMapRef` names a ConfigMap of the render with a key that is `openclaw.json`, starts with a dot or has `..` in it. The operator then leaves out every file of that ConfigMap. Or it writes over one file, such as `ENVIRONMENT.md`.",
    check({ namespace, spec }, flag, context) {
      for (const [at, { name, configMapRef }] of workspacesOf(spec)) {
        const source = configMapRef && includedObject(context, 'ConfigMap', namespace, configMapRef.name)?.object;
        const [keys, path] = [Object.keys(source?.data ?? {}), [...at, 'configMapRef']];
        for (const file of keys) {
          const why = whyWrittenOver(file, name === undefined, spec);
          if (why) flag(path, `gives the file ${file}, which has no effect ${why.reason}. ${why.fix ?? ''}`);
        }
        const refused = keys.find((key) => key === AGENT_CONFIG_FILE || key.startsWith('.') || key.includes('..'));
        if (refused === undefined) continue;
        flag(
          path,
          `names a ConfigMap with the key ${quote(refused)}, which the operator refuses as a file's name, so it leaves out all of those files. Rename or remove that key.`,
        );
      }
    },
  }),
  fieldRule({
    id: 'package-name',
    severity: 'error',
    description: 'A skill or plugin is empty, over 128 characters, or has a character that a package name cannot have.',
    check({ spec }, flag) {
      const checkNames = (parent: Path, key: 'skills' | 'plugins', names: readonly string[] = []): void => {
        const prefixes = PACKAGE_PREFIXES[key];
        for (const [index, name] of names.entries()) {
          const bare = name.slice(prefixes.find((prefix) => name.startsWith(prefix))?.length);
          if (name.length <= MAX_PACKAGE_NAME_LENGTH && PACKAGE_NAME.test(bare)) continue;
          flag(
            [...parent, key, index],
            `is not a name that the operator can install. Use 1 to ${MAX_PACKAGE_NAME_LENGTH} letters, digits and _ . / @ -, after an optional ${series(prefixes, 'or')}`,
          );
        }
      };
      checkNames(['spec'], 'skills', spec.skills);
      checkNames(['spec'], 'plugins', spec.plugins);
      for (const [path, { skills }] of workspacesOf(spec)) checkNames(path, 'skills', skills);
    },
  }),
];
