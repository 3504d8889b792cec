import type { ClusterConfig } from '../../../../imports/config';
import type { ResolvedInstance } from '../../../config/model';
import { within, type Origin, type Place } from '../../../data/findings/place';
import { isData, isList } from '../../../data/values';
import { ADDRESS_BITS, parseAddress } from '../../../kube/cidr';
import { isPortNumber } from '../../../kube/names';
import { qualifiedName } from '../../../kube/object';
import { addressesIn, type PeerSet } from '../../../network/allowance';
import type { Service } from '../../../network/model';
import type { Network } from '../../../network/network';
import { AddressSet } from '../../../network/sets/address-set';
import { HostSet, isClusterName } from '../../../network/sets/host-set';
import { customContainers } from '../../../operator/pod/containers';
import type { CheckContext } from '../../rule';
import { variablesIn, variablesOf } from '../agent/agent-config';
import { peerSetsOf, podsIn } from './openings';

// The hosts that an instance's settings name, and the peers that those hosts could be.

/** A host that a setting names. It holds nothing else of the URL, which may carry a secret. */
export interface HostPort {
  readonly host: string;
  readonly port: number;
}

const DEFAULT_PORTS: readonly (readonly [scheme: RegExp, port: number])[] = [
  [/^(http|ws)$/i, 80],
  [/^(https|wss)$/i, 443],
  [/^postgres(ql)?$/i, 5432],
  [/^mysql$/i, 3306],
  [/^rediss?$/i, 6379],
  [/^mongodb$/i, 27017],
  [/^amqp$/i, 5672],
  [/^amqps$/i, 5671],
  [/^nats$/i, 4222],
];

/** It must match the whole text, so that a link inside a prompt does not count. A host with a variable in it does not match. */
const HOST_PORT = /^(?:([a-z][\w+.:-]*):\/\/(?:[^\s/]*@)?)?([a-z\d][a-z\d.-]*|\[[a-f\d:.]+])(?::(\d+))?([/?#]\S*)?$/i;
const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;
/** Settings that say where the agent is found or what it accepts, and not what it calls. */
const NOT_CALLED =
  /origin|no_?proxy|listen|bind|public_?(base_?)?url|external_?url|redirect|callback|referr?er|schema$/i;
/** Without a scheme, `name:8` is as likely a model or an image. */
const NAMES_A_HOST = /host|endpoint|addr|url|server|broker|proxy|collector/i;

/** The endpoint in the value of a setting or variable called `key`. */
function hostPortIn(key: string, text: string): HostPort | undefined {
  const [, scheme, written, number, rest] = HOST_PORT.exec(text.trim()) ?? [];
  if (written === undefined || NOT_CALLED.test(key) || scheme?.toLowerCase() === 'udp') return undefined;
  const host = written.toLowerCase().replace(/^\[|]$|\.$/g, '');
  if (scheme === undefined && !NAMES_A_HOST.test(key) && !/\.svc(\.|$)/.test(host)) return undefined;
  // In `user:123/x@host`, what looks like a host and port is part of a password.
  if (number !== undefined && rest?.includes('@')) return undefined;
  const port = number === undefined ? DEFAULT_PORTS.find(([name]) => name.test(scheme ?? ''))?.[1] : Number(number);
  return port === undefined || !isPortNumber(port) || LOOPBACK.test(host) ? undefined : { host, port };
}

type PlacedHostPort = HostPort & { readonly place: Place };

/** The endpoints anywhere in free-form data, less those in a block that is switched off. */
function hostPortsBelow(value: unknown, origin: Origin, key = ''): PlacedHostPort[] {
  if (isList(value)) return value.flatMap((item, index) => hostPortsBelow(item, within(origin, index), key));
  if (isData(value) && value.enabled !== false)
    return Object.entries(value).flatMap(([name, item]) => hostPortsBelow(item, within(origin, name), name));
  const found = typeof value === 'string' && hostPortIn(key, value);
  return found ? [{ ...found, place: origin() }] : [];
}

/** The endpoints in the agent's config, and in the variables of all the pod's containers, which share its policies. */
export function hostPortsOf(instance: ResolvedInstance, context: CheckContext): PlacedHostPort[] {
  const { spec, origin } = instance;
  const others = customContainers(spec).flatMap(([path, { env }]) => variablesIn(env, within(origin, ...path)));
  return [
    ...hostPortsBelow(spec.config?.raw, within(origin, 'spec', 'config', 'raw')),
    ...[...variablesOf(instance, context), ...others].flatMap(({ value: { name, value }, origin: variable }) =>
      hostPortsBelow(value, within(variable, 'value'), name),
    ),
  ];
}

/** What a host name could stand for. */
export interface Destination {
  readonly peerSets: readonly PeerSet[];
  /** The peer that would allow it, as a supplemental policy writes it. */
  readonly peer: string;
  readonly isInCluster: boolean;
  /** Set where the render has that Service. */
  readonly service?: Service | undefined;
}

function inCluster(network: Network, namespace: string, name: string): Destination {
  const service = network.findService(qualifiedName({ namespace, name }));
  const peerSets = [podsIn(namespace, service?.selector)];
  return { peerSets, peer: `{namespace: ${namespace}}`, isInCluster: true, service };
}

/** A name may resolve to any address. The API server's is left out, since a rule that opens it is not meant for that name. */
function outside(host: string, { apiServer, hostEgress }: ClusterConfig): Destination {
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
): Destination {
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
