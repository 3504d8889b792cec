import { parseCidr } from '../../src/net/cidr';
import { portsBetween } from '../../src/reach/ports-between';
import type { World } from '../../src/reach/world';

type End = string | { namespace: string; labels?: Record<string, string>; namespaceLabels?: Record<string, string> };

function endOf(network: World, end: End) {
  if (typeof end !== 'string') return { labels: {}, ...end };
  const found = parseCidr(end) ?? network.find(end)[0];
  if (!found) throw new Error(`${end} is neither a CIDR nor a workload.`);
  return found;
}

/** An end is `namespace/name`, a CIDR, or a pod that is in no manifest. */
export function allows(
  { network }: { network: World },
  from: End,
  to: End,
  port: number,
  protocol: 'TCP' | 'UDP' | 'SCTP' = 'TCP',
) {
  return portsBetween(network, endOf(network, from), endOf(network, to)).has({ protocol, port });
}
