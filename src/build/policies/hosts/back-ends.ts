import type { ClusterConfig } from '../../../../imports/config';
import { quote } from '../../../data/findings/wording';
import { compilePorts } from '../../../network/allowance';
import type { BackEnd } from '../../../network/kinds/back-end';
import { CILIUM_BACK_END } from '../../../network/kinds/cilium';
import { EKS_BACK_END } from '../../../network/kinds/eks';
import { GKE_BACK_END } from '../../../network/kinds/gke';
import { PROXY_BACK_END } from '../../../network/kinds/squid';
import type { PolicyRule } from '../../../network/policy';
import { isClusterName } from '../../../network/sets/host-set';

const BACK_ENDS: Readonly<Record<NonNullable<ClusterConfig['hostEgress']>, BackEnd>> = {
  cilium: CILIUM_BACK_END,
  gke: GKE_BACK_END,
  eks: EKS_BACK_END,
  proxy: PROXY_BACK_END,
};

export function backEndOf({ hostEgress, domain }: ClusterConfig): BackEnd | undefined {
  const backEnd = hostEgress && BACK_ENDS[hostEgress];
  if (!backEnd || domain === undefined) return backEnd;
  // The schema refuses the names of a cluster only under the usual domain.
  const checkHost = (host: string): string | undefined =>
    isClusterName(host, domain)
      ? `is ${quote(host)}, which is a name inside the cluster. Select those pods with namespace and podLabels.`
      : backEnd.checkHost?.(host);
  return { ...backEnd, checkHost };
}

/** Why some ports cannot be opened to a host. */
export function portFault(cluster: ClusterConfig, ports: PolicyRule['ports']): string | undefined {
  if (compilePorts(ports).namedPorts.length > 0)
    return "has the name of a container's port, and a host has none. Write the number.";
  // One at a time, so that two neighbours are not taken for a range.
  const each = ports === 'all' ? [ports] : ports.map((port) => [port]);
  return each.map((one) => backEndOf(cluster)?.checkPorts?.(compilePorts(one).ports)).find(Boolean);
}
