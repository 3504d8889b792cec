import type { NetworkPolicyPort } from '../../../imports/k8s';
import type { Origin } from '../../data/findings/place';
import type { KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { compilePorts, policyPorts } from '../allowance';
import { isHostPeer, listed, type Policy, type PolicyRule } from '../policy';
import type { PortSet } from '../sets/port-set';
import { annotatedWith, sourceLines } from './network-policy';

/** What enforces host names: one value of `cluster.hostEgress`. */
export interface BackEnd {
  /** The platform's own kind of policy. The proxy has none. */
  readonly kind?: Pick<KubeObject, 'apiVersion' | 'kind'> & {
    /** Writes what `writeNetworkPolicy` leaves out of the same policy. Undefined if that is nothing. */
    readonly write: (policy: Policy) => LocatedObject | undefined;
  };
  /** Set if it learns a host's addresses only from a DNS lookup that its own policy lets through. */
  readonly needsLookups?: true;
  /** Why it cannot allow exactly this host, in words that follow a path. Undefined if it can. */
  readonly checkHost?: (host: string) => string | undefined;
  /** The same, for ports of a host. */
  readonly checkPorts?: (ports: PortSet) => string | undefined;
}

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

/** As Kubernetes writes ports. An entry for a whole protocol has no number. */
export function spansOf(ports: PortSet): (NetworkPolicyPort & { readonly port?: number })[] {
  return policyPorts(ports).map((span) =>
    span.port === 1 && span.endPort === 65535 ? { protocol: span.protocol } : span,
  );
}

export const isWildcard = (host: string): boolean => host.startsWith('*');

/** Annotates an object with the config field behind each egress rule, and leads `spec.egress[N]` back to rule N. */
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
