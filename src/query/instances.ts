import type { ResolvedEnvironment, ResolvedInstance } from '../config/model';
import { oncePer } from '../data/memoize';
import { qualifiedName } from '../kube/object';
import type { ClusterInstance } from '../operator/instance';

export function isInstanceWorkload(workload: object): workload is ClusterInstance {
  return 'operatorVersion' in workload;
}

const byId = oncePer(({ instances }: ResolvedEnvironment) => new Map(instances.map((each) => [each.id, each])));

/** The environment's instance of that name. */
export function declaredInstance(
  environment: ResolvedEnvironment,
  namespace: string | undefined,
  name: string,
): ResolvedInstance | undefined {
  return byId(environment).get(qualifiedName({ namespace, name }));
}
