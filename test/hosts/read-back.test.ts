import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AddressSet } from '../../src/network/sets/address-set';
import { HostSet } from '../../src/network/sets/host-set';
import { BACK_ENDS, egressTo, errorsAndWarnings, hosts, withHttps } from './support';

const DOMAINS = ['x.test', 'ax.test', 'a.x.test', 'b.a.x.test'];

/** Each domain at every depth down to three, so look-alikes and the domains themselves are among them. */
const PROBED_HOSTS = [
  ...new Set(
    [...DOMAINS, 'y.test'].flatMap((domain) => ['', 'a.', 'c.', 'c.c.', 'c.c.c.'].map((labels) => labels + domain)),
  ),
];
const PROBED_PORTS = ['TCP', 'UDP', 'SCTP'].flatMap((protocol) =>
  [443, 444, 8000, 8001, 8002, 9000].map((port) => `${port}/${protocol}`),
);

/** What each written port means among the probed ones. */
const PORTS = new Map<unknown, string[]>([
  [443, ['443/TCP']],
  [8000, ['8000/TCP']],
  [8001, ['8001/TCP']],
  ['8000-8002', ['8000/TCP', '8001/TCP', '8002/TCP']],
  ['443/UDP', ['443/UDP']],
  ['9000/SCTP', ['9000/SCTP']],
  [{ protocol: 'TCP' }, PROBED_PORTS.filter((port) => port.endsWith('/TCP'))],
]);

const portsMeant = (ports: unknown[] | 'all') =>
  ports === 'all' ? PROBED_PORTS : ports.flatMap((port) => PORTS.get(port)!);

/** The manual's meaning of a host, with none of the product's code. */
const matches = (pattern: string, host: string) =>
  new RegExp(`^${pattern.replace(/\*\*|\*|\./g, (part) => ({ '**': '.+', '*': '[^.]+' })[part] ?? '\\.')}$`).test(host);

/** What the manual says that each back end cannot say exactly. */
const REFUSED = {
  cilium: { wildcards: [], ports: [] },
  gke: { wildcards: ['**.'], ports: ['8000-8002', '9000/SCTP'] },
  eks: { wildcards: ['*.', '*.*.'], ports: [] },
  proxy: { wildcards: [], ports: ['443/UDP', '9000/SCTP', 'all'] },
} as Record<string, { wildcards: string[]; ports: unknown[] }>;

const WILDCARDS = ['', '*.', '*.*.', '**.'];

function anyConfig(wildcards: string[], ports: unknown[]) {
  const host = fc.record({ wildcard: fc.constantFrom(...wildcards), domain: fc.constantFrom(...DOMAINS) });
  const names = fc.array(host, { minLength: 1, maxLength: 3 });
  const portList = fc
    .uniqueArray(fc.constantFrom(...ports), { minLength: 1, maxLength: 3 })
    .map((list) => (list.includes('all') ? ('all' as const) : list));
  return fc.record({
    https: fc.option(names, { freq: 4 }),
    rules: fc.array(fc.record({ names, ports: portList }), { maxLength: 3 }),
  });
}

const written = (names: { wildcard: string; domain: string }[]) =>
  names.map(({ wildcard, domain }) => wildcard + domain);

const rendered = (backEnd: string, { https, rules }: any) =>
  withHttps(backEnd, https ? hosts(...written(https)) : 'none', {
    supplementalPolicies: rules.map(({ names, ports }, index) =>
      egressTo(`p${index}`, hosts(...written(names)), ports),
    ),
  });

test.each(BACK_ENDS)('what is read back from the files for %s is what the config asks for, and no more', (backEnd) => {
  const refused = REFUSED[backEnd]!;
  const sayable = anyConfig(
    WILDCARDS.filter((each) => !refused.wildcards.includes(each)),
    [...PORTS.keys(), 'all'].filter((each) => !refused.ports.includes(each)),
  );
  const property = fc.property(sayable, (config) => {
    const { network } = rendered(backEnd, config);
    const [pod] = network.find('agents/support');
    const rules = [{ names: config.https ?? [], ports: [443] }, ...config.rules];

    for (const host of PROBED_HOSTS) {
      const asked = rules
        .filter(({ names }) => written(names).some((each) => matches(each, host)))
        .flatMap(({ ports }) => portsMeant(ports));
      const open = network.portsBetween(pod!, HostSet.of(host));
      const isOpen = (text: string) => open.has({ protocol: text.split('/')[1] as any, port: parseInt(text) });
      expect([host, PROBED_PORTS.filter(isOpen)]).toEqual([host, PROBED_PORTS.filter((port) => asked.includes(port))]);
    }
    const addresses = network.addressAccess(pod!, 'egress').filter(({ ports }) => !ports.isEmpty);
    expect(AddressSet.unionOf(addresses.map((each) => each.addresses)).cidrs()).toEqual(
      backEnd === 'eks' ? ['10.100.0.10/32'] : [],
    );
  });
  fc.assert(property, { seed: 13, numRuns: 40 });
});

test.each(BACK_ENDS)('%s fails on exactly the hosts and ports that it could only say more widely', (backEnd) => {
  const refused = REFUSED[backEnd]!;
  const property = fc.property(anyConfig(WILDCARDS, [...PORTS.keys(), 'all']), (config) => {
    const names = [...(config.https ?? []), ...config.rules.flatMap((rule) => rule.names)];
    const isRefused =
      names.some(({ wildcard }) => refused.wildcards.includes(wildcard)) ||
      config.rules.flatMap(({ ports }) => ports).some((port) => refused.ports.includes(port));

    expect(errorsAndWarnings(rendered(backEnd, config)).includes('error invalid-value')).toBe(isRefused);
  });
  fc.assert(property, { seed: 13, numRuns: 20 });
});
