import { BlockList, isIPv6 } from 'node:net';

// Compares policies by meaning, and shares no code with the product's evaluator.

const NAME = 'kubernetes.io/metadata.name';

type Labels = Record<string, string>;
type Probe = { address: string } | { namespace: Labels; labels: Labels };

function matches({ matchLabels = {}, matchExpressions = [] }: any, labels: Labels) {
  const holds = ({ key, operator, values = [] }: any) =>
    operator.endsWith('In')
      ? values.includes(labels[key]) === (operator === 'In')
      : key in labels === (operator === 'Exists');
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

function inCidr(cidr: string, address: string) {
  const [network, prefix] = cidr.split('/') as [string, string];
  if (isIPv6(network) !== isIPv6(address)) return false;
  const family = isIPv6(network) ? 'ipv6' : 'ipv4';
  const list = new BlockList();
  list.addSubnet(network, Number(prefix), family);
  return list.check(address, family);
}

function isPeer({ ipBlock, namespaceSelector, podSelector }: any, probe: Probe, home: string) {
  if ('address' in probe) {
    return (
      !!ipBlock &&
      inCidr(ipBlock.cidr, probe.address) &&
      !ipBlock.except?.some((cidr: string) => inCidr(cidr, probe.address))
    );
  }
  if (ipBlock) return false;
  const inNamespace = namespaceSelector ? matches(namespaceSelector, probe.namespace) : probe.namespace[NAME] === home;
  return inNamespace && matches(podSelector ?? {}, probe.labels);
}

const isPort = ({ protocol = 'TCP', port, endPort = port }: any, wanted: string, number: number) =>
  protocol === wanted && (port === undefined || (port <= number && number <= endPort));

function labelSets(selector: any): Labels[] {
  const fromExpressions = (selector?.matchExpressions ?? []).flatMap(({ key, values = ['any'] }: any) =>
    values.map((value: string) => ({ ...selector.matchLabels, [key]: value })),
  );
  return [selector?.matchLabels ?? {}, ...fromExpressions];
}

const distinct = <T>(items: T[]) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** Every peer and port that the policies name, their neighbours, and some that none names. */
function probesFor(policies: any[], home: string) {
  const rules = policies.flatMap(({ spec }) => [...(spec.ingress ?? []), ...(spec.egress ?? [])]);
  const peers = rules.flatMap((rule) => rule.from ?? rule.to ?? []);
  const namespaces = [{ [NAME]: home }, ...peers.flatMap((peer) => labelSets(peer.namespaceSelector))];
  const pods = [{}, ...peers.flatMap((peer) => labelSets(peer.podSelector))];
  const cidrs = peers.flatMap(({ ipBlock }) => (ipBlock ? [ipBlock.cidr, ...(ipBlock.except ?? [])] : []));
  const addresses = ['203.0.113.9', '2001:db8:ffff::9', ...cidrs.map((cidr) => cidr.split('/')[0])];
  const named = rules.flatMap((rule) => rule.ports ?? []).flatMap(({ port, endPort }) => [port, endPort]);
  return {
    ends: distinct<Probe>([
      ...addresses.map((address) => ({ address })),
      ...[{}, ...namespaces].flatMap((namespace) =>
        pods.map((labels) => ({ namespace: { [NAME]: 'elsewhere', ...namespace }, labels })),
      ),
    ]),
    ports: distinct([
      1,
      9090,
      18789,
      18793,
      ...named.filter(Number.isInteger).flatMap((port) => [port - 1, port, port + 1]),
    ]),
  };
}

/** The probes that some policies allow to and from an instance's pods. `probed` are all the policies being compared. */
export function allowedProbes(
  policies: any[],
  { name, namespace }: { name: string; namespace: string },
  probed: any[],
) {
  const labels = {
    'app.kubernetes.io/name': 'openclaw',
    'app.kubernetes.io/instance': name,
    'app.kubernetes.io/managed-by': 'openclaw-operator',
  };
  const selecting = policies.filter(
    (policy) => policy.metadata.namespace === namespace && matches(policy.spec.podSelector, labels),
  );
  const { ends, ports } = probesFor(probed, namespace);
  const allowed: string[] = [];
  for (const [direction, type, peersKey] of [
    ['ingress', 'Ingress', 'from'],
    ['egress', 'Egress', 'to'],
  ] as const) {
    const isolating = selecting.filter(({ spec }) => spec.policyTypes.includes(type));
    const rules = isolating.length === 0 ? [{}] : isolating.flatMap(({ spec }) => spec[direction] ?? []);
    for (const end of ends) {
      const forEnd = rules.filter(
        (rule: any) => !rule[peersKey]?.length || rule[peersKey].some((peer: any) => isPeer(peer, end, namespace)),
      );
      for (const protocol of ['TCP', 'UDP', 'SCTP']) {
        const open = ports.filter((port) =>
          forEnd.some(
            (rule: any) => !rule.ports?.length || rule.ports.some((entry: any) => isPort(entry, protocol, port)),
          ),
        );
        if (open.length > 0) allowed.push(`${direction} ${JSON.stringify(end)} ${protocol} ${open.join(',')}`);
      }
    }
  }
  return allowed;
}
