import { hostSetsIn, policyPorts } from './allowance';
import { PeerFinder } from './connections';
import { namespaceOf, type Workload } from './model';
import { Network } from './network';
import { namespacePeer, type Policy, type PolicyRule } from './policy';
import { portsBetween } from './ports-between';

/** A forward proxy, and the hosts that it passes on to whoever reaches it. */
export interface ProxyRoute {
  /** Its workload, as `namespace/name`. */
  readonly proxy: string;
  readonly port: number;
  /** Its egress rules name the hosts. One for `anywhere` stands for a list that could not be read. */
  readonly allowlist: Policy;
}

/** The part of an allowlist that the proxy itself may reach. */
function passedOn(network: Network, proxy: Workload, allowlist: Policy): PolicyRule[] {
  return network.rulesOf([allowlist], 'egress').flatMap(({ rule, name, peers, ports }): PolicyRule[] => {
    if (rule.peers === 'anywhere') return [{ ...rule, name, peers: [], unknownPeers: rule.peers }];
    return hostSetsIn(peers).map((hosts) => {
      const open = ports.intersect(portsBetween(network, proxy, hosts));
      return { ...rule, name, peers: [{ host: String(hosts) }], ports: policyPorts(open) };
    });
  });
}

/** For each workload that can connect to the proxy, a `bypass` policy that lets it reach the proxy's hosts. */
function clientPolicies(network: Network, finder: PeerFinder, { proxy: name, port, allowlist }: ProxyRoute): Policy[] {
  const [proxy] = network.find(name);
  if (!proxy) return [];
  const egress = passedOn(network, proxy, allowlist);
  return [...new Set(finder.candidates(proxy, 'ingress').flat())]
    .filter((client) => client !== proxy && portsBetween(network, client, proxy).has({ protocol: 'TCP', port }))
    .map(({ namespace, labels }) => ({
      ...allowlist,
      ...(namespace !== namespaceOf(allowlist) && namespacePeer(namespace)),
      podSelector: { matchLabels: labels },
      tier: 'bypass',
      egress,
    }));
}

/** The same network, in which the clients of each proxy also reach the hosts that it passes on. */
export function throughProxies(network: Network, routes: readonly ProxyRoute[]): Network {
  if (routes.length === 0) return network;
  const finder = new PeerFinder(network);
  const proxied = routes.flatMap((route) => clientPolicies(network, finder, route));
  return new Network({ ...network.parts, policies: [...network.parts.policies, ...proxied] });
}
