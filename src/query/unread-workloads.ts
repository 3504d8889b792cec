import { qualifiedName, type KubeObject } from '../kube/object';
import { unreadTemplateOf } from '../network/read-workloads';

/** The objects that hold a pod's template and are of no kind that is read as a workload, so that no answer has their pods. */
export function unreadWorkloads(objects: readonly KubeObject[]): string[] {
  return objects.filter(unreadTemplateOf).map(({ kind, metadata }) => `${kind} ${qualifiedName(metadata)}`);
}
