import type { LabelSelector } from '../../../imports/k8s';
import { choice, flag, freeForm, int32, map } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import type { Direction } from '../model';
import { PROTOCOLS } from '../sets/port-set';
import { PEERS_KEY } from './network-policy';
import { fieldsOf, listOf, oneFieldOf, TEXT } from './reader';

// The parts of CiliumNetworkPolicy and its cluster-wide kind. The layer 7 fields are not checked.

export interface CiliumName {
  readonly matchName?: string;
  readonly matchPattern?: string;
}

export interface CiliumCidrSet {
  readonly cidr?: string;
  readonly cidrGroupRef?: string;
  readonly cidrGroupSelector?: LabelSelector;
  readonly except?: readonly string[];
}

/** By the name of the field, less its `from` or `to`. */
export interface CiliumPeers {
  readonly Endpoints: readonly LabelSelector[];
  readonly Entities: readonly string[];
  readonly CIDR: readonly string[];
  readonly CIDRSet: readonly CiliumCidrSet[];
  readonly FQDNs: readonly CiliumName[];
  readonly Nodes: readonly unknown[];
  readonly Groups: readonly unknown[];
  readonly Services: readonly unknown[];
}

export interface CiliumPort {
  readonly port?: string;
  readonly endPort?: number;
  readonly protocol?: string;
}

export interface CiliumPortRule {
  readonly ports?: readonly CiliumPort[];
  readonly rules?: { readonly dns?: readonly CiliumName[]; readonly http?: readonly unknown[] };
  readonly [layer7: string]: unknown;
}

export interface CiliumRule {
  readonly toPorts?: readonly CiliumPortRule[];
  readonly icmps?: readonly unknown[];
  readonly authentication?: { readonly mode: string };
  readonly [peers: string]: unknown;
}

export interface CiliumSpec extends Partial<Record<Direction | `${Direction}Deny`, readonly CiliumRule[]>> {
  readonly endpointSelector?: LabelSelector;
  readonly nodeSelector?: LabelSelector;
  readonly enableDefaultDeny?: Partial<Record<Direction, boolean>>;
}

const OPEN = freeForm('');

/** Its keys may start with a source, such as `k8s:`, so they are not Kubernetes' label keys. */
const SELECTOR = fieldsOf({
  matchLabels: map('', TEXT),
  matchExpressions: listOf({
    ...fieldsOf({ key: TEXT, operator: TEXT, values: listOf(TEXT) }, 'key', 'operator'),
    constraint: 'selectorRequirement',
  }),
});

const NAMES = listOf(oneFieldOf({ matchName: TEXT, matchPattern: TEXT }));

export const NODE_ENTITIES = ['cluster', 'host', 'remote-node', 'kube-apiserver', 'ingress'];
const ENTITIES = [...NODE_ENTITIES, 'all', 'world', 'init', 'unmanaged', 'health', 'none'];

export const CILIUM_PEERS: Readonly<Record<keyof CiliumPeers, Schema>> = {
  Endpoints: listOf(SELECTOR),
  Entities: listOf(choice('', ENTITIES)),
  CIDR: listOf(TEXT),
  CIDRSet: listOf(fieldsOf({ cidr: TEXT, cidrGroupRef: TEXT, cidrGroupSelector: SELECTOR, except: listOf(TEXT) })),
  FQDNs: NAMES,
  Nodes: listOf(SELECTOR),
  Groups: listOf(OPEN),
  Services: listOf(OPEN),
};

const OTHER_PROTOCOLS = ['VRRP', 'IGMP', 'GRE', 'IPIP', 'IPV6', 'ESP', 'AH'];
const PORTS = listOf(
  fieldsOf({
    port: TEXT,
    endPort: int32('', { minimum: 0, maximum: 65535 }),
    protocol: choice('', [...PROTOCOLS, 'ANY', ...OTHER_PROTOCOLS]),
  }),
);
const LAYER_7 = {
  rules: fieldsOf({ dns: NAMES, http: listOf(OPEN), kafka: listOf(OPEN), l7: listOf(OPEN), l7proto: TEXT }),
  serverNames: listOf(TEXT),
  listener: OPEN,
  originatingTLS: OPEN,
  terminatingTLS: OPEN,
};

function rules(direction: Direction, action: 'allow' | 'deny'): Schema {
  const absent = direction === 'ingress' ? ['FQDNs', 'Services'] : action === 'deny' ? ['FQDNs'] : [];
  const peers = Object.entries(CILIUM_PEERS).filter(([key]) => !absent.includes(key));
  return listOf(
    fieldsOf({
      ...Object.fromEntries(peers.map(([key, schema]) => [PEERS_KEY[direction] + key, schema])),
      toPorts: listOf(fieldsOf({ ports: PORTS, ...(action === 'allow' && LAYER_7) })),
      icmps: listOf(OPEN),
      ...(action === 'allow' && { authentication: fieldsOf({ mode: TEXT }, 'mode') }),
    }),
  );
}

export const CILIUM_SPEC = fieldsOf({
  endpointSelector: SELECTOR,
  nodeSelector: SELECTOR,
  ingress: rules('ingress', 'allow'),
  ingressDeny: rules('ingress', 'deny'),
  egress: rules('egress', 'allow'),
  egressDeny: rules('egress', 'deny'),
  enableDefaultDeny: fieldsOf({ ingress: flag(''), egress: flag('') }),
  description: TEXT,
  labels: listOf(OPEN),
  log: OPEN,
});
