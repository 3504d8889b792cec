import { posix } from 'node:path';
import type { InstanceSpec } from '../../imports/openclaw';
import type { Path } from '../data/findings/place';
import { quote } from '../data/findings/wording';
import { isData, textAt, without } from '../data/values';
import type { Labels } from '../kube/object';
import { schemaAt, type Schema } from '../kube/schema/schema';
import type { ClusterInstance } from './instance';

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

/** Its folder on the data volume. */
const folderOf = ({ name }: Workspace): string => (name === undefined ? 'workspace' : `workspace-${name}`);

/** Lists the folders whose files are meant as seeds, on a release that has no field to say so. */
const SEEDS_ANNOTATION = 'cdk8s-openclaw/seeds';

/** Whether the release with this schema of the spec can make a file follow Git. */
export const canReplaceFiles = (schema: Schema): boolean =>
  schemaAt(schema, ['workspace', 'fileUpdatePolicy'])?.enum?.includes('Replace') ?? false;

/** A spec as its release takes it. One that only seeds would drop `fileUpdatePolicy`, so an annotation says it. */
export function withSeedsAnnotated(spec: InstanceSpec, schema: Schema): { spec: InstanceSpec; annotations?: Labels } {
  const seeds = workspacesOf(spec).flatMap(([, each]) => (each.fileUpdatePolicy ? folderOf(each) : []));
  if (seeds.length === 0 || canReplaceFiles(schema)) return { spec };
  const additionalWorkspaces = spec.workspace?.additionalWorkspaces?.map((each) => without(each, ['fileUpdatePolicy']));
  const workspace = { ...spec.workspace, ...(additionalWorkspaces && { additionalWorkspaces }) };
  return {
    spec: without({ ...spec, workspace }, ['workspace', 'fileUpdatePolicy']),
    annotations: { [SEEDS_ANNOTATION]: seeds.join() },
  };
}

/** A file that the manifests put into a workspace. */
export interface WorkspaceFile {
  /** Its path in its workspace. */
  readonly name: string;
  /** How a message names it. */
  readonly label: string;
  readonly text: string;
  /** The field of the instance that gives it. */
  readonly path: Path;
  /** The name of the ConfigMap that holds it, unless it is written in place. */
  readonly configMap: string | undefined;
  /** Undefined if nothing says which is meant. The operator then takes it for a seed. */
  readonly updatePolicy: Workspace['fileUpdatePolicy'];
}

/** By their paths on the data volume. A file that is written in place wins over the ConfigMap's. */
export function workspaceFilesOf({ spec, object, find }: ClusterInstance): Map<string, WorkspaceFile> {
  const seeds = textAt(object.metadata, ['annotations', SEEDS_ANNOTATION])?.split(',') ?? [];
  const policyOf = (workspace: Workspace): WorkspaceFile['updatePolicy'] =>
    workspace.fileUpdatePolicy ?? (seeds.includes(folderOf(workspace)) ? 'CreateOnly' : undefined);
  const files = workspacesOf(spec).flatMap(([at, workspace]) => {
    const { configMapRef, initialFiles = {}, managedFiles = [] } = workspace;
    const shared = configMapRef && find('ConfigMap', configMapRef.name)?.object.data;
    const usual = policyOf(workspace) ?? policyOf(spec.workspace ?? {});
    return Object.entries({ ...(isData(shared) && shared), ...initialFiles }).map(([file, text]) => {
      const managed = managedFiles.find(({ path }) => posix.normalize(path) === file);
      const isInPlace = Object.hasOwn(initialFiles, file);
      const found: WorkspaceFile = {
        name: file,
        label: quote(file) + (workspace.name === undefined ? '' : ` in the workspace ${workspace.name}`),
        text: String(text),
        configMap: isInPlace ? undefined : configMapRef?.name,
        path: isInPlace ? [...at, 'initialFiles', file] : [...at, 'configMapRef'],
        updatePolicy: managed ? (managed.updatePolicy ?? 'Replace') : usual,
      };
      return [`${folderOf(workspace)}/${file}`, found] as const;
    });
  });
  return new Map(files);
}
