import { shortSeries } from '../../../data/findings/wording';
import { isList, textAt, unlessEmpty, valueAt } from '../../../data/values';
import { isProtectedFromPruning, SYNC_OPTIONS } from '../../../kube/argocd';
import { applicationFolder, MANIFESTS_FOLDER } from '../../../kube/layout';
import { groupOf, qualifiedName, type KubeObject } from '../../../kube/object';
import type { Rule } from '../../rule';

/** What an AppProject allows, under the keys of `argocd.retiring`, and written as their items are. */
const LISTS = {
  namespaces: 'destinations',
  kinds: 'namespaceResourceWhitelist',
  clusterKinds: 'clusterResourceWhitelist',
} as const;

type Key = keyof typeof LISTS;

const KEYS = Object.keys(LISTS) as Key[];

const kindItem = (group = '', kind = ''): string => `{ group: "${group}", kind: "${kind}" }`;

function allowedBy(projects: readonly KubeObject[], key: Key): Set<string> {
  const items = projects.flatMap(({ spec }) => {
    const list = valueAt(spec, [LISTS[key]]);
    return isList(list) ? list : [];
  });
  return new Set(
    items.map((item) =>
      key === 'namespaces'
        ? `"${textAt(item, ['namespace']) ?? ''}"`
        : kindItem(textAt(item, ['group']), textAt(item, ['kind'])),
    ),
  );
}

function neededBy(object: KubeObject): Partial<Record<Key, string>> {
  const [{ namespace }, kind] = [object.metadata, kindItem(groupOf(object), object.kind)];
  return namespace === undefined ? { clusterKinds: kind } : { namespaces: `"${namespace}"`, kinds: kind };
}

export const notPruned: Rule = {
  id: 'not-pruned',
  severity: 'warning',
  description:
    'The last object of a kind or of a namespace leaves an Application that stays. The project then no longer allows it, so Argo CD may leave it in the cluster without a word. List it under `argocd.retiring` until it is gone.',
  misses: ['instances', 'include', 'objects', 'apiVersion'],
  check({ environment: { argocd, origin }, objects, output }, report) {
    const previous = output?.previous;
    if (!argocd || !previous?.replacedObjects('AppProject').length) return;
    const projects = objects.flatMap(({ role, object }) => (role === 'argocd' ? object : []));
    const allowed = new Map(KEYS.map((key) => [key, allowedBy(projects, key)]));
    const lacking = (object: KubeObject, key: Key): string[] => {
      const item = neededBy(object)[key];
      return item === undefined || [item, kindItem('*', '*')].some((each) => allowed.get(key)?.has(each)) ? [] : [item];
    };
    // An Application that leaves too deletes its objects before the project changes.
    const staying = new Set(objects.map(({ file }) => applicationFolder(file)));
    const stranded = previous
      .replacedObjects()
      .filter(({ file }) => file.startsWith(`${MANIFESTS_FOLDER}/`) && staying.has(applicationFolder(file)))
      .map(({ object }) => object)
      .filter((object) => !isProtectedFromPruning(textAt(object, ['metadata', 'annotations', SYNC_OPTIONS])))
      .filter((object) => KEYS.some((key) => lacking(object, key).length > 0));
    if (stranded.length === 0) return;
    const settings = KEYS.flatMap((key) => {
      const items = unlessEmpty([...new Set(stranded.flatMap((object) => lacking(object, key)))]);
      return items ? `${key}: [${items.join(', ')}]` : [];
    });
    const names = stranded.map(({ kind, metadata }) => `${kind} ${qualifiedName(metadata)}`);
    report({
      place: origin('argocd', 'retiring'),
      message: `The project no longer allows ${shortSeries(names, 3)}, so Argo CD may leave that in the cluster. Add { ${settings.join(', ')} } to argocd.retiring before you merge, and remove it once this has synced.`,
    });
  },
};
