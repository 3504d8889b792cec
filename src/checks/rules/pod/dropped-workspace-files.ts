import { formatPath } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import { AGENT_CONFIG_FILE } from '../../../operator/admission';
import { whyWrittenOver } from '../../../operator/fields/instance';
import { workspacesOf } from '../../../operator/workspaces';
import { includedObject } from '../../included';
import { instanceRule } from '../../rule';

const isRefused = (key: string): boolean => key === AGENT_CONFIG_FILE || key.startsWith('.') || key.includes('..');

export const droppedWorkspaceFiles = instanceRule({
  id: 'dropped-workspace-files',
  severity: 'warning',
  description:
    "A workspace's `configMapRef` names a ConfigMap of the render with a key that is `openclaw.json`, starts with a dot or has `..` in it. The operator then leaves out every file of that ConfigMap. Or it writes over one file, such as `ENVIRONMENT.md`.",
  check({ namespace, spec }, flag, context) {
    for (const [at, workspace] of workspacesOf(spec)) {
      const { configMapRef } = workspace;
      const source = configMapRef && includedObject(context, 'ConfigMap', namespace, configMapRef.name)?.object;
      const [keys, path] = [Object.keys(source?.data ?? {}), [...at, 'configMapRef']];
      for (const file of keys) {
        const noEffect = whyWrittenOver(file, workspace.name === undefined, spec);
        if (noEffect)
          flag(path, `The file ${file} of ${formatPath(path)} has no effect ${noEffect.reason}. ${noEffect.fix ?? ''}`);
      }
      const key = keys.find(isRefused);
      if (key === undefined) continue;
      flag(
        path,
        `${formatPath(path)} names a ConfigMap with the key ${quote(key)}, which the operator refuses as a file's name, so it leaves out all of those files. Rename or remove that key.`,
      );
    }
  },
});
