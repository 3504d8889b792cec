import { formatPath, type Path } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { isData, valueAt } from '../../../data/values';
import { qualifiedName } from '../../../kube/object';
import { CLUSTER_DEFAULTS_KIND } from '../../../operator/kinds';
import type { CheckContext } from '../../context';
import { objectRule } from '../../rule';

const previousDefaults = oncePer(
  ({ output }: CheckContext): unknown => output?.previous?.replacedObjects(CLUSTER_DEFAULTS_KIND)[0]?.object.spec,
);

function emptiedPaths(before: unknown, now: unknown, path: Path): Path[] {
  if (!isData(before) || !isData(now)) return [];
  const keys = Object.keys(now);
  if (keys.length === 0) return Object.keys(before).length > 0 ? [path] : [];
  return keys.flatMap((key) => emptiedPaths(valueAt(before, [key]), now[key], [...path, key]));
}

export const emptiedMap = objectRule({
  id: 'emptied-map',
  severity: 'warning',
  description:
    'A map of an instance or of the ClusterDefaults had entries in the output folder and is now `{}`. A server-side apply turns it into null, which the API server refuses, unless another writer holds a field in it.',
  select: ({ objects, output }) =>
    output?.previous ? objects.filter(({ role }) => role === 'instance' || role === 'clusterDefaults') : [],
  check({ object, role }, flag, context) {
    const before =
      role === 'instance'
        ? context.output?.previousSpecs.get(qualifiedName(object.metadata))
        : previousDefaults(context);
    for (const path of emptiedPaths(before, object.spec, ['spec'])) {
      flag(
        path,
        `${formatPath(path)} had entries in the last render and is now empty. A server-side apply such as Argo CD's can turn that into null, and fail. Remove the key instead.`,
      );
    }
  },
});
