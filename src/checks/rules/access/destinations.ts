import type { ClusterConfig } from '../../../../imports/config';
import { ADDRESS_BITS, parseAddress } from '../../../kube/cidr';
import { qualifiedName } from '../../../kube/object';
import { addressesIn, type PeerSet } from '../../../network/allowance';
import type { Service } from '../../../network/model';
import type { Network } from '../../../network/network';
import { AddressSet } from '../../../network/sets/address-set';
import { HostSet, isClusterName } from '../../../network/sets/host-set';
import type { HostPort } from './host-ports';
import { peerSetsOf, podsIn } from './openings';

/** What a host name could stand for. */
export interface HostMeaning {
  readonly peerSets: readonly PeerSet[];
  /** The peer that would allow it, as a supplemental policy writes it. */
  readonly peer: string;
  readonly isInCluster: boolean;
  /** Where the render has it. */
  readonly service?: Service | undefined;
}

function inCluster(network: Network, namespace: string, name: string): HostMeaning {
  const service = network.findService(qualifiedName({ namespace, name }));
  return {
    peerSets: [podsIn(namespace, service?.selector)],
    peer: `{namespace: ${namespace}}`,
    isInCluster: true,
    service,
  };
}

/** A name may resolve to any address but the API server's, whose rule is there for another reason. */
function outside(host: string, { apiServer, hostEgress }: ClusterConfig): HostMeaning {
  const addresses = AddressSet.ALL.subtract(addressesIn(apiServer ? peerSetsOf(apiServer) : []));
  const peer = hostEgress ? `{host: ${host}}` : '{cidr: ITS_RANGE}';
  return { peerSets: [addresses, HostSet.of(host)], peer, isInCluster: false };
}

const USUAL_TOP_LEVEL_DOMAIN = /^([a-z]{2}|com|org|net|edu|gov|dev|app|info|cloud|local|lan|internal)$/;

/** Resolves a host as the DNS of a pod in `ownNamespace` would. */
export function destinationOf(
  network: Network,
  { host, port }: HostPort,
  ownNamespace: string,
  cluster: ClusterConfig = {},
): HostMeaning {
  const address = parseAddress(host);
  if (address) {
    const cidr = `${host}/${ADDRESS_BITS[address.family]}`;
    return { peerSets: [AddressSet.ofCidrs([cidr])], peer: `{cidr: ${cidr}}`, isInCluster: false };
  }
  const [, service, serviceNamespace] = /([^.]+)\.([^.]+)\.svc(?:\.|$)/.exec(host) ?? [];
  if (service && serviceNamespace && isClusterName(host, cluster.domain))
    return inCluster(network, serviceNamespace, service);
  const [name = '', namespace, ...more] = host.split('.');
  if (more.length > 0) return outside(host, cluster);
  const local = inCluster(network, namespace ?? ownNamespace, name);
  if (namespace === undefined || local.service || network.declares(namespace)) return local;
  if (port !== 443 && !USUAL_TOP_LEVEL_DOMAIN.test(namespace)) return local;
  // `vllm.ai` may be a Service or a domain, so a rule for either reading counts.
  const domain = outside(host, cluster);
  return { ...domain, peerSets: [...domain.peerSets, ...local.peerSets] };
}
