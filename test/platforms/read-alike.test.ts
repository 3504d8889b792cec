import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { policy } from '../support/policies';
import { renderEnv, support } from '../support/render';
import { aws, azure, kubeRouter, standard, type Direction } from './plugin-models';

const rendered = (instance: object, environment: object = {}) =>
  renderEnv({ operator: { install: false }, instances: [instance], ...environment });

const policiesOn = (result: ReturnType<typeof renderEnv>, app = 'openclaw') =>
  result.objects.filter(
    ({ kind, spec }) => kind === 'NetworkPolicy' && spec.podSelector.matchLabels?.['app.kubernetes.io/name'] === app,
  );

/** The one answer of every plugin. Azure's runs no cluster that has IPv6. */
function answer(policies: any[], direction: Direction, address: string, port: number) {
  const readings = Object.entries({ standard, kubeRouter, aws, ...(!address.includes(':') && { azure }) });
  const answers = readings.map(([name, read]) => [name, read(policies, direction, address, port)] as const);
  expect(answers, `${direction} ${address} ${port}`).toEqual(readings.map(([name]) => [name, answers[0]![1]]));
  return answers[0]![1];
}

describe('the models of the plugins', () => {
  const out = (...egress: object[]) => [policy({ policyTypes: ['Egress'], egress })];
  const to = (port: number, ...blocks: object[]) => ({ to: blocks.map((ipBlock) => ({ ipBlock })), ports: [{ port }] });
  const PUBLIC_4 = { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] };

  test.each([
    ['Azure drops the isolation', azure, out(to(443, { cidr: '::/0' })), '169.254.169.254', 80],
    ['kube-router widens ::/0', kubeRouter, out(to(443, { cidr: '::/0', except: ['fc00::/7'] })), 'fd00:42::5', 443],
    [
      'kube-router merges the blocks of a rule',
      kubeRouter,
      out(to(443, { cidr: '10.0.0.0/8', except: ['10.50.0.0/24'] }, { cidr: '10.50.0.0/16' })),
      '10.50.0.10',
      443,
    ],
    ['Amazon denies every port', aws, out({ ports: [{ port: 53 }] }, to(443, PUBLIC_4)), '10.100.0.10', 53],
  ])('show what is known of them: %s', (_, read, policies, address, port) => {
    expect(read(policies, 'egress', address, port)).toBe(!standard(policies, 'egress', address, port));
  });
});

describe('every plugin reads the render alike', () => {
  // Each lies inside those before it that it overlaps.
  const RANGES = [
    ['0.0.0.0/0', '8.0.0.0/6', '10.0.0.0/7', '10.0.0.0/8', '10.50.0.0/16', '10.50.0.0/24', '10.50.0.8/29'],
    ['::/0', 'fc00::/7', 'fd00::/8', 'fd00::/12'],
    ['::/0', '2000::/3', '2001::/16'],
  ];
  const ADDRESSES = [
    '8.8.8.8',
    '10.0.0.1',
    '10.50.0.1',
    '10.50.0.10',
    '10.50.1.1',
    '11.0.0.1',
    '169.254.169.254',
  ].concat(['64:ff9b::a00:5', '2001::1', '2001:db8::1', '2600::1', 'fc00::1', 'fd00::1', 'fd99::10']);
  const block = fc
    .constantFrom(...RANGES)
    .chain((ranges) => fc.subarray(ranges, { minLength: 1, maxLength: 3 }))
    .map(([cidr, ...except]) => ({ cidr, ...(except.length > 0 && { except }) }));
  const peers = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.uniqueArray(block, { minLength: 1, maxLength: 3, selector: (each) => JSON.stringify(each) }),
    },
    { weight: 1, arbitrary: fc.constant('anywhere' as const) },
  );
  const rule = fc.record({
    direction: fc.constantFrom<Direction>('egress', 'egress', 'ingress'),
    peers,
    port: fc.constantFrom(443, 5432),
  });
  const PRIVATE = ['10.0.0.0/8', '169.254.0.0/16'];
  const ofHttps = {
    none: [],
    public: [
      { cidr: '0.0.0.0/0', except: PRIVATE },
      { cidr: '2000::/3', except: ['2001::/32'] },
    ],
    anywhere: 'anywhere',
  } as const;

  test('and as the config says it, whatever its blocks', () => {
    const config = fc.tuple(fc.array(rule, { maxLength: 4 }), fc.constantFrom('none', 'public', 'anywhere'));
    fc.assert(
      fc.property(config, ([rules, https]) => {
        const key = { ingress: 'from', egress: 'to' };
        const supplementalPolicies = rules.map(({ direction, peers, port }, index) => ({
          name: `p${index}`,
          [direction]: [{ [key[direction]]: peers, ports: [port] }],
        }));
        const policies = policiesOn(rendered(support({}, { egress: { https }, supplementalPolicies })));
        const meant = [...rules, { direction: 'egress' as const, peers: ofHttps[https], port: 443 }].map(
          ({ direction, peers, port }) => {
            const list = peers === 'anywhere' ? undefined : peers.map((ipBlock) => ({ ipBlock }));
            return policy({ policyTypes: ['Ingress', 'Egress'], [direction]: [{ to: list, ports: [{ port }] }] });
          },
        );
        for (const direction of ['ingress', 'egress'] as const)
          for (const address of ADDRESSES)
            for (const port of [443, 5432])
              expect(answer(policies, direction, address, port)).toBe(standard(meant, direction, address, port));
      }),
      { seed: 1, numRuns: 80 },
    );
  });

  test('beside the policy of the operator, and beside an included one', () => {
    const egress = [{ to: [{ cidr: '0.0.0.0/0', except: PRIVATE }], ports: [5432] }];
    const ofOperator = policy({ policyTypes: ['Egress'], egress: [{ ports: [{ port: 53 }] }] });
    const instance = (mode: string) => support({}, { policy: mode, supplementalPolicies: [{ name: 'db', egress }] });
    expect(answer([...policiesOn(rendered(instance('operator'))), ofOperator], 'egress', '10.100.0.10', 53)).toBe(true);
    const included = policy({ policyTypes: ['Egress'], egress: [{ ports: [{ port: 25 }] }] });
    expect(answer(policiesOn(rendered(support(), { objects: [included] })), 'egress', '10.1.1.1', 25)).toBe(true);
  });

  test("in the proxy's policy too", () => {
    const cluster = { hostEgress: 'proxy', proxy: { image: 'squid:6' } };
    const result = rendered(support({}, { egress: { https: [{ host: 'api.example.com' }] } }), { cluster });
    const open = ['8.8.8.8', '2600::1', '10.0.0.1', 'fd99::10', '169.254.169.254'].filter((address) =>
      answer(policiesOn(result, 'openclaw-egress-proxy'), 'egress', address, 443),
    );
    expect(open).toEqual(['8.8.8.8', '2600::1']);
  });
});

describe('https: public', () => {
  const reaches = (address: string, cluster = {}) =>
    answer(policiesOn(rendered(support(), { cluster })), 'egress', address, 443);

  test.each(['64:ff9b::a00:5', '64:ff9b:1::a00:5', '2002:a00:5::1', '2001::a00:5', '::a00:5', 'fd00:42::5'])(
    'leaves %s closed, which can lead to a private address',
    (address) => expect(reaches(address)).toBe(false),
  );

  test('takes in the public part of NAT64 where pods have only IPv6', () => {
    const addresses = ['64:ff9b::808:808', '64:ff9b::a00:5', '64:ff9b::a9fe:a9fe', '2600:1::5'];
    expect(addresses.filter((each) => reaches(each, { podCIDRs: ['2600:1::/56'] }))).toEqual(['64:ff9b::808:808']);
  });

  test('stays one block for each family while no other rule is in its way', () => {
    const blocks = policiesOn(rendered(support())).map(({ metadata, spec }) => [
      metadata.name,
      spec.egress.at(-1).to.map(({ ipBlock }: any) => ipBlock.cidr),
    ]);
    expect(blocks).toEqual([
      ['support.base', ['0.0.0.0/0']],
      ['support.base.ipv6', ['2000::/3']],
    ]);
  });
});

test('the IPv6 part of the base policy is pruned with the instance, and names the field behind each rule', () => {
  const { annotations } = rendered(support()).find('NetworkPolicy', 'support.base.ipv6').metadata;
  expect(annotations).toEqual({
    'argocd.argoproj.io/sync-wave': '-1',
    'cdk8s-openclaw/sources': 'a part of support.base\negress[0]: egress.dns\negress[1]: egress.https\n',
  });
});
