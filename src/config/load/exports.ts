import { about, inputFinding, type Report } from '../../data/findings/finding';
import { formatPath } from '../../data/findings/place';
import { series } from '../../data/findings/wording';
import { isList, textAt, valueAt, without } from '../../data/values';
import { INSTANCE_LABEL, qualifiedName, SERVER_METADATA, type KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { INSTANCE_FINALIZER, INSTANCE_KIND } from '../../operator/kinds';
import { MANAGED_BY_OPERATOR } from '../../operator/pods';

/** What the API server, kubectl and controllers add to an object. */
const SERVER_FIELDS: readonly (readonly string[])[] = [
  ['status'],
  ...SERVER_METADATA.map((key) => ['metadata', key]),
  ...[
    'kubectl.kubernetes.io/last-applied-configuration',
    'argocd.argoproj.io/tracking-id',
    'deployment.kubernetes.io/revision',
  ].map((key) => ['metadata', 'annotations', key]),
  ['spec', 'template', 'metadata', 'creationTimestamp'],
];

const SERVER_FINALIZERS: readonly unknown[] = [
  INSTANCE_FINALIZER,
  'kubernetes.io/pvc-protection',
  'kubernetes.io/pv-protection',
  'customresourcecleanup.apiextensions.k8s.io',
];

export function withoutServerFields(exported: KubeObject): { object: KubeObject; dropped: string[] } {
  const paths = SERVER_FIELDS.filter((path) => valueAt(exported, path) !== undefined);
  let object = paths.reduce(without, exported);
  const dropped = paths.map((path) => formatPath(path));
  const { finalizers, ...metadata } = object.metadata;
  const kept = isList(finalizers) ? finalizers.filter((name) => !SERVER_FINALIZERS.includes(name)) : undefined;
  if (isList(finalizers) && kept && kept.length < finalizers.length) {
    object = { ...object, metadata: kept.length > 0 ? { ...metadata, finalizers: kept } : metadata };
    dropped.push('metadata.finalizers');
  }
  return { object, dropped };
}

const identity = (kind: string | undefined, name: string | undefined, namespace: string | undefined): string =>
  [kind, namespace, name].join('/');

/** The name of the instance that owns an object, directly or through the other objects. */
function owningInstance(
  object: KubeObject,
  all: ReadonlyMap<string, KubeObject>,
  seen = new Set<KubeObject>(),
): string | undefined {
  const { ownerReferences, namespace, labels } = object.metadata;
  if (!isList(ownerReferences) || ownerReferences.length === 0 || seen.has(object)) return undefined;
  seen.add(object);
  for (const reference of ownerReferences) {
    const [kind, name] = [textAt(reference, ['kind']), textAt(reference, ['name'])];
    const owner = all.get(identity(kind, name, namespace));
    const instance = kind === INSTANCE_KIND ? name : owner && owningInstance(owner, all, seen);
    if (instance !== undefined) return instance;
  }
  // A pod whose StatefulSet was not exported with it.
  const isOperators = Object.entries(MANAGED_BY_OPERATOR).every(([key, value]) => labels?.[key] === value);
  return isOperators ? labels?.[INSTANCE_LABEL] : undefined;
}

/** Takes out of `kubectl get -o yaml` output what does not belong in Git, with a notice for each object. */
export function cleanExports(objects: readonly LocatedObject[], report: Report): LocatedObject[] {
  const all = new Map(
    objects.map(({ object }) => [identity(object.kind, object.metadata.name, object.metadata.namespace), object]),
  );
  return objects.flatMap(({ object: exported, origin }) => {
    const notice = (message: string): void =>
      about(qualifiedName(exported.metadata), report)(inputFinding('dropped-from-export', message, origin('metadata')));
    const owner = exported.kind === INSTANCE_KIND ? undefined : owningInstance(exported, all);
    if (owner !== undefined) {
      notice(`This ${exported.kind} is left out: the instance ${owner} owns it, so the operator makes it.`);
      return [];
    }
    const { object, dropped } = withoutServerFields(exported);
    if (dropped.length > 0)
      notice(`Left out of this ${object.kind}, as set by the cluster: ${series(dropped, 'and')}.`);
    return [{ object, origin }];
  });
}
