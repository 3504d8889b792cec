import type { InstanceSpec } from '../../../../imports/openclaw';
import type { Path } from '../../../findings/place';

interface Workspace {
  readonly initialFiles?: Readonly<Record<string, string>> | undefined;
  readonly initialDirectories?: readonly string[] | undefined;
  readonly skills?: readonly string[] | undefined;
}

/** The main workspace and the additional ones, each with its path in the instance. */
export function workspacesOf({ workspace }: InstanceSpec): [Path, Workspace][] {
  if (!workspace) return [];
  const path = ['spec', 'workspace'];
  const additional = workspace.additionalWorkspaces ?? [];
  return [
    [path, workspace],
    ...additional.map((each, index): [Path, Workspace] => [[...path, 'additionalWorkspaces', index], each]),
  ];
}
