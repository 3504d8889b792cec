import { ApiObject, Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { objectFile } from '../config/layout';
import type { RenderedObject } from '../config/model';
import { originIn } from '../findings/place';
import type { KubeObject } from '../manifest/object';
import { withoutEmptyLists } from '../schema/data';
import { Manifest } from './manifest';

/** Why the objects at and below a construct exist, and which file they go to. */
export type Placement = Omit<RenderedObject, 'object'>;

const placements = new WeakMap<IConstruct, Placement>();

export function placed<T extends IConstruct>(construct: T, placement: Placement): T {
  placements.set(construct, placement);
  return construct;
}

function collect(construct: IConstruct, inherited: Placement | undefined, into: RenderedObject[]): void {
  const placement = placements.get(construct) ?? inherited;
  if (ApiObject.isApiObject(construct)) {
    const json = construct.toJson() as KubeObject;
    // cdk8s-plus writes empty lists, which the API server drops.
    const object = construct instanceof Manifest || !placement ? json : withoutEmptyLists(json);
    into.push({
      ...(placement ?? { role: 'included', file: objectFile(object), origin: originIn(undefined) }),
      object,
    });
  }
  for (const child of construct.node.children) if (!Chart.isChart(child)) collect(child, placement, into);
}

/** Every object below a construct, in one walk. `App.synth()` takes several, and most of a plain cdk8s app's time. */
export function collectObjects(scope: IConstruct): RenderedObject[] {
  const objects: RenderedObject[] = [];
  collect(scope, undefined, objects);
  return objects;
}
