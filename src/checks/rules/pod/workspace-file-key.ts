import { formatPath, type Path } from '../../../data/findings/place';
import { isDataKey } from '../../../kube/names';
import { configMapKeyOf, workspacesOf } from '../../../operator/workspaces';
import { instanceRule } from '../../rule';

/** These are `workspace-path`'s. */
const IS_NO_PATH = /^$|\\|\.\./;

export const workspaceFileKey = instanceRule({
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
          const message = `${formatPath(path)} gets the same ConfigMap key as ${formatPath(other)}, so both files would get the text of one. Rename one of them.`;
          flag(path, message, 'warning');
        } else if (!isDataKey(key) && !IS_NO_PATH.test(file)) {
          const fix = /[^\w./-]/.test(file)
            ? 'Use only ASCII letters, digits, dashes, dots, underscores and slashes.'
            : 'Shorten it.';
          flag(
            path,
            `The path at ${formatPath(path)} becomes a ConfigMap key that the cluster refuses, so the pod is never made. ${fix}`,
          );
        }
        holders.set(key, path);
      }
    }
  },
});
