// A second evaluator that shares no code with the real one: it answers for one port and one address at a time.
import { BlockList } from 'node:net';

function selects(selector, labels) {
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector?.matchExpressions ?? []).every(({ key, operator, values }) => {
      if (operator === 'Exists') return key in labels;
      if (operator === 'DoesNotExist') return !(key in labels);
      return values.includes(labels[key]) === (operator === 'In');
    })
  );
}

const membership = new Map<string, boolean>();

function inCidr(address: string, cidr: string) {
  if (address.includes(':') !== cidr.includes(':')) return false;
  const key = `${address} ${cidr}`;
  if (!membership.has(key)) {
    const family = address.includes(':') ? 'ipv6' : 'ipv4';
    const [network, prefix] = cidr.split('/');
    const list = new BlockList();
    list.addSubnet(network, Number(prefix), family);
    membership.set(key, list.check(address, family));
  }
  return membership.get(key);
}

function peerMatches(parts, peer, policy, end) {
  if (typeof end === 'string') {
    const block = peer.ipBlock;
    return block && inCidr(end, block.cidr) && !(block.except ?? []).some((cidr) => inCidr(end, cidr));
  }
  if (peer.ipBlock || !selects(peer.podSelector, end.labels)) return false;
  if (!peer.namespaceSelector) return end.namespace === policy.metadata.namespace;
  const labels = end.namespaceLabels ?? parts.namespaces.find(({ name }) => name === end.namespace)?.labels;
  return selects(peer.namespaceSelector, { ...labels, 'kubernetes.io/metadata.name': end.namespace });
}

function portMatches(written, to, { protocol, port }) {
  if ((written.protocol ?? 'TCP') !== protocol) return false;
  if (written.port === undefined) return true;
  if (typeof written.port === 'number') return written.port <= port && port <= (written.endPort ?? written.port);
  return (to.ports ?? []).some((one) => one.name === written.port && one.protocol === protocol && one.port === port);
}

function protocolMatches({ destinationNamedPort: name, ...numbered }, to, { protocol, port }) {
  if (name) return (to.ports ?? []).some((one) => one.name === name && one.protocol === protocol && one.port === port);
  const { number, range } = numbered[protocol.toLowerCase()]?.destinationPort ?? {};
  return number === port || (range?.start <= port && port <= range?.end);
}

/** What the first matching rule of a tier's ClusterNetworkPolicies says. Undefined if it passes, or there is none. */
function tierAllows(parts, tier, type, subject, other, to, port) {
  const takesIn = ({ namespaces, pods }, pod) => peerMatches(parts, pods ?? { namespaceSelector: namespaces }, {}, pod);
  const action = (parts.ordered ?? [])
    .map(({ spec }) => spec)
    .filter((spec) => spec.tier === tier && takesIn(spec.subject, subject))
    .sort((a, b) => a.priority - b.priority)
    .flatMap((spec) => spec[type.toLowerCase()])
    .find(
      (rule) =>
        (rule.from ?? rule.to).some((peer) => takesIn(peer, other)) &&
        (rule.protocols?.some((each) => protocolMatches(each, to, port)) ?? true),
    )?.action;
  return { Accept: true, Deny: false }[action];
}

function sideAllows(parts, type, subject, other, to, port) {
  if (typeof subject === 'string') return true;
  const [admin, baseline] = ['Admin', 'Baseline'].map((tier) =>
    tierAllows(parts, tier, type, subject, other, to, port),
  );
  if (admin !== undefined) return admin;
  const policies = parts.policies.filter(({ metadata, spec }) => {
    const types = spec.policyTypes ?? (spec.egress?.length ? ['Ingress', 'Egress'] : ['Ingress']);
    return (
      metadata.namespace === subject.namespace && types.includes(type) && selects(spec.podSelector, subject.labels)
    );
  });
  const allows = (policy, { from, to: destinations, ports = [] }) => {
    const peers = from ?? destinations ?? [];
    return (
      (peers.length === 0 || peers.some((peer) => peerMatches(parts, peer, policy, other))) &&
      (ports.length === 0 || ports.some((written) => portMatches(written, to, port)))
    );
  };
  if (policies.length === 0) return baseline ?? true;
  return policies.some((policy) => (policy.spec[type.toLowerCase()] ?? []).some((rule) => allows(policy, rule)));
}

/** An end is a pod, or an address as text. */
export function naiveAllows(parts, from, to, port) {
  return sideAllows(parts, 'Egress', from, to, to, port) && sideAllows(parts, 'Ingress', to, from, to, port);
}
