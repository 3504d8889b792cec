import type { RenderedObject, ResolvedEnvironment } from '../config/model';
import { usedNamespaces } from '../config/namespaces';
import { withoutEmptyLists } from '../data/values';
import { WAVES, withSyncSettings } from '../kube/argocd';
import { isCrd, isNamespace, isNetworkPolicy, type KubeObject } from '../kube/object';
import { isOpenClawKind } from '../operator/kinds';

/** Pruning any of these deletes data, so they are kept as our own are. Their own sync options win. */
function forArgoCd(object: KubeObject): KubeObject {
  if (isCrd(object) || isNamespace(object)) return withSyncSettings(object, { wave: WAVES.setup, keep: true });
  if (object.kind === 'PersistentVolumeClaim') return withSyncSettings(object, { keep: true });
  return isOpenClawKind(object.kind) ? withSyncSettings(object, { crdElsewhere: true }) : object;
}

/** Leaves the user's own objects unchanged, but for what the API server would drop and what Argo CD must not prune. */
export function withIncludedProtected(
  environment: ResolvedEnvironment,
  objects: readonly RenderedObject[],
): RenderedObject[] {
  const inUse = usedNamespaces(environment);
  return objects.map((rendered) => {
    if (rendered.role !== 'included') return rendered;
    const object = isNetworkPolicy(rendered.object) ? withoutEmptyLists(rendered.object) : rendered.object;
    // Our own Namespaces are protected with or without `argocd`, and so is one that takes the place of ours.
    const standsIn = isNamespace(object) && inUse.has(object.metadata.name);
    return { ...rendered, object: environment.argocd || standsIn ? forArgoCd(object) : object };
  });
}
