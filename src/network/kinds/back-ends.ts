import { quote } from '../../data/findings/wording';
import { compilePorts } from '../allowance';
import type { PolicyRule } from '../policy';
import { isClusterName } from '../sets/host-set';
import type { BackEnd } from './back-end';
import { CILIUM_BACK_END } from './cilium';
import { EKS_BACK_END } from './eks';
import { GKE_BACK_END } from './gke';
import { PROXY_BACK_END } from './squid';

/** By the value of `cluster.hostEgress`. */
const BACK_ENDS: Readonly<Record<string, BackEnd>> = {
  cilium: CILIUM_BACK_END,
  gke: GKE_BACK_END,
  eks: EKS_BACK_END,
  proxy: PROXY_BACK_END,
};

export const BACK_END_NAMES = Object.keys(BACK_ENDS);

interface HostSettings {
  readonly hostEgress?: string;
  readonly domain?: string;
}

export function backEndOf({ hostEgress, domain }: HostSettings): BackEnd | undefined {
  const backEnd = BACK_ENDS[hostEgress ?? ''];
  if (!backEnd || domain === undefined) return backEnd;
  // The schema refuses the names of a cluster only under the usual domain.
  const checkHost = (host: string): string | undefined =>
    isClusterName(host, domain)
      ? `is ${quote(host)}, which is a name inside the cluster. Select those pods with namespace and podLabels.`
      : backEnd.checkHost?.(host);
  return { ...backEnd, checkHost };
}

/** Why some ports cannot be opened to a host. */
export function checkHostPorts(cluster: HostSettings, ports: PolicyRule['ports']): string | undefined {
  if (compilePorts(ports).namedPorts.length > 0)
    return "has the name of a container's port, and a host has none. Write the number.";
  // One at a time, so that two neighbours are not taken for a range.
  const each = ports === 'all' ? [ports] : ports.map((port) => [port]);
  return each.map((one) => backEndOf(cluster)?.checkPorts?.(compilePorts(one).ports)).find(Boolean);
}
