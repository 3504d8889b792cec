import fc from 'fast-check';
import { NAME, policy } from './networks';

const pick = fc.constantFrom;
const some = (item, maxLength: number, minLength = 0) => fc.array(item, { minLength, maxLength });
const partial = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });

const PROTOCOLS = ['TCP', 'UDP', 'SCTP'] as const;
const protocol = pick(...PROTOCOLS, 'TCP');
const value = pick('x', 'y');
const namespaceName = pick('a', 'b', 'c');

export const PORTS = PROTOCOLS.flatMap((protocol) =>
  [1, 79, 80, 81, 90, 91, 65535].map((port) => ({ protocol, port })),
);
export const ADDRESSES = [
  '0.0.0.0',
  '10.0.0.0',
  '10.1.0.0',
  '10.1.255.255',
  '10.2.0.0',
  '11.0.0.0',
  '::',
  'fd00::1',
  'fd01::',
];

const requirement = (key, values) =>
  fc.oneof(
    fc.record({ key, operator: pick('In', 'NotIn'), values: some(values, 2, 1) }),
    fc.record({ key, operator: pick('Exists', 'DoesNotExist') }),
  );

export const podSelector = fc.oneof(
  fc.constant({}),
  fc.record({ matchLabels: partial({ app: value, tier: value }) }),
  partial({ matchLabels: partial({ app: value }), matchExpressions: some(requirement(pick('app', 'tier'), value), 2) }),
);

const namespaceSelector = fc.oneof(
  fc.record({ matchLabels: partial({ [NAME]: namespaceName, team: value }) }),
  fc.record({
    matchExpressions: some(fc.oneof(requirement(pick(NAME), namespaceName), requirement(pick('team'), value)), 2),
  }),
);

const ipBlock = pick(
  { cidr: '0.0.0.0/0' },
  { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] },
  { cidr: '10.0.0.0/8', except: ['10.1.0.0/16'] },
  { cidr: '10.1.0.0/16' },
  { cidr: '::/0', except: ['fd00::/16'] },
  { cidr: 'fd00::/8' },
);

const peer = fc.oneof(
  fc.record({ podSelector }),
  fc.record({ namespaceSelector }),
  fc.record({ podSelector, namespaceSelector }),
  fc.record({ ipBlock }),
);

const port = fc.oneof(
  partial({ protocol, port: pick(80, 81, 'http', 'dns') }),
  fc.record({ protocol, port: pick(80, 81), endPort: pick(81, 90) }),
);

export const anyPolicy = fc
  .tuple(
    pick('a', 'b'),
    podSelector,
    partial({
      policyTypes: pick(['Ingress'], ['Egress'], ['Ingress', 'Egress']),
      ingress: some(partial({ from: some(peer, 2), ports: some(port, 2) }), 2),
      egress: some(partial({ to: some(peer, 2), ports: some(port, 2) }), 2),
    }),
  )
  .map(([namespace, podSelector, spec]) => policy(`${namespace}/policy`, { podSelector, ...spec }));

const selection = fc.oneof(
  fc.record({ namespaces: namespaceSelector }),
  fc.record({ pods: fc.record({ namespaceSelector, podSelector }) }),
);

const protocols = some(
  pick(
    { tcp: { destinationPort: { number: 80 } } },
    { tcp: { destinationPort: { range: { start: 81, end: 90 } } } },
    { udp: { destinationPort: { number: 81 } } },
    { destinationNamedPort: 'http' },
  ),
  2,
  1,
);

const orderedRules = (key: string) =>
  some(
    fc.record(
      { action: pick('Accept', 'Deny', 'Pass'), [key]: some(selection, 2, 1), protocols },
      { requiredKeys: ['action', key] },
    ),
    3,
  );

/** A ClusterNetworkPolicy that lacks only its priority. */
export const anyClusterPolicy = fc
  .record({
    tier: pick('Admin', 'Baseline'),
    subject: selection,
    ingress: orderedRules('from'),
    egress: orderedRules('to'),
  })
  .map((spec) => ({
    apiVersion: 'policy.networking.k8s.io/v1alpha2',
    kind: 'ClusterNetworkPolicy',
    metadata: { name: 'x' },
    spec,
  }));

export const podLabels = partial({ app: pick('x', 'y', 'z'), tier: value });

const containerPorts = fc.uniqueArray(fc.record({ name: pick('http', 'dns'), protocol, port: pick(80, 81, 91) }), {
  maxLength: 2,
  selector: ({ name }) => name,
});

const workload = (name: string, namespace: string) =>
  fc.record({
    kind: pick('Pod'),
    name: pick(name),
    namespace: pick(namespace),
    labels: podLabels,
    ports: containerPorts,
  });

const workloads = fc.tuple(workload('one', 'a'), workload('two', 'a'), workload('three', 'b'), workload('four', 'c'));

const namespaces = fc.tuple(partial({ team: value }), partial({ team: value })).map(([a, b]) => [
  { name: 'a', labels: a },
  { name: 'b', labels: b },
]);

export const anyParts: fc.Arbitrary<any> = fc.record({ namespaces, workloads, policies: some(anyPolicy, 4) });

/** A pod in no manifest: in a namespace that a manifest gives, or in one with labels of its own. */
export const probe: fc.Arbitrary<any> = fc.oneof(
  fc.record({ namespace: namespaceName, labels: podLabels, ports: containerPorts }),
  fc.record({
    namespace: pick('elsewhere'),
    namespaceLabels: partial({ team: value }),
    labels: podLabels,
    ports: containerPorts,
  }),
);

/** Two networks that differ in one thing, since any two random ones differ too plainly. */
export const nearbyParts = fc.tuple(anyParts, anyParts, anyPolicy, fc.nat(5)).map(([parts, other, extra, edit]) => {
  const [first = extra, ...rest] = parts.policies;
  const edits = [
    { policies: [...parts.policies, extra] },
    { policies: [{ ...first, spec: { ...first.spec, podSelector: extra.spec.podSelector } }, ...rest] },
    { policies: [{ ...first, spec: { ...extra.spec, podSelector: first.spec.podSelector } }, ...rest] },
    { namespaces: other.namespaces },
    { workloads: [other.workloads[0], ...parts.workloads.slice(1)] },
    { workloads: parts.workloads.slice(1), policies: rest },
  ];
  return [parts, { ...parts, ...edits[edit] }];
});
