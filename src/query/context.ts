import type { ResolvedEnvironment } from '../config/model';
import type { LocatedObject } from '../kube/validate';
import type { Network } from '../network/network';
import { networkOf } from './instances';

/** What a question is asked of. */
export interface QueryContext {
  readonly network: Network;
  /** Gives the names in `cluster` their meaning. */
  readonly environment?: ResolvedEnvironment | undefined;
}

/** The network of some objects, under what their environment says about the operator and the cluster. */
export function networkIn(environment: ResolvedEnvironment | undefined, objects: readonly LocatedObject[]): Network {
  const origins = new Map(objects.map(({ object, origin }) => [object, origin]));
  const [operatorVersion, podCidrs] = [environment?.operator.version, environment?.cluster.podCIDRs];
  return networkOf([...origins.keys()], { operatorVersion, podCidrs, origins });
}
