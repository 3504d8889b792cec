import type { RenderedObject } from '../config/model';
import { oncePer } from '../data/memoize';
import { objectKey } from '../kube/object';
import type { CheckContext } from './context';

const indexOf = oncePer(
  ({ objects }: CheckContext) =>
    new Map(
      objects
        .filter(({ role }) => role === 'included')
        .map((each) => [objectKey(each.object.kind, each.object.metadata.namespace, each.object.metadata.name), each]),
    ),
);

/** One of the user's own objects in the render. */
export function includedObject(
  context: CheckContext,
  kind: string,
  namespace: string | undefined,
  name: string,
): RenderedObject | undefined {
  return indexOf(context).get(objectKey(kind, namespace, name));
}
