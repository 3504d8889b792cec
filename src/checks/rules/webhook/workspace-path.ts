import { formatPath, type Path } from '../../../data/findings/place';
import { AGENT_CONFIG_FILE, MAX_WORKSPACE_PATH_LENGTH } from '../../../operator/admission';
import { workspacesOf } from '../../../operator/workspaces';
import { instanceRule } from '../../rule';

function directoryFault(name: string): string | undefined {
  if (name === '') return 'is empty. Name it, or remove it.';
  if (Buffer.byteLength(name) > MAX_WORKSPACE_PATH_LENGTH)
    return `is over ${MAX_WORKSPACE_PATH_LENGTH} bytes long. Shorten it.`;
  if (name.startsWith('/')) return 'is absolute. Write it relative to the workspace.';
  if (name.includes('\\')) return 'has a backslash. Use forward slashes.';
  return name.includes('..') ? 'has "..", which could lead out of the workspace. Remove that.' : undefined;
}

function fileFault(name: string): string | undefined {
  if (name === AGENT_CONFIG_FILE) return "is the agent's config, which the operator writes. Use spec.config.";
  const hasOddPart = name.split('/').some((part) => part === '' || part.startsWith('.'));
  return directoryFault(name) ?? (hasOddPart ? 'has a part that is empty or starts with a dot. Rename it.' : undefined);
}

export const workspacePath = instanceRule({
  id: 'workspace-path',
  severity: 'error',
  description:
    'A file or folder of a workspace is empty, too long, absolute, or has a backslash or `..`. A file also cannot be `openclaw.json`, or have a part that is empty or starts with a dot.',
  check({ spec }, flag) {
    const report = (path: Path, fault: string | undefined): void => {
      if (fault) flag(path, `The path at ${formatPath(path)} ${fault}`);
    };
    for (const [path, { initialFiles = {}, initialDirectories }] of workspacesOf(spec)) {
      for (const name of Object.keys(initialFiles)) report([...path, 'initialFiles', name], fileFault(name));
      initialDirectories?.forEach((name, index) =>
        report([...path, 'initialDirectories', index], directoryFault(name)),
      );
    }
  },
});
