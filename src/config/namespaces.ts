import { valueAt } from '../data/values';
import { isNamespace } from '../kube/object';
import type { ResolvedEnvironment } from './model';

/** Namespaces that every cluster has, and that are not ours to claim unless asked. */
export function isBuiltInNamespace(name: string): boolean {
  return ['default', 'kube-system', 'kube-public', 'kube-node-lease'].includes(name);
}

/** The namespaces that our objects go into. A team's count even while empty, so that its first agent adds nothing outside them. */
export function usedNamespaces({
  operator,
  instances,
  teams = [],
  closedNamespaces = [],
}: ResolvedEnvironment): Set<string> {
  const { rbac, watchNamespaces = [] } = operator.values;
  const operators = operator.install ? [operator.namespace, ...(rbac.create ? watchNamespaces : [])] : [];
  return new Set([
    ...operators,
    ...teams.flatMap(({ namespaces }) => namespaces),
    ...closedNamespaces,
    ...instances.map(({ namespace }) => namespace),
  ]);
}

/** The namespaces to render: those in use and those listed, less those that are included or managed elsewhere. */
export function renderedNamespaces(environment: ResolvedEnvironment): string[] {
  const { namespaces = {}, createNamespaces = true, included } = environment;
  const supplied = new Set(
    included.filter(({ object }) => isNamespace(object)).map(({ object }) => object.metadata.name),
  );
  return [...new Set([...usedNamespaces(environment), ...Object.keys(namespaces)])].filter((name) => {
    const asked = valueAt(namespaces, [name, 'create']) as boolean | undefined;
    return asked ?? (createNamespaces && !isBuiltInNamespace(name) && !supplied.has(name));
  });
}
