import type { NetworkPolicyPort } from '../../imports/k8s';
import { oncePer } from '../data/memoize';
import { isPod, type Endpoint, type NamedPort } from './model';
import { isHostPeer, namespacePeer, type Policy, type PolicyRule } from './policy';
import { AddressSet } from './sets/address-set';
import { HostSet } from './sets/host-set';
import { LabelSet } from './sets/label-set';
import { PodSet } from './sets/pod-set';
import { PortSet, protocolOf, PROTOCOLS } from './sets/port-set';

export type PeerSet = PodSet | AddressSet | HostSet;

/** A rule as sets: it matches any of its peers on any of its ports. */
export interface Allowance {
  readonly peers: readonly PeerSet[];
  readonly ports: PortSet;
  readonly namedPorts: readonly NamedPort[];
  /**
   * The ports that earlier rules have decided. They are kept apart where a port name is involved, since only the
   * destination can turn that into a number.
   */
  readonly except?: readonly Omit<Allowance, 'peers'>[];
}

/** One rule of one policy, ready to be evaluated. */
export interface CompiledRule extends Allowance {
  readonly policy: Policy;
  readonly rule: PolicyRule;
  /** Such as `ingress[0]`. */
  readonly name: string;
}

/** What holds for a pod that no policy isolates. */
export const EVERYTHING: Allowance = { peers: [PodSet.ALL, AddressSet.ALL], ports: PortSet.ALL, namedPorts: [] };

/** `namespace` is the one that a pod selector means when it stands alone. */
export function compilePeers(peers: PolicyRule['peers'], namespace: string): readonly PeerSet[] {
  if (peers === 'anywhere') return EVERYTHING.peers;
  return peers.flatMap((peer): PeerSet[] => {
    if (isHostPeer(peer)) return [HostSet.of(peer.host)];
    const { ipBlock, namespaceSelector, podSelector } = peer;
    if (ipBlock) return [AddressSet.ofBlock(ipBlock)];
    const namespaces = namespaceSelector ?? namespacePeer(namespace).namespaceSelector;
    return PodSet.split(LabelSet.of(namespaces), LabelSet.of(podSelector));
  });
}

export function compilePorts(written: PolicyRule['ports']): Omit<Allowance, 'peers'> {
  if (written === 'all') return { ports: PortSet.ALL, namedPorts: [] };
  const namedPorts: NamedPort[] = [];
  let ports = PortSet.NONE;
  for (const { port, endPort, protocol: field } of written) {
    const protocol = protocolOf(field) ?? 'TCP';
    if (typeof port === 'string') namedPorts.push({ name: port, protocol });
    else ports = ports.union(port ? PortSet.of(protocol, port, endPort ?? port) : PortSet.every(protocol));
  }
  return { ports, namedPorts };
}

/** The inverse of `compilePorts`. */
export function policyPorts(ports: PortSet): (NetworkPolicyPort & { readonly port: number })[] {
  const ranges = ports.toJSON();
  return PROTOCOLS.flatMap((protocol) =>
    ranges[protocol].map(([port, endPort]) => ({ protocol, port, ...(endPort > port && { endPort }) })),
  );
}

export function compileRule({ peers, ports }: Pick<PolicyRule, 'peers' | 'ports'>, namespace: string): Allowance {
  return { peers: compilePeers(peers, namespace), ...compilePorts(ports) };
}

export const isCompiledRule = (allowance: Allowance): allowance is CompiledRule => 'rule' in allowance;

export function podSetsIn(peers: readonly PeerSet[]): PodSet[] {
  return peers.filter((peer) => peer instanceof PodSet);
}

export function hostSetsIn(peers: readonly PeerSet[]): HostSet[] {
  return peers.filter((peer) => peer instanceof HostSet);
}

export const addressesIn = oncePer((peers: readonly PeerSet[]) =>
  AddressSet.unionOf(peers.filter((peer) => peer instanceof AddressSet)),
);

/** A rule's ports as numbers. Names are looked up on the destination, and never match an address or a host. */
export function portsOn(rule: Omit<Allowance, 'peers'>, destination: Endpoint | undefined): PortSet {
  const { ports, namedPorts, except = [] } = rule;
  const declared = namedPorts.length > 0 && destination && isPod(destination) ? (destination.ports ?? []) : [];
  const all = declared
    .filter(({ name, protocol }) => namedPorts.some((named) => named.name === name && named.protocol === protocol))
    .reduce((sum, { protocol, port }) => sum.union(PortSet.of(protocol, port)), ports);
  return except.reduce((left, taken) => left.subtract(portsOn(taken, destination)), all);
}

/** Every port that a rule could match, whatever numbers the destination gives to its port names. */
export function possiblePorts({ ports, namedPorts }: Allowance): PortSet {
  return namedPorts.reduce((all, { protocol }) => all.union(PortSet.every(protocol)), ports);
}

/** `http`, or `dns/UDP`. */
export function describeNamedPort({ name, protocol }: NamedPort): string {
  return protocol === 'TCP' ? name : `${name}/${protocol}`;
}
