import type { LabelSelector } from '../../../imports/k8s';
import { flag, freeForm, int32, map, object } from '../../kube/schema/build';
import type { Direction } from '../model';
import { PROTOCOLS } from '../sets/port-set';
import { PEERS_KEY } from './network-policy';
import { choiceOf, fieldsOf, listOf, oneFieldOf, TEXT, type Accepted, type Fields, type Typed } from './typed-schema';

// The parts of CiliumNetworkPolicy and its cluster-wide kind. The layer 7 fields are not checked.

const OPEN = freeForm('');

/** Its keys may start with a source, such as `k8s:`, so they are not Kubernetes' label keys. */
const SELECTOR: Typed<LabelSelector> = object('', {
  matchLabels: map('', TEXT),
  matchExpressions: listOf({
    ...fieldsOf({ key: TEXT, operator: TEXT, values: listOf(TEXT) }, 'key', 'operator'),
    constraint: 'selectorRequirement',
  }),
});

const NAME = oneFieldOf({ matchName: TEXT, matchPattern: TEXT });
const CIDR_SET = fieldsOf({ cidr: TEXT, cidrGroupRef: TEXT, cidrGroupSelector: SELECTOR, except: listOf(TEXT) });

export const NODE_ENTITIES = ['cluster', 'host', 'remote-node', 'kube-apiserver', 'ingress'];
const ENTITIES = [...NODE_ENTITIES, 'all', 'world', 'init', 'unmanaged', 'health', 'none'];

/** By the name of the field, less its `from` or `to`. */
export const CILIUM_PEERS = {
  Endpoints: listOf(SELECTOR),
  Entities: listOf(choiceOf(...ENTITIES)),
  CIDR: listOf(TEXT),
  CIDRSet: listOf(CIDR_SET),
  FQDNs: listOf(NAME),
  Nodes: listOf(SELECTOR),
  Groups: listOf(OPEN),
  Services: listOf(OPEN),
};

const OTHER_PROTOCOLS = ['VRRP', 'IGMP', 'GRE', 'IPIP', 'IPV6', 'ESP', 'AH'];
const END_PORT: Typed<number> = int32('', { minimum: 0, maximum: 65535 });
const PORT = fieldsOf({ port: TEXT, endPort: END_PORT, protocol: choiceOf(...PROTOCOLS, 'ANY', ...OTHER_PROTOCOLS) });
const LAYER_7 = {
  rules: fieldsOf({ dns: listOf(NAME), http: listOf(OPEN), kafka: listOf(OPEN), l7: listOf(OPEN), l7proto: TEXT }),
  serverNames: listOf(TEXT),
  listener: OPEN,
  originatingTLS: OPEN,
  terminatingTLS: OPEN,
};
const PORT_RULE = fieldsOf({ ports: listOf(PORT), ...LAYER_7 });

function rules(direction: Direction, action: 'allow' | 'deny'): Typed<readonly CiliumRule[]> {
  const absent = direction === 'ingress' ? ['FQDNs', 'Services'] : action === 'deny' ? ['FQDNs'] : [];
  const peers = Object.entries(CILIUM_PEERS).filter(([key]) => !absent.includes(key));
  return listOf(
    fieldsOf({
      ...Object.fromEntries(peers.map(([key, schema]) => [PEERS_KEY[direction] + key, schema])),
      toPorts: listOf(action === 'allow' ? PORT_RULE : fieldsOf({ ports: listOf(PORT) })),
      icmps: listOf(OPEN),
      ...(action === 'allow' && { authentication: fieldsOf({ mode: TEXT }, 'mode') }),
    }),
  );
}

const FLAG: Typed<boolean> = flag('');

export const CILIUM_SPEC = fieldsOf({
  endpointSelector: SELECTOR,
  nodeSelector: SELECTOR,
  ingress: rules('ingress', 'allow'),
  ingressDeny: rules('ingress', 'deny'),
  egress: rules('egress', 'allow'),
  egressDeny: rules('egress', 'deny'),
  enableDefaultDeny: fieldsOf({ ingress: FLAG, egress: FLAG }),
  description: TEXT,
  labels: listOf(OPEN),
  log: OPEN,
});

export type CiliumName = Accepted<typeof NAME>;
export type CiliumCidrSet = Accepted<typeof CIDR_SET>;
export type CiliumPeers = Partial<Fields<typeof CILIUM_PEERS>>;
export type CiliumPort = Accepted<typeof PORT>;
export type CiliumPortRule = Accepted<typeof PORT_RULE>;
export type CiliumSpec = Accepted<typeof CILIUM_SPEC>;

export interface CiliumRule {
  readonly toPorts?: readonly CiliumPortRule[];
  readonly icmps?: readonly unknown[];
  readonly authentication?: { readonly mode: string };
  readonly [peers: string]: unknown;
}
