import type { InstanceSpec } from '../../imports/openclaw';
import type { Path } from '../data/findings/place';

type Additional = NonNullable<NonNullable<InstanceSpec['workspace']>['additionalWorkspaces']>[number];

/** The main workspace has no name, and its skills are the spec's own. */
export type Workspace = Partial<Additional>;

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

/** Each list of skills that is not empty, with its path in the instance. */
export function skillListsOf(spec: InstanceSpec): [Path, readonly string[]][] {
  const holders: [Path, Workspace][] = [[['spec'], { skills: spec.skills }], ...workspacesOf(spec)];
  return holders.flatMap(([path, { skills }]) => (skills?.length ? [[[...path, 'skills'], skills]] : []));
}

/** A pack is fetched by the operator, and becomes files of the workspace. Any other skill is installed in the pod. */
export const isSkillPack = (skill: string): boolean => skill.startsWith('pack:');

export const isNpmPackage = (skillOrPlugin: string): boolean => skillOrPlugin.startsWith('npm:');

export const isClawHubSkill = (skill: string): boolean => !isSkillPack(skill) && !isNpmPackage(skill);

/** The key under which a file stands in the ConfigMap `NAME-workspace`, which holds those of every workspace. */
export function configMapKeyOf({ name }: Workspace, file: string): string {
  return (name === undefined ? '' : `--ws--${name}--`) + file.replaceAll('/', '--');
}
