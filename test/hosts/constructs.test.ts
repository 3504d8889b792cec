import { App, JsonPatch, Testing } from 'cdk8s';
import { expect, test } from 'vitest';
import { Environment, findingsOf, Instance, SupplementalPolicy } from '../../src/index';
import { byKey } from '../library/app';
import { networkOf } from '../support/network';
import { support } from '../support/render';
import { BACK_ENDS, clusterFor, hostsOf, IMAGE } from './support';

function instanceIn(backEnd: string, https: unknown, spec = {}) {
  const chart = new Environment(new App(), 'prod', { cluster: clusterFor(backEnd), operator: { install: false } });
  const props: any = support({ image: IMAGE, ...spec }, { egress: { dns: 'cluster', https } });
  const written = () => Testing.synth(chart);
  return {
    instance: new Instance(chart, 'Support', props),
    written,
    hosts: () => hostsOf({ network: networkOf(written()) }),
  };
}

test.each(BACK_ENDS)('under %s, connections opens a host, and removing its policy closes it', (backEnd) => {
  const { instance, hosts } = instanceIn(backEnd, 'none');
  instance.connections.allowTo({ host: 'crm.example.com' }, { ports: [443] });

  expect(hosts()).toEqual(['crm.example.com']);
  expect(findingsOf(instance)).toEqual([]);
  expect(instance.node.tryRemoveChild('to-crm-example-com')).toBe(true);
  expect(hosts()).toEqual([]);
});

test.each(BACK_ENDS)('under %s, needed follows a patch of the instance', (backEnd) => {
  const { instance, hosts } = instanceIn(backEnd, ['needed'], {
    config: { raw: { agents: { defaults: { model: 'xai/grok' } } } },
  });
  instance.apiObject.addJsonPatch(JsonPatch.add('/spec/config/raw/channels', { telegram: {} }));

  expect(hosts()).toEqual(['api.telegram.org', 'api.x.ai']);
  expect(findingsOf(instance)).toEqual([]);
});

test('no FQDNNetworkPolicy is written when needed comes to no host', () => {
  expect(
    instanceIn('gke', ['needed'])
      .written()
      .map(({ kind }) => kind),
  ).not.toContain('FQDNNetworkPolicy');
});

test.each(BACK_ENDS)('under %s, policies has every policy of the agent that can be patched', (backEnd) => {
  const { instance, written } = instanceIn(backEnd, [{ host: 'api.example.com' }]);
  instance.connections.allowTo({ host: 'crm.example.com' }, { ports: [443] });
  const ingress = [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] as any;
  new SupplementalPolicy(instance.node.scope!, 'Portal', { instance, name: 'portal', ingress });

  const rendered = written().filter(
    ({ kind, metadata }) => kind.endsWith('Policy') && !metadata.name.endsWith('.ipv6'),
  );
  expect(rendered.length).toBeGreaterThan(3);
  expect(byKey(instance.policies.map((policy) => policy.toJson()))).toEqual(byKey(rendered));
});
