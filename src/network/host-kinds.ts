import type { HostSet } from './sets/host-set';

/** Cilium's lone `*`. */
export const isEveryHost = (hosts: HostSet): boolean => String(hosts) === '**';

/** Whether it is under a domain that no public DNS has, so that its addresses are private ones. */
export const isPrivateHost = (hosts: HostSet): boolean =>
  /\.(internal|local|localdomain|home\.arpa)$/.test(String(hosts));

/** Whether the cluster's own DNS answers for a name. `domain` is `cluster.domain`. */
export function isClusterName(name: string, domain = 'cluster.local'): boolean {
  return ['svc', 'cluster.local', domain].some((suffix) => name.endsWith(`.${suffix}`));
}
