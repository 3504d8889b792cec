import { ApiObject, type Chart } from 'cdk8s';
import type { FindObject } from '../config/agent-config';
import { originIn } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { objectKey, type KubeObject } from '../kube/object';
import type { LocatedObject } from '../kube/validate';
import type { BuildContext } from './build-context';
import { constructsIn, isA } from './tree';

/** An instance's own objects are left out, since they may be what is being built. */
function objectsIn(cluster: Chart): Map<string, ApiObject> {
  const objects = constructsIn(cluster).filter((each): each is ApiObject => ApiObject.isApiObject(each));
  return new Map(
    objects.flatMap((object): [string, ApiObject][] => {
      if (!isA(object, 'Manifest')) return [[objectKey(object.kind, object.metadata.namespace, object.name), object]];
      const { header, mayBeAbsent } = object.blueprint;
      return mayBeAbsent ? [] : [[objectKey(header.kind, header.metadata.namespace, header.metadata.name), object]];
    }),
  );
}

function asWritten(object: ApiObject, context: BuildContext): LocatedObject | undefined {
  try {
    if (!isA(object, 'Manifest')) return { object: object.toJson() as KubeObject, origin: originIn(undefined) };
    const built = object.build(context);
    return built && { ...built, object: object.edited(built.object) };
  } catch {
    // A patch that cannot be applied is reported when the object is collected.
    return undefined;
  }
}

/** Finds a cluster's objects while others are being built. The tree is walked on first use. */
export function objectFinder(cluster: Chart, context: () => BuildContext): FindObject {
  let objects: Map<string, ApiObject> | undefined;
  const written = oncePer((object: ApiObject) => asWritten(object, context()));
  return (kind, namespace, name) => {
    const object = (objects ??= objectsIn(cluster)).get(objectKey(kind, namespace, name));
    return object && written(object);
  };
}
