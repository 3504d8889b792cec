import * as k8s from '../../../imports/k8s-schemas';
import { series } from '../../data/findings/wording';
import {
  choice,
  described,
  flag,
  formatted,
  labels,
  list,
  object,
  text,
  textList,
  whenAbsent,
} from '../../kube/schema/build';
import { branchesOf, mapChildren, type Schema } from '../../kube/schema/schema';
import { PORT_ROLES } from '../../operator/pods';
import { adaptPlusPeer } from '../written-types';

/** The entries of `cluster` that can stand as a peer. */
export const CLUSTER_PEERS = [
  'ingressController',
  'prometheus',
  'dns',
  'apiServer',
  'podCIDRs',
  'serviceCIDRs',
] as const;

/** An empty value here would select more than was meant, so it is never taken for an absent one. */
export const neverEmpty = (emptyFix: string): Schema => ({ whenNull: 'error', emptyFix });

export const podLabels = labels('Only pods with all of these labels.', {
  minProperties: 1,
  whenAbsent: 'every pod',
  ...neverEmpty('Give it a label, or remove it to mean every pod of the namespace.'),
});

const namespaceList = (description: string): Schema =>
  textList(description, 'namespace', { minItems: 1, ...neverEmpty('Name at least one namespace.') });

const podsIn = (description: string, key: string, namespaces: Schema): Schema =>
  object(description, { [key]: namespaces, podLabels }, { required: [key] });

const namespacePeer = podsIn(
  'Pods in one namespace. With `podLabels`, only those that have the labels.',
  'namespace',
  formatted('The namespace.', 'namespace'),
);

const instancePeer = object(
  "An instance's pods.",
  { instance: formatted('The instance, as NAMESPACE/NAME.', 'namespacedName') },
  { required: ['instance'] },
);

const NOT_EMPTY: Readonly<Record<string, Schema>> = {
  matchLabels: { minProperties: 1 },
  matchExpressions: { minItems: 1 },
};

/** A Kubernetes peer in which no key may be left with nothing after it. "All" is `{}`, and never an empty list. */
function neverBlank(schema: Schema): Schema {
  return mapChildren(schema, (child, key = '') => ({
    ...neverBlank(child),
    ...neverEmpty('Fill it in, or remove it.'),
    ...NOT_EMPTY[key],
  }));
}

const peerWord = (description: string, words: readonly string[]): Schema => ({
  ...choice(description, [...words, ...CLUSTER_PEERS]),
  enumFix: `For a namespace, write {namespace: NAME}, and for a host {host: NAME}. A bare word is one of ${series([...CLUSTER_PEERS, ...words], 'and')}.`,
});

const PEER_MAPS: readonly Schema[] = [
  namespacePeer,
  podsIn('Pods in any of these namespaces.', 'namespaces', namespaceList('The namespaces.')),
  podsIn('Pods in every other namespace.', 'allNamespacesExcept', namespaceList('The namespaces to leave out.')),
  podsIn(
    'Pods in the namespaces that have these labels.',
    'namespaceLabels',
    labels("The namespaces' labels.", { minProperties: 1, ...neverEmpty('Give it a label.') }),
  ),
  object(
    "Pods in the instance's own namespace; in `expect`, in that of the other end.",
    { podLabels },
    { required: ['podLabels'] },
  ),
  instancePeer,
  object(
    'A range of addresses.',
    {
      cidr: formatted('The range.', 'cidr'),
      except: textList('Ranges inside it to leave out.', 'cidr', neverEmpty('List a range, or remove it.')),
    },
    { required: ['cidr'], constraint: 'ipBlock' },
  ),
  object(
    'A host outside the cluster, by name. It is a peer of egress only, and needs `cluster.hostEgress`. `*.` stands for exactly one label, and `**.` for one or more, which Cilium reads from 1.19. Neither matches the domain itself. What a back end could only say more widely is an error.',
    {
      host: formatted('The name. `*.` before it stands for exactly one label, and `**.` for one or more.', 'hostName'),
    },
    { required: ['host'] },
  ),
  {
    ...described(
      'A peer as Kubernetes writes it. TypeScript also takes an `Instance`, or a workload or selector of cdk8s-plus.',
      neverBlank(k8s.NetworkPolicyPeer),
    ),
    typeName: undefined,
    tsType: 'RawPeer | PlusPeer',
  },
];

export const peer: Schema = {
  typeName: 'Peer',
  description: 'The other end of a connection. A name from `cluster` stands for what is set there.',
  adapt: adaptPlusPeer,
  anyOf: [peerWord('Anywhere, or a name from `cluster`.', ['anywhere']), ...PEER_MAPS],
};

/** A peer, or `needed`. */
export const httpsPeer: Schema = {
  tsType: "Peer | 'needed'",
  adapt: adaptPlusPeer,
  anyOf: [
    peerWord("Anywhere, the hosts that the instance's own settings call, or a name from `cluster`.", [
      'anywhere',
      'needed',
    ]),
    ...PEER_MAPS,
  ],
};

export const port: Schema = {
  typeName: 'Port',
  description: `4317, "53/UDP", "8000-8100", "all", a Kubernetes port, or an instance's pod port by role: ${PORT_ROLES.join(', ')}.`,
  anyOf: [
    { type: 'integer', constraint: 'port' },
    text('A port, a range, "all" or a role.', { tsType: "PortText | PortRole | 'all'" }),
    {
      ...k8s.NetworkPolicyPort,
      typeName: undefined,
      properties: {
        ...k8s.NetworkPolicyPort.properties,
        protocol: whenAbsent('TCP', k8s.NetworkPolicyPort.properties?.protocol ?? {}),
        port: {
          ...k8s.NetworkPolicyPort.properties?.port,
          whenAbsent: 'every port',
          ...neverEmpty('Without it the rule would open every port.'),
        },
      },
      minProperties: 1,
      emptyFix: 'It would open every TCP port. Name a port, or write all.',
    },
  ],
};

/** A list that is never empty, or one of the words in its place. */
function listOrWord(description: string, item: Schema, words: readonly string[], emptyFix: string): Schema {
  const enumFix = `Put brackets around it to make a list. Only ${series(words, 'or')} may stand alone.`;
  const anyOf = [list(description, item, { minItems: 1, emptyFix }), { ...choice(description, words), enumFix }];
  return { description, emptyFix, anyOf };
}

export function peerList(description: string, words: readonly string[], item = peer): Schema {
  const emptyFix = `Kubernetes would take that for everyone. List a peer, or write ${words.join(' or ')}.`;
  return listOrWord(description, item, words, emptyFix);
}

const portList = (description: string): Schema =>
  listOrWord(description, port, ['all'], 'Kubernetes would take that for every port. List a port, or write all.');

export const ingressRule = object(
  'Admits any of the peers to any of the ports.',
  { from: peerList('Who may connect.', ['anywhere']), ports: portList("The instance's ports that they may reach.") },
  { typeName: 'IngressRule', required: ['from', 'ports'] },
);

export const egressRule = object(
  'Lets the instance reach any of the peers on any of the ports.',
  {
    to: peerList('What it may reach.', ['anywhere']),
    ports: portList("The peers' ports. A role needs peers that are instances."),
  },
  { typeName: 'EgressRule', required: ['to', 'ports'] },
);

export const connectionEnd: Schema = {
  ...peer,
  typeName: 'ConnectionEnd',
  description:
    'One end of a connection: any peer, or a workload. Text may also be what `reach` takes: NS/NAME, NS, NS:key=value or an address.',
  anyOf: [
    { type: 'string' },
    ...branchesOf(peer).filter(({ type }) => type === 'object'),
    object(
      'A workload.',
      { workload: formatted('The workload, as NAMESPACE/NAME.', 'namespacedName') },
      { required: ['workload'] },
    ),
  ],
};

export const expectation = object(
  'A connection that must be allowed, or must not be.',
  { from: connectionEnd, to: connectionEnd, port, allowed: flag('Whether it must be allowed.') },
  { typeName: 'Expectation', required: ['from', 'to', 'port', 'allowed'] },
);
