import { posix } from 'node:path';
import { DATA_VOLUME } from '../../operator/volumes';
import { workspaceFilesOf, type WorkspaceFile } from '../../operator/workspaces';
import { onlyIf, type Outcome } from '../effect';
import type { AgentChange, ConfigMapKey } from './settings';
import { textDiff } from './text-diff';
import { TOPICS, under } from './topics';

/** A file of a workspace in two renders. One of them may lack it. */
export interface FileChange {
  readonly earlier: WorkspaceFile | undefined;
  readonly file: WorkspaceFile | undefined;
  /** The later of the two. */
  readonly about: WorkspaceFile;
}

export function filePairs({ was, now }: AgentChange): FileChange[] {
  const [before, after] = [workspaceFilesOf(was), workspaceFilesOf(now)];
  return [...new Map([...before, ...after])].map(([key, about]) => ({
    earlier: before.get(key),
    file: after.get(key),
    about,
  }));
}

export const sourceOfFile = ({ configMap, name }: WorkspaceFile): ConfigMapKey | undefined =>
  configMap === undefined ? undefined : { name: configMap, key: name };

/** What becomes of the agent's own copy. */
function fateOf({ earlier, file }: FileChange, { now, isNew }: AgentChange): string {
  const persists = DATA_VOLUME.isOn(now.spec) && !isNew;
  if (!file) return persists ? 'leaves the manifests, and stays on the volume' : 'is removed';
  const verb = earlier ? 'is edited' : 'is added';
  if (!persists) return verb;
  return file.updatePolicy === 'Replace'
    ? `${verb}, and overwrites the agent's copy at its next start`
    : `${verb}, and reaches only a volume that lacks it`;
}

/** A file whose text changes, and one that starts to follow Git. */
export function promptChange(change: FileChange, agent: AgentChange): Outcome[] {
  const { earlier, file, about } = change;
  if (earlier?.text === file?.text) {
    const sentence = `${about.label} now follows Git, which may overwrite what the agent wrote in it`;
    return onlyIf(
      file?.updatePolicy === 'Replace' && earlier?.updatePolicy !== 'Replace',
      under(TOPICS.prompts, sentence),
    );
  }
  return [
    {
      ...under(TOPICS.prompts, `${about.label} ${fateOf(change, agent)}`),
      paths: about.configMap === undefined ? [about.path] : [],
      details: textDiff(posix.parse(about.name).name, earlier?.text ?? '', file?.text ?? ''),
    },
  ];
}
