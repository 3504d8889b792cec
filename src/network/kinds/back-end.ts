import type { NetworkPolicyPort } from '../../../imports/k8s';
import type { Origin } from '../../data/findings/place';
import type { KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { compilePorts, policyPorts } from '../allowance';
import { isHostPeer, listed, type Policy, type PolicyRule } from '../policy';
import type { PortSet } from '../sets/port-set';
import { annotatedWith, sourceLines } from './network-policy';

// What the writers of host names share. Each takes the Policy that writeNetworkPolicy takes, and writes what that leaves out.

export interface HostRule extends Pick<PolicyRule, 'source' | 'origin'> {
  readonly hosts: readonly string[];
  readonly ports: PortSet;
}

/** The host names of a policy's egress. A rule that matches nothing is left out, since most kinds read an empty list as "all". */
export function hostRulesOf({ egress = [] }: Pick<Policy, 'egress'>): HostRule[] {
  return egress.flatMap(({ peers, ports: written, source, origin }) => {
    const hosts = [...new Set(listed(peers)?.flatMap((peer) => (isHostPeer(peer) ? peer.host : [])))];
    const { ports } = compilePorts(written);
    return hosts.length > 0 && !ports.isEmpty ? [{ hosts, ports, source, origin }] : [];
  });
}

/** Ports and ranges, where a whole protocol has no number. */
export function spansOf(ports: PortSet): (NetworkPolicyPort & { readonly port?: number })[] {
  return policyPorts(ports).map((span) =>
    span.port === 1 && span.endPort === 65535 ? { protocol: span.protocol } : span,
  );
}

export const isWildcard = (host: string): boolean => host.startsWith('*');

/** Says which config field is behind each egress rule of an object. The third step of a path in it counts those rules. */
export function withSources(
  object: KubeObject,
  rules: readonly Pick<PolicyRule, 'source' | 'origin'>[],
  origin: Origin,
): LocatedObject {
  return {
    object: { ...object, metadata: annotatedWith(sourceLines('egress', rules), object.metadata) },
    origin: (...path) => rules[Number(path[2])]?.origin() ?? origin(),
  };
}
