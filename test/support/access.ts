import { parseCidr } from '../../src/kube/cidr';
import type { Network } from '../../src/network/network';

type Endpoint =
  string | { namespace: string; labels?: Record<string, string>; namespaceLabels?: Record<string, string> };

function endOf(network: Network, end: Endpoint) {
  if (typeof end !== 'string') return { labels: {}, ...end };
  const found = parseCidr(end) ?? network.find(end)[0];
  if (!found) throw new Error(`${end} is neither a CIDR nor a workload.`);
  return found;
}

/** An end is `namespace/name`, a CIDR, or a pod that is in no manifest. */
export function allows(
  { network }: { network: Network },
  from: Endpoint,
  to: Endpoint,
  port: number,
  protocol: 'TCP' | 'UDP' | 'SCTP' = 'TCP',
) {
  return network.portsBetween(endOf(network, from), endOf(network, to)).has({ protocol, port });
}
