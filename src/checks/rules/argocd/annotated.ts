import { within, type Origin } from '../../../data/findings/place';
import { isNamespace, qualifiedName, type Labels } from '../../../kube/object';
import type { CheckContext } from '../../context';

/** The annotations that a user wrote on one object. */
export interface Annotated {
  readonly subject: string;
  readonly annotations: Labels;
  readonly origin: Origin;
  /** For an object whose deletion takes an agent's data with it. */
  readonly holdsData: boolean;
  /** Its `prune` key. An included object has none. */
  readonly prune?: boolean;
}

export function* annotatedObjects({ environment }: CheckContext): Generator<Annotated> {
  for (const { id, annotations, origin, prune = false } of environment.instances) {
    if (annotations) yield { subject: id, annotations, origin: within(origin, 'annotations'), holdsData: true, prune };
  }
  for (const [subject, { annotations, prune = false }] of Object.entries(environment.namespaces ?? {})) {
    const origin = within(environment.origin, 'namespaces', subject, 'annotations');
    if (annotations) yield { subject, annotations, origin, holdsData: true, prune };
  }
  for (const { object, origin } of environment.included) {
    const [{ annotations }, subject] = [object.metadata, qualifiedName(object.metadata)];
    if (annotations)
      yield { subject, annotations, origin: within(origin, 'metadata', 'annotations'), holdsData: isNamespace(object) };
  }
}
