import type { ClusterConfig } from '../../../imports/config';
import type { Origin } from '../../data/findings/place';
import type { NetworkPolicy } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { writeNetworkPolicy } from '../../network/kinds/network-policy';
import { tcp, udp } from '../../network/policy';
import { BACKUP_JOB_SELECTOR } from '../../operator/policy';

/** The policies that close a namespace. Their names have a dot, so the operator never takes one for an instance's. */
export function defaultDenyPolicies(
  namespace: string,
  cluster: ClusterConfig,
  origin: Origin,
): LocatedObject<NetworkPolicy>[] {
  const source = `namespaces.${namespace}.defaultDeny`;
  const dnsPorts = [...new Set([53, cluster.dns?.port ?? 53])].flatMap((port) => [udp(port), tcp(port)]);
  // Where the storage is stands in a Secret, so only its usual port is known.
  const egress = [dnsPorts, [tcp(443)]].map((ports) => ({ peers: 'anywhere' as const, ports, source, origin }));
  return [
    writeNetworkPolicy({
      metadata: { name: 'default-deny.all', namespace },
      podSelector: {},
      ingress: [],
      egress: [],
      source,
      origin,
    }),
    writeNetworkPolicy({
      metadata: { name: 'default-deny.backup-jobs', namespace },
      podSelector: BACKUP_JOB_SELECTOR,
      egress,
      source,
      origin,
    }),
  ];
}
