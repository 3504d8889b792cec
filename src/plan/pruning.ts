import { textAt } from '../data/values';
import { fluxPruning, isKeptBy } from '../kube/argocd';
import { applicationFolder } from '../kube/layout';
import { qualifiedName, type KubeObject } from '../kube/object';
import type { Cluster } from '../query/cluster';

// Which objects a sync deletes.

interface Synced {
  readonly objects: readonly { readonly object: KubeObject; readonly file?: string | undefined }[];
  readonly cluster: Cluster;
  readonly argocd: readonly KubeObject[];
}

/** Without Applications of ours the tool is not known. Flux's annotation then decides, where there is one. */
export function isProtected(object: KubeObject, { argocd }: Synced): boolean {
  const setting = argocd.length === 0 ? fluxPruning(object) : undefined;
  return setting === undefined ? isKeptBy('Prune', object) : setting === 'disabled';
}

const foldersIn = ({ objects }: Synced): Map<KubeObject, string> =>
  new Map(objects.map(({ object, file = '' }) => [object, applicationFolder(file)]));

const pathsOf = (applications: readonly KubeObject[]): string[] =>
  applications.flatMap(({ spec }) => textAt(spec, ['source', 'path']) ?? []);

/**
 * Tells whether a sync may delete an object of the previous render. Argo CD prunes what leaves an Application's folder,
 * even for another folder, and deletes the objects of an Application that leaves. Each has a protection of its own.
 */
export function deletionsBetween(previous: Synced, next: Synced): (object: KubeObject) => boolean {
  const paths = new Set(pathsOf(next.argocd));
  // Once the whole output is elsewhere, the old Applications find no folder, and do nothing.
  if (!pathsOf(previous.argocd).some((path) => paths.has(path)))
    return (object) => !next.cluster.counterpart(object) && !isProtected(object, previous);
  const [was, is] = [foldersIn(previous), foldersIn(next)];
  const names = new Set(next.argocd.map(({ metadata }) => qualifiedName(metadata)));
  const leaving = previous.argocd.filter(({ metadata }) => metadata.finalizers && !names.has(qualifiedName(metadata)));
  // An Application's path ends with its folder, which for workloads has three parts.
  const dropped = new Set(pathsOf(leaving).map((path) => path.split('/').slice(-3).join('/')));
  return (object) => {
    const [folder = '', successor] = [was.get(object), next.cluster.counterpart(object)];
    const isPruned = (!successor || is.get(successor) !== folder) && !isKeptBy('Prune', object);
    return isPruned || (dropped.has(folder) && !isKeptBy('Delete', object));
  };
}
