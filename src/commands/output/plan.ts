import { lstatSync, readdirSync, readFileSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '../../config/load/files';
import { errorCode } from '../../data/findings/command-error';
import { inputFinding, type DraftFinding } from '../../data/findings/finding';
import { placeOfFile } from '../../data/findings/place';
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
  /** Files that Argo CD would apply and that we did not write. */
  readonly foreign: string[];
  /** What the changed and removed files hold now. */
  readonly replacedTexts: string[];
}

export const CHANGES = ['added', 'changed', 'removed'] as const;

export type FileChange = (typeof CHANGES)[number];

const APPLIED_FILE = new RegExp(`^(${MANIFESTS_FOLDER}|${ARGOCD_FOLDER})/.*\\.(ya?ml|json|jsonnet)$`, 'is');

const isFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

const isManaged = (path: string): boolean => [MANIFESTS_FOLDER, ARGOCD_FOLDER].includes(path.split('/')[0] ?? '');

/** Undefined if another run has just moved it. A plan is made again under the lock, before anything is written. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Never follows a link, so that nothing outside the folder is read or written. A folder that is not entered is an entry. */
function* entriesBelow(root: string, folder: string, enters: (path: string) => boolean): Generator<[string, Dirent]> {
  for (const entry of unlessGone(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
    const path = folder + entry.name;
    if (entry.isDirectory() && enters(path)) yield* entriesBelow(root, `${path}/`, enters);
    else yield [path, entry];
  }
}

/** Git may have checked the file out with CRLF, and an editor may have added a byte order mark. Neither is a change. */
function readAsCommitted(path: string): string | undefined {
  return unlessGone(() => readFileSync(path, 'utf8'))
    ?.replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n');
}

/** The list of the plan that an entry belongs in. Undefined if it stays: it is up to date, or Argo CD does not read it. */
function classify(plan: FolderPlan, root: string, path: string, entry: Dirent): FileChange | 'foreign' | undefined {
  const wanted = plan.files.get(path);
  const isApplied = wanted !== undefined || APPLIED_FILE.test(path);
  if (!entry.isFile()) return isApplied || (entry.isSymbolicLink() && isManaged(path)) ? 'foreign' : undefined;
  if (!isApplied && path !== WAIVERS_FILE) return undefined;
  const text = readAsCommitted(join(root, path));
  if (text === wanted) return undefined;
  if (text === undefined) return 'added';
  const original = generatedAs(text);
  if (!isApplied && original === undefined) return undefined;
  // The folder of a renamed environment is still ours, but a user's copy of a whole folder is not.
  const isOurs =
    wanted !== undefined
      ? original !== undefined || text === ''
      : original === `${plan.environment}/${path}` ||
        (plan.files.size > 0 && original?.replace(/^[^/]*\//, '') === path);
  if (!isOurs) return 'foreign';
  plan.replacedTexts.push(text);
  return wanted === undefined ? 'removed' : 'changed';
}

export function planFolder(out: string, environment: string, files: ReadonlyMap<string, string>): FolderPlan {
  const plan: FolderPlan = { environment, files, added: [], changed: [], removed: [], foreign: [], replacedTexts: [] };
  const root = join(out, environment);
  const present = new Set<string>();
  if (isFolder(root)) {
    for (const [path, entry] of entriesBelow(root, '', (folder) => isManaged(folder) && !files.has(folder))) {
      present.add(path);
      const list = classify(plan, root, path, entry);
      if (list) plan[list].push(path);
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

const shownPath = (out: string, { environment }: FolderPlan, path: string): string =>
  displayPath(join(out, environment, path));

export function foreignFindings(out: string, plan: FolderPlan): DraftFinding[] {
  const message =
    'synth did not write this, so it will not delete or replace it. Move it out, and name it under include if it should ship.';
  return plan.foreign.map((path) => inputFinding('foreign-file', message, placeOfFile(shownPath(out, plan, path))));
}

export function driftFindings(out: string, plan: FolderPlan): DraftFinding[] {
  return CHANGES.flatMap((change) =>
    plan[change].map((path) => {
      const file = shownPath(out, plan, path);
      return inputFinding('drift', `${file} would be ${change}. Run synth, and commit the result.`, placeOfFile(file));
    }),
  );
}
