import ipaddr from 'ipaddr.js';

// How three plugins read the address blocks of the NetworkPolicies on one pod. They share no code with the product.

export type Direction = 'ingress' | 'egress';
export type Reading = (policies: any[], direction: Direction, address: string, port: number) => boolean;

const parsed = new Map<string, [ipaddr.IPv4 | ipaddr.IPv6, number]>();
const parse = (text: string) => {
  if (!parsed.has(text)) parsed.set(text, text.includes('/') ? ipaddr.parseCIDR(text) : [ipaddr.parse(text), 0]);
  return parsed.get(text)!;
};
const prefixOf = (cidr: string) => parse(cidr)[1];

/** `inner` is an address, or a CIDR that stands for its first address. */
function holds(cidr: string, inner: string) {
  const [[network, prefix], [address]] = [parse(cidr), parse(inner)];
  return network.kind() === address.kind() && address.match(network, prefix);
}

const isolating = (policies: any[], direction: Direction) =>
  policies.filter(({ spec }) => spec.policyTypes.some((type: string) => type.toLowerCase() === direction));

function rulesOf(policies: any[], direction: Direction): { blocks?: any[]; ports?: number[] }[] {
  return isolating(policies, direction)
    .flatMap(({ spec }) => spec[direction] ?? [])
    .map(({ from, to, ports }) => ({
      blocks: (from ?? to)?.flatMap(({ ipBlock }: any) => ipBlock ?? []),
      ports: ports?.map(({ port }: any) => port),
    }));
}

const byRule =
  (matches: (blocks: any[], address: string) => boolean): Reading =>
  (policies, direction, address, port) =>
    isolating(policies, direction).length === 0 ||
    rulesOf(policies, direction).some(
      ({ blocks, ports }) => (ports?.includes(port) ?? true) && (!blocks || matches(blocks, address)),
    );

/** As Kubernetes defines it. */
export const standard = byRule((blocks, address) =>
  blocks.some(({ cidr, except = [] }) => holds(cidr, address) && !except.some((each: string) => holds(each, address))),
);

const hasIPv6 = (policy: any) =>
  (['ingress', 'egress'] as const).some((direction) =>
    rulesOf([policy], direction).some(({ blocks }) => blocks?.some(({ cidr }) => cidr.includes(':'))),
  );

/** Azure's Network Policy Manager installs nothing of a policy that has an IPv6 block. */
export const azure: Reading = (policies, ...attempt) =>
  standard(
    policies.filter((policy) => !hasIPv6(policy)),
    ...attempt,
  );

const IN_IPSET: Record<string, string[]> = {
  '0.0.0.0/0': ['0.0.0.0/1', '128.0.0.0/1'],
  '::/0': ['2000::/3', 'fd00::/8'],
};

/** kube-router has one ipset for a rule. The longest prefix wins, and of two equal entries the later. */
export const kubeRouter = byRule((blocks, address) => {
  const entries = new Map<string, boolean>();
  for (const { cidr, except = [] } of blocks) {
    for (const each of IN_IPSET[cidr] ?? [cidr]) entries.set(each, true);
    for (const each of except) entries.set(each, false);
  }
  const [longest] = [...entries.keys()]
    .filter((cidr) => holds(cidr, address))
    .sort((a, b) => prefixOf(b) - prefixOf(a));
  return entries.get(longest!) ?? false;
});

/**
 * Amazon's node agent has one table for a pod, in which the longest prefix wins. A block takes over the ports of the
 * wider ones that do not except it, and an exception that is no block of its own denies every port.
 */
export const aws: Reading = (policies, direction, address, port) => {
  if (isolating(policies, direction).length === 0) return true;
  const blocks = rulesOf(policies, direction)
    .flatMap(({ blocks = [{ cidr: '0.0.0.0/0' }, { cidr: '::/0' }], ports }) =>
      blocks.map(({ cidr, except = [] }) => ({ cidr, except, isOpen: ports?.includes(port) ?? true })),
    )
    .sort((a, b) => prefixOf(a.cidr) - prefixOf(b.cidr));
  const table = new Map<string, { except: string[]; isOpen: boolean }>();
  for (const { cidr, except, isOpen } of blocks) {
    const same = table.get(cidr);
    const inherits = () =>
      [...table].some(
        ([wider, entry]) => entry.isOpen && holds(wider, cidr) && !entry.except.some((each) => holds(each, cidr)),
      );
    table.set(cidr, { except: [...except, ...(same?.except ?? [])], isOpen: isOpen || (same?.isOpen ?? inherits()) });
  }
  for (const cidr of blocks.flatMap(({ except }) => except))
    if (!table.has(cidr)) table.set(cidr, { except: [], isOpen: false });
  const [longest] = [...table.keys()].filter((cidr) => holds(cidr, address)).sort((a, b) => prefixOf(b) - prefixOf(a));
  return table.get(longest!)?.isOpen ?? false;
};
