import { lstatSync, readdirSync, readFileSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { compareText } from '../../data/values';
import { generatedAs } from '../../kube/comments';
import { ARGOCD_FOLDER, MANIFESTS_FOLDER, WAIVERS_FILE } from '../../kube/layout';
import { isDnsLabel } from '../../kube/names';

/** What it takes to bring one environment's folder up to date. Paths are below that folder. */
export interface FolderPlan {
  readonly environment: string;
  readonly files: ReadonlyMap<string, string>;
  readonly added: string[];
  readonly changed: string[];
  readonly removed: string[];
  /** Files that stay as they are: ours that are up to date, and others' that Argo CD does not read. */
  readonly kept: string[];
  /** Files that Argo CD would apply and that we did not write. */
  readonly foreign: string[];
  /** What the changed and removed files hold now. */
  readonly replacedTexts: string[];
}

export const CHANGES = ['added', 'changed', 'removed'] as const;

export type FileChange = (typeof CHANGES)[number];

const APPLIED_FILE = new RegExp(`^(${MANIFESTS_FOLDER}|${ARGOCD_FOLDER})/.*\\.(ya?ml|json|jsonnet)$`, 'is');

const isFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** Never follows a link, so that nothing outside the folder is read or written. A folder that is not entered is an entry. */
export function* entriesBelow(
  root: string,
  folder: string,
  enters: (path: string) => boolean = () => true,
): Generator<[string, Dirent]> {
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    const path = folder + entry.name;
    if (entry.isDirectory() && enters(path)) yield* entriesBelow(root, `${path}/`, enters);
    else yield [path, entry];
  }
}

const isManaged = (path: string): boolean => [MANIFESTS_FOLDER, ARGOCD_FOLDER].includes(path.split('/')[0] ?? '');

/** Git may have checked the file out with CRLF, and an editor may have added a byte order mark. Neither is a change. */
export function readAsCommitted(path: string): string {
  const text = readFileSync(path, 'utf8');
  return text.includes('\r') || text.startsWith('\ufeff') ? text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n') : text;
}

function classify(plan: FolderPlan, root: string, path: string, entry: Dirent): string[] {
  const wanted = plan.files.get(path);
  const isOurWaivers =
    path === WAIVERS_FILE && entry.isFile() && generatedAs(readAsCommitted(join(root, path))) !== undefined;
  if (wanted === undefined && !APPLIED_FILE.test(path) && !isOurWaivers)
    return entry.isSymbolicLink() && isManaged(path) ? plan.foreign : plan.kept;
  if (!entry.isFile()) return plan.foreign;
  const text = readAsCommitted(join(root, path));
  if (text === wanted) return plan.kept;
  const original = generatedAs(text);
  // The folder of a renamed environment is still ours, but a user's copy of a whole folder is not.
  const isOurs =
    wanted !== undefined
      ? original !== undefined || text === ''
      : original === `${plan.environment}/${path}` ||
        (plan.files.size > 0 && original?.replace(/^[^/]*\//, '') === path);
  if (!isOurs) return plan.foreign;
  plan.replacedTexts.push(text);
  return wanted === undefined ? plan.removed : plan.changed;
}

export function planFolder(out: string, environment: string, files: ReadonlyMap<string, string>): FolderPlan {
  const plan: FolderPlan = {
    environment,
    files,
    added: [],
    changed: [],
    removed: [],
    kept: [],
    foreign: [],
    replacedTexts: [],
  };
  const root = join(out, environment);
  const present = new Set<string>();
  if (isFolder(root)) {
    for (const [path, entry] of entriesBelow(root, '', (folder) => isManaged(folder) && !files.has(folder))) {
      present.add(path);
      classify(plan, root, path, entry).push(path);
    }
  } else if (lstatSync(root, { throwIfNoEntry: false })) {
    plan.foreign.push('');
  }
  for (const path of files.keys()) if (!present.has(path)) plan.added.push(path);
  for (const paths of [plan.changed, plan.removed, plan.foreign]) paths.sort(compareText);
  return plan;
}

/** Plans that remove our files from the folders of environments that the config no longer has. */
export function planStaleFolders(out: string, current: ReadonlySet<string>): FolderPlan[] {
  const names = lstatSync(out, { throwIfNoEntry: false }) ? readdirSync(out).sort(compareText) : [];
  return names
    .filter((name) => !current.has(name) && isDnsLabel(name) && isFolder(join(out, name)))
    .filter((name) => [MANIFESTS_FOLDER, ARGOCD_FOLDER].some((folder) => isFolder(join(out, name, folder))))
    .map((name) => planFolder(out, name, new Map()))
    .filter(({ removed }) => removed.length > 0);
}

export function changesAnything({ added, changed, removed }: FolderPlan): boolean {
  return added.length + changed.length + removed.length > 0;
}
