import { createHash } from 'node:crypto';
import { compareText, unlessEmpty } from '../../data/values';
import { WAVES, withSyncSettings } from '../../kube/argocd';
import { groupOf, type KubeObject } from '../../kube/object';
import { ARGOCD_API_VERSION, ARGOCD_GROUP, type ArgoCdSettings, type Destination } from './applications';

type ObjectType = Pick<KubeObject, 'apiVersion' | 'kind'>;

/** Argo CD shows a pod and its logs only if the project allows its kind, and those of its owners. */
const POD_KINDS = [
  { group: 'apps', kind: 'StatefulSet' },
  { group: 'apps', kind: 'ReplicaSet' },
  { group: '', kind: 'Pod' },
];

/** A project reads each destination as a glob, in which the brackets of an IPv6 address would be a set of characters. */
function asGlob({ server, name, namespace }: Destination): Destination {
  const escaped = (text: string | undefined): string | undefined => text?.replace(/[\\*?[\]{}!]/g, '\\$&');
  return { ...(name === undefined ? { server: escaped(server) } : { name: escaped(name) }), namespace };
}

function distinctSorted<T extends object>(items: readonly T[]): T[] {
  const byText = new Map(items.map((item) => [JSON.stringify(Object.entries(item).sort()), item]));
  return [...byText].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item);
}

function kindsOf(objects: readonly ObjectType[]): { group: string; kind: string }[] {
  const oneOfEach = new Map(objects.map((object) => [`${object.apiVersion} ${object.kind}`, object]));
  return [...oneOfEach.values()].map((object) => ({ group: groupOf(object), kind: object.kind }));
}

/**
 * An AppProject that allows the one repository, and the kinds and namespaces that are rendered.
 * It allows `hostKinds` even with no such object, so that the last one can be pruned.
 */
export function project(
  settings: ArgoCdSettings,
  objects: readonly KubeObject[],
  destinations: readonly Destination[],
  hostKinds: readonly ObjectType[],
): KubeObject {
  const { kinds = [], clusterKinds = [] } = settings.retiring ?? {};
  const ownKinds = ['Application', 'AppProject'].map((kind) => ({ group: ARGOCD_GROUP, kind }));
  const namespaced = objects.filter(({ metadata }) => metadata.namespace !== undefined);
  const clusterScoped = objects.filter(({ metadata }) => metadata.namespace === undefined);
  const object = {
    apiVersion: ARGOCD_API_VERSION,
    kind: 'AppProject',
    metadata: { name: settings.project, namespace: settings.namespace },
    spec: {
      description: `OpenClaw environment ${settings.environment}`,
      sourceRepos: [settings.repoURL],
      destinations: distinctSorted(destinations.map(asGlob)),
      clusterResourceWhitelist: unlessEmpty(distinctSorted([...kindsOf(clusterScoped), ...clusterKinds])),
      namespaceResourceWhitelist: settings.hasTeams
        ? [{ group: '*', kind: '*' }]
        : distinctSorted([...kindsOf([...namespaced, ...hostKinds]), ...kinds, ...ownKinds, ...POD_KINDS]),
    },
  };
  // In the wave of the Applications, so that nothing waits for one that needs the new project to become healthy.
  return withSyncSettings(object, { keep: true });
}

/**
 * An AppProject that allows nothing, and is renamed whenever the real one changes.
 *
 * An Application that leaves Git can delete its policies only while the project still allows them. Argo CD has no way to
 * say "prune first", but it prunes in the reverse order of waves: pruning the last marker moves that Application to the
 * marker's wave, ahead of the project.
 */
export function pruneMarker({ metadata: { name, namespace }, spec }: KubeObject): KubeObject {
  const digest = createHash('sha256').update(JSON.stringify(spec)).digest('hex').slice(0, 8);
  const object = {
    apiVersion: ARGOCD_API_VERSION,
    kind: 'AppProject',
    metadata: { name: `${name}.prune-order.${digest}`, namespace },
    spec: { description: `Allows nothing. It has Argo CD delete a removed Application before ${name} changes.` },
  };
  return withSyncSettings(object, { wave: WAVES.pruneMarker });
}
