import type { InstanceSpec } from '../../imports/openclaw';
import { oncePer } from '../data/memoize';
import { qualifiedName } from '../kube/object';
import type { CheckContext } from './context';

/** An instance of the previous render that this one lacks. */
export interface Departure {
  /** `namespace/name`. */
  readonly id: string;
  readonly namespace: string;
  readonly name: string;
  readonly spec: InstanceSpec;
  /** Whether Argo CD will delete it. */
  readonly isPruned: boolean;
}

export const departures = oncePer(({ environment, objects, output }: CheckContext): Departure[] => {
  if (!output?.previousSpecs.size) return [];
  const present = new Set(
    objects.flatMap(({ role, object }) => (role === 'instance' ? qualifiedName(object.metadata) : [])),
  );
  return [...output.previousSpecs]
    .filter(([id]) => !present.has(id))
    .map(([id, spec]) => {
      const [namespace = '', name = ''] = id.split('/');
      const isPruned = environment.argocd !== undefined && output.previouslyPrunable?.has(id) === true;
      return { id, namespace, name, spec, isPruned };
    });
});
