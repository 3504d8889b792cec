import type { ClusterConfig } from '../../../../imports/config';
import { quote } from '../../../data/findings/wording';
import type { KubeObject } from '../../../kube/object';
import { domainOf } from '../../../kube/schema/network-constraints';
import type { LocatedObject } from '../../../kube/validate';
import { compilePorts } from '../../../network/allowance';
import { spansOf } from '../../../network/kinds/back-end';
import { CILIUM_POLICY, writeCiliumPolicy } from '../../../network/kinds/cilium';
import { EKS_POLICY, writeEksPolicy } from '../../../network/kinds/eks';
import { GKE_POLICY, writeGkePolicy } from '../../../network/kinds/gke';
import type { Policy, PolicyRule } from '../../../network/policy';
import { isClusterName } from '../../../network/sets/host-set';
import { PortSet } from '../../../network/sets/port-set';

/** What enforces host names. A fault is in words that follow a path, and says what the back end could only say more widely. */
export interface BackEnd {
  /** The platform's own kind of policy. The proxy has none. */
  readonly kind?: Pick<KubeObject, 'apiVersion' | 'kind'> & {
    readonly write: (policy: Policy) => LocatedObject | undefined;
  };
  readonly hostFault?: (host: string) => string | undefined;
  readonly portFault?: (ports: PortSet) => string | undefined;
}

const BACK_ENDS: Readonly<Record<NonNullable<ClusterConfig['hostEgress']>, BackEnd>> = {
  cilium: { kind: { ...CILIUM_POLICY, write: writeCiliumPolicy } },
  gke: {
    kind: { ...GKE_POLICY, write: writeGkePolicy },
    hostFault: (host) =>
      host.startsWith('**.')
        ? `is ${quote(host)}, and GKE has no wildcard for any depth. List each depth that is needed: *.${domainOf(host)}, *.*.${domainOf(host)}.`
        : undefined,
    portFault: (ports) =>
      !ports.equals(PortSet.ALL) && spansOf(ports).some(({ protocol, endPort }) => endPort ?? protocol === 'SCTP')
        ? 'has a range or SCTP, which GKE cannot open to a host. List single ports of TCP or UDP.'
        : undefined,
  },
  eks: {
    kind: { ...EKS_POLICY, write: writeEksPolicy },
    hostFault: (host) =>
      host.startsWith('*.')
        ? `is ${quote(host)}, and EKS would read that as any number of labels. List the names, or write **.${domainOf(host)} if any depth is fine.`
        : undefined,
  },
  proxy: {
    portFault: (ports) =>
      ports.subtract(PortSet.every('TCP')).isEmpty
        ? undefined
        : 'has more than TCP, which is all that the proxy carries. List ports of TCP.',
  },
};

export function backEndOf({ hostEgress, domain }: ClusterConfig): BackEnd | undefined {
  const backEnd = hostEgress && BACK_ENDS[hostEgress];
  if (!backEnd || domain === undefined) return backEnd;
  // The schema refuses the names of a cluster only under the usual domain.
  const hostFault = (host: string): string | undefined =>
    isClusterName(host, domain)
      ? `is ${quote(host)}, which is a name inside the cluster. Select those pods with namespace and podLabels.`
      : backEnd.hostFault?.(host);
  return { ...backEnd, hostFault };
}

/** Why some ports cannot be opened to a host. */
export function portFault(cluster: ClusterConfig, ports: PolicyRule['ports']): string | undefined {
  if (compilePorts(ports).namedPorts.length > 0)
    return "has the name of a container's port, and a host has none. Write the number.";
  // One at a time, so that two neighbours are not taken for a range.
  const each = ports === 'all' ? [ports] : ports.map((port) => [port]);
  return each.map((one) => backEndOf(cluster)?.portFault?.(compilePorts(one).ports)).find(Boolean);
}
