import type { NetworkPolicyPort } from '../../../imports/k8s';
import { within, type Path } from '../../data/findings/place';
import { formatted, int32, object } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import { DIRECTIONS, podAddressesOf, type Direction } from '../model';
import { cidrPeer, listed, type Policy, type PolicyRule } from '../policy';
import { AddressSet } from '../sets/address-set';
import { PROTOCOLS, type Protocol } from '../sets/port-set';
import { EVERY_POD, NODE_ADDRESSES, type PolicyKind, type Reader, type ReaderContext, type ReadPolicy } from './kind';
import { PEERS_KEY } from './network-policy';
import { choiceOf, fieldsOf, listOf, oneFieldOf, PORT, SELECTOR, TEXT, type Accepted, type Typed } from './schema';

// AdminNetworkPolicy, its baseline and both kinds of ClusterNetworkPolicy. They differ only in their words.

/** What sets one of the kinds apart. */
interface Dialect extends Pick<PolicyKind, 'apiVersion' | 'kind'> {
  readonly actions: readonly string[];
  /** The key of a rule's ports, where that is not `ports`. */
  readonly portsKey?: keyof typeof PORTS;
  /** Undefined where `spec.tier` says it. */
  readonly tier?: 'admin' | 'baseline';
  readonly denyMayWin?: true;
}

const PODS = {
  namespaces: SELECTOR,
  pods: fieldsOf({ namespaceSelector: SELECTOR, podSelector: SELECTOR }, 'podSelector'),
};
const PEERS = {
  ingress: oneFieldOf(PODS),
  egress: oneFieldOf({ ...PODS, networks: listOf(TEXT, 1), nodes: SELECTOR, domainNames: listOf(TEXT, 1) }),
};
const RANGE = { start: PORT, end: PORT };
const PROTOCOL: Typed<string> = formatted('', 'protocol');
const DESTINATION = fieldsOf({ destinationPort: oneFieldOf({ number: PORT, range: fieldsOf(RANGE, 'start', 'end') }) });
const PORTS = {
  ports: oneFieldOf({
    portNumber: fieldsOf({ protocol: PROTOCOL, port: PORT }, 'port'),
    portRange: fieldsOf({ protocol: PROTOCOL, ...RANGE }, 'start', 'end'),
    namedPort: TEXT,
  }),
  protocols: oneFieldOf({ tcp: DESTINATION, udp: DESTINATION, sctp: DESTINATION, destinationNamedPort: TEXT }),
};

type AdminPeer = Accepted<typeof PEERS.egress>;

interface AdminRule extends Partial<Record<'from' | 'to', readonly AdminPeer[]>> {
  readonly action: string;
  readonly ports?: readonly Accepted<typeof PORTS.ports>[];
  readonly protocols?: readonly Accepted<typeof PORTS.protocols>[];
}

interface AdminSpec extends Partial<Record<Direction, readonly AdminRule[]>> {
  readonly tier?: 'Admin' | 'Baseline';
  readonly priority?: number;
  readonly subject: AdminPeer;
}

function specSchema({ actions, portsKey = 'ports', tier }: Dialect): Schema {
  const rules = (direction: Direction): Schema => {
    const peers = PEERS_KEY[direction];
    const fields = { [peers]: listOf<unknown>(PEERS[direction], 1), [portsKey]: listOf<unknown>(PORTS[portsKey], 1) };
    return listOf(object('', { name: TEXT, action: choiceOf(...actions), ...fields }, { required: ['action', peers] }));
  };
  const required = {
    subject: oneFieldOf(PODS),
    ...(tier === undefined && { tier: choiceOf('Admin', 'Baseline') }),
    ...(tier !== 'baseline' && { priority: int32('', { minimum: 0, maximum: 1000 }) }),
  };
  const fields = { ...required, ingress: rules('ingress'), egress: rules('egress') };
  return object('', fields, { required: Object.keys(required) });
}

function selectorsOf({ namespaces, pods }: AdminPeer): Pick<Policy, 'namespaceSelector' | 'podSelector'> {
  return { namespaceSelector: namespaces ?? pods?.namespaceSelector ?? {}, podSelector: pods?.podSelector };
}

/** These kinds give a port name no protocol, so it matches under each. */
const named = (port: string): NetworkPolicyPort[] => PROTOCOLS.map((protocol) => ({ protocol, port }));

function portsOf({ ports, protocols }: AdminRule): PolicyRule['ports'] {
  const older = ports?.flatMap(({ portNumber: number, portRange: range, namedPort = '' }) =>
    range ? { protocol: range.protocol, port: range.start, endPort: range.end } : (number ?? named(namedPort)),
  );
  const newer = protocols?.flatMap((entry) => {
    const protocol = PROTOCOLS.find((each) => each.toLowerCase() in entry);
    if (!protocol) return named(entry.destinationNamedPort ?? '');
    const { number, range } = entry[protocol.toLowerCase() as Lowercase<Protocol>]?.destinationPort ?? {};
    return { protocol, port: range?.start ?? number, endPort: range?.end };
  });
  return older ?? newer ?? 'all';
}

/** Which pods some `networks` match. Unlike an `ipBlock` they do match pods, whose addresses are known only as a range. */
function podsAmong(cidrs: readonly string[], { cluster: { podCidrs } }: ReaderContext): 'all' | 'some' | 'none' {
  const [addresses, pods] = [AddressSet.ofCidrs(cidrs), podAddressesOf(podCidrs)];
  const isWhole = podCidrs?.length ? pods.subtract(addresses).isEmpty : cidrs.includes('0.0.0.0/0');
  return isWhole ? 'all' : addresses.overlaps(pods) ? 'some' : 'none';
}

function readAdminRule(rule: AdminRule, path: Path, context: ReaderContext): PolicyRule {
  const action = rule.action === 'Deny' ? 'deny' : rule.action === 'Pass' ? 'pass' : 'allow';
  const written = rule.from ?? rule.to ?? [];
  const cidrs = written.flatMap(({ networks = [] }, at) =>
    context.checkedCidrs(networks, [...path, 'to', at, 'networks']),
  );
  const hosts = written.flatMap(({ domainNames = [] }, at) =>
    domainNames.map((name, index) => context.checkedHost(name, [...path, 'to', at, 'domainNames', index], true)),
  );
  if (hosts.length > 0 && action !== 'allow')
    context.report(path, `has domainNames, which can only be allowed. Use networks for ${rule.action}.`, 'warning');
  const ports = portsOf(rule);
  if (listed(ports)?.some(({ port, endPort }) => endPort !== undefined && endPort <= Number(port)))
    context.report(path, 'has a range of ports whose start is not below its end. Swap them, or write one number.');
  const pods = podsAmong(cidrs, context);
  const unknownPeers = [
    ...(pods === 'some' ? [EVERY_POD] : []),
    ...(written.some(({ nodes }) => nodes) ? NODE_ADDRESSES : []),
  ];
  return {
    action,
    peers: [
      ...written.filter((peer) => peer.namespaces ?? peer.pods).map(selectorsOf),
      ...(pods === 'all' ? [EVERY_POD] : []),
      ...cidrs.map(cidrPeer),
      ...hosts,
    ],
    ports,
    ...(unknownPeers.length > 0 && { unknownPeers }),
    origin: within(context.origin, ...path),
  };
}

function readSpec(spec: AdminSpec, dialect: Dialect, context: ReaderContext): ReadPolicy {
  const [ingress, egress] = DIRECTIONS.map((direction) =>
    spec[direction]?.map((rule, index) => readAdminRule(rule, ['spec', direction, index], context)),
  );
  const { tier = spec.tier === 'Admin' ? 'admin' : 'baseline', denyMayWin = false } = dialect;
  return { ...selectorsOf(spec.subject), tier, priority: spec.priority ?? 0, denyMayWin, ingress, egress };
}

const [GROUP, ACTIONS] = ['policy.networking.k8s.io', ['Accept', 'Deny', 'Pass']];

const DIALECTS: readonly Dialect[] = [
  { apiVersion: `${GROUP}/v1alpha1`, kind: 'AdminNetworkPolicy', tier: 'admin', actions: ['Allow', 'Deny', 'Pass'] },
  { apiVersion: `${GROUP}/v1alpha1`, kind: 'BaselineAdminNetworkPolicy', tier: 'baseline', actions: ['Allow', 'Deny'] },
  { apiVersion: `${GROUP}/v1alpha2`, kind: 'ClusterNetworkPolicy', actions: ACTIONS, portsKey: 'protocols' },
  // The guide of EKS leaves open whether a Deny outranks an Accept whose priority comes first.
  { apiVersion: 'networking.k8s.aws/v1alpha1', kind: 'ClusterNetworkPolicy', actions: ACTIONS, denyMayWin: true },
];

export const ADMIN_POLICIES = DIALECTS.map((dialect): PolicyKind => {
  const { apiVersion, kind } = dialect;
  const schema = fieldsOf({ spec: specSchema(dialect) }, 'spec');
  const read: Reader['read'] = ({ spec }: { spec: AdminSpec }, context) => [readSpec(spec, dialect, context)];
  return { apiVersion, kind, scope: 'cluster', reader: { schema, read } };
});
