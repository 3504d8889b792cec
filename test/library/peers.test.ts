import { App, JsonPatch, Testing } from 'cdk8s';
import * as plus28 from 'cdk8s-plus-28';
import * as plus31 from 'cdk8s-plus-31';
import { describe, expect, it } from 'vitest';
import { findingsOf, Instance, Operator } from '../../src/index';
import { namespace, pod, tcp } from '../network/networks';
import { networkOf } from '../support/network';
import { support } from '../support/render';
import { byKey, newChart } from './app';

const GATEWAY = tcp(18790);

const admitting = (peer, more = {}) =>
  support({}, { supplementalPolicies: [{ name: 'in', ingress: [{ from: [peer], ports: ['gateway'] }] }], ...more });

const bystanders = [namespace('portal', { team: 'web' }), pod('portal/ui'), pod('portal/batch'), pod('other/ui')];

/** The workloads of other namespaces that reach the instance's gateway, judged by their rendered labels. */
function admitted(...charts) {
  const network = networkOf([...charts.flatMap((chart) => Testing.synth(chart)), ...bystanders]);
  const [instance] = network.find('agents/support');
  return network.parts.workloads
    .filter(
      (workload) => workload.namespace !== 'agents' && network.portsOfSide(workload, instance, 'ingress').has(GATEWAY),
    )
    .map(({ namespace, name }) => `${namespace}/${name}`)
    .sort();
}

describe.each([
  ['cdk8s-plus-28', plus28],
  ['cdk8s-plus-31', plus31],
])('a peer from %s', (_name, plus: any) => {
  const deployment = (chart, name, namespace?) =>
    new plus.Deployment(chart, name, { metadata: { name, namespace }, containers: [{ image: 'web:1' }] });
  const ui = (chart, namespaces?) => plus.Pods.select(chart, 'Pods', { labels: { app: 'ui' }, namespaces });

  it.each([
    ['a Deployment', (c) => (deployment(c, 'twin', 'portal'), deployment(c, 'web', 'portal')), ['portal/web']],
    ['pods in named namespaces', (c) => ui(c, plus.Namespaces.select(c, 'N', { names: ['portal'] })), ['portal/ui']],
    ['pods in every namespace', (c) => ui(c, plus.Namespaces.all(c, 'N')), ['other/ui', 'portal/ui']],
    ["pods in the instance's namespace", (c) => ui(c), []],
    [
      'labelled namespaces',
      (c) => plus.Namespaces.select(c, 'N', { labels: { team: 'web' } }),
      ['portal/batch', 'portal/ui'],
    ],
    ['every namespace', (c) => plus.Namespaces.all(c, 'N'), ['other/ui', 'portal/batch', 'portal/ui']],
    ['a Namespace', (c) => new plus.Namespace(c, 'N', { metadata: { name: 'other' } }), ['other/ui']],
  ])('admits %s and no others', (_peer, peerIn, expected) => {
    const chart = newChart();
    new Instance(chart, 'Support', admitting(peerIn(chart)));
    expect(admitted(chart)).toEqual(expected);
  });

  it('admits a Deployment that has its namespace from another chart', () => {
    const app = new App();
    const [web, agents] = [newChart({ namespace: 'portal' }, app, 'web'), newChart({}, app)];
    new Instance(agents, 'Support', admitting(deployment(web, 'web')));
    expect(admitted(web, agents)).toEqual(['portal/web']);
  });

  it('admits an address range, less its exceptions', () => {
    const chart = newChart();
    new Instance(
      chart,
      'Support',
      admitting(plus.NetworkPolicyIpBlock.ipv4(chart, 'Office', '192.0.2.0/24', ['192.0.2.128/25'])),
    );
    expect(byKey(Testing.synth(chart))['NetworkPolicy/agents/support.in'].spec.ingress[0].from).toEqual([
      { ipBlock: { cidr: '192.0.2.0/24', except: ['192.0.2.128/25'] } },
    ]);
  });

  it.each([
    ['alone', (chart, namespaces) => namespaces],
    ['under pods', ui],
  ])('is an error, and never everyone, with an empty list of names %s', (_where, peerIn) => {
    const chart = newChart();
    new Instance(chart, 'Support', admitting(peerIn(chart, plus.Namespaces.select(chart, 'N', { names: [] }))));
    expect(() => Testing.synth(chart)).toThrow(/invalid-value.*values/);
  });

  it.each(['Pods', 'Namespaces'])('is an error, and never everyone, with a label of %s that is undefined', (kind) => {
    const chart = newChart();
    new Instance(chart, 'Support', admitting(plus[kind].select(chart, 'N', { labels: { team: undefined } })));
    expect(() => Testing.synth(chart)).toThrow(/invalid-value.*matchLabels.team is empty/);
  });
});

describe('an instance as a peer', () => {
  const calling = (more = {}) =>
    ({
      ...support(),
      name: 'caller',
      supplementalPolicies: [{ name: 'out', egress: [{ to: [{ instance: 'agents/support' }], ports: ['gateway'] }] }],
      ...more,
    }) as any;
  const portsCalled = (chart) =>
    byKey(Testing.synth(chart))['NetworkPolicy/agents/caller.out'].spec.egress[0].ports.map(({ port }) => port);
  const withoutProxy = support({ gateway: { enabled: false } });

  it('may be made later, even after the findings were asked for', () => {
    const chart = newChart();
    new Instance(chart, 'Caller', calling());
    expect(findingsOf(chart)).toContainEqual(expect.objectContaining({ rule: 'unknown-peer' }));
    new Instance(chart, 'Support', support());
    expect(portsCalled(chart)).toEqual([18790]);
  });

  it('may be a construct of another chart, whose patches count', () => {
    const app = new App();
    const [first, second] = [newChart({}, app, 'first'), newChart({}, app, 'second')];
    const peer = new Instance(second, 'Support', support());
    new Instance(first, 'Caller', support({}, { name: 'caller' })).connections.allowTo(peer, {
      ports: ['gateway'],
      name: 'out',
    });
    peer.apiObject.addJsonPatch(JsonPatch.add('/spec/gateway', { enabled: false }));
    expect(portsCalled(first)).toEqual([18789]);
    expect(byKey(Testing.synth(second))).toHaveProperty(['NetworkPolicy/agents/support.from-caller']);
  });

  it("is the chart's own, where two environments have one of that name", () => {
    const app = new App();
    const [prod, staging] = [newChart({}, app, 'prod'), newChart({}, app, 'staging')];
    new Instance(prod, 'Support', support());
    new Instance(staging, 'Support', withoutProxy);
    for (const chart of [prod, staging]) new Instance(chart, 'Caller', calling());
    expect([portsCalled(prod), portsCalled(staging)]).toEqual([[18790], [18789]]);
  });

  it('is unknown by its name alone in another chart', () => {
    const app = new App();
    const [prod, staging] = [newChart({}, app, 'prod'), newChart({}, app, 'staging')];
    for (const chart of [prod, staging]) new Operator(chart, 'Operator');
    new Instance(staging, 'Support', support());
    new Instance(prod, 'Caller', calling());
    expect(() => Testing.synth(prod)).toThrow(/unknown-peer/);
  });
});
