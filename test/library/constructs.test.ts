import { ApiObject, App, JsonPatch, Testing } from 'cdk8s';
import { describe, expect, it } from 'vitest';
import { ClusterDefaults, findingsOf, Instance, Operator, SupplementalPolicy } from '../../src/index';
import { readTree, tempFolder } from '../support/command';
import { objectsIn, QUIET_SPEC, renderEnv, support } from '../support/render';
import { byKey, newChart } from './app';

const portal = { name: 'portal', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] } as const;
const allowlist = { security: { networkPolicy: { allowedIngressNamespaces: ['ingress-nginx'] } } };

describe('the same objects as the command', () => {
  it.each(['static', 'operator'])('are written by app.synth() for a whole environment in %s mode', (policy) => {
    const operator = { release: 'claw', values: { replicaCount: 2, watchNamespaces: ['agents'] } };
    const clusterDefaults = { env: [{ name: 'TZ', value: 'UTC' }] };
    const instance = support(allowlist, { policy, supplementalPolicies: [portal] });
    const outdir = tempFolder();
    const app = new App({ outdir });
    const chart = newChart({}, app);
    new Operator(chart, 'Operator', operator);
    new ClusterDefaults(chart, 'Defaults', clusterDefaults);
    new Instance(chart, 'Support', instance);
    app.synth();

    const namespaces = { agents: { create: false } };
    const command = renderEnv({ operator, clusterDefaults, namespaces, instances: [instance] });
    const written = Object.values(readTree(outdir)).flatMap(objectsIn);
    expect(byKey(written)).toStrictEqual(byKey([...command.objects, ...command.crds]));
    expect(JSON.stringify(written.filter(({ rules }) => rules))).not.toContain('[]');
  });

  it('come from a SupplementalPolicy as from supplementalPolicies', () => {
    const [apart, inline] = [newChart(), newChart()];
    new SupplementalPolicy(apart, 'Portal', { ...portal, instance: new Instance(apart, 'Support', support()) });
    new Instance(inline, 'Support', support({}, { supplementalPolicies: [portal] }));
    expect(byKey(Testing.synth(apart))).toHaveProperty(['NetworkPolicy/agents/support.portal']);
    expect(byKey(Testing.synth(apart))).toStrictEqual(byKey(Testing.synth(inline)));
  });
});

describe('the same errors as the command', () => {
  it.each([
    ['a misspelt field', support({ security: { networkPolicy: { allowedIngressNamespace: ['a'] } } })],
    [
      'an empty list of peers',
      support({}, { supplementalPolicies: [{ name: 'a', ingress: [{ from: [], ports: [1] }] }] }),
    ],
    [
      'an unknown peer',
      support({}, { supplementalPolicies: [{ name: 'a', egress: [{ to: ['prometheus'], ports: [1] }] }] }),
    ],
    ['a missing namespace', { name: 'support', spec: QUIET_SPEC }],
    ['a name that is no name', support({}, { name: 'Not.A.Name' })],
  ])('stop every kind of synthesis, for %s', (_mistake, props: any) => {
    const errors = renderEnv({ instances: [props] }).findings.filter(({ severity }) => severity === 'error');
    const outdir = tempFolder();
    const app = new App({ outdir });
    const chart = newChart({}, app);
    const instance = new Instance(chart, 'Support', props);

    expect(errors).not.toEqual([]);
    expect(instance.node.validate()).toEqual(errors.map(({ rule, message }) => `${rule}: ${message}`));
    expect(() => Testing.synth(chart)).toThrow(errors[0].message);
    expect(() => app.synth()).toThrow(errors[0].message);
    expect(readTree(outdir)).toEqual({});
  });

  it.each([
    ['an Operator', (chart) => new Operator(chart, 'It', { values: { replicas: 2 } } as any), /replicas/],
    ['ClusterDefaults', (chart) => new ClusterDefaults(chart, 'It', { envs: [] } as any), /envs/],
    [
      'a SupplementalPolicy',
      (chart) =>
        new SupplementalPolicy(chart, 'It', {
          name: 'a',
          instance: new Instance(chart, 'A', support()),
          egres: [],
        } as any),
      /egres/,
    ],
  ])('come from the props of %s', (_construct, add, mention) => {
    const chart = newChart();
    add(chart);
    expect(() => Testing.synth(chart)).toThrow(mention);
    expect(findingsOf(chart)).toContainEqual(expect.objectContaining({ rule: 'unknown-field', severity: 'error' }));
  });
});

it('refuses a SupplementalPolicy for anything but an Instance, which would otherwise render nothing', () => {
  const chart = newChart();
  new SupplementalPolicy(chart, 'Portal', { ...portal, instance: { name: 'support' } } as any);
  expect(() => Testing.synth(chart)).toThrow(/not an Instance construct/);
});

it('gives warnings through findingsOf, and still synthesises', () => {
  const chart = newChart();
  const instance = new Instance(chart, 'Support', support({}, { annotations: { owner: '${TEAM}' } }));
  expect(findingsOf(instance)).toContainEqual(
    expect.objectContaining({ rule: 'unexpanded-variable', severity: 'warning' }),
  );
  expect(Testing.synth(chart)).not.toEqual([]);
});

describe("a chart's settings", () => {
  it('give an instance its namespace and labels, under its own', () => {
    const chart = newChart({ namespace: 'team', labels: { team: 'a', tier: 'chart' } });
    new Instance(chart, 'One', { name: 'one', spec: QUIET_SPEC, labels: { tier: 'own' } });
    new Instance(chart, 'Two', support());
    const objects = byKey(Testing.synth(chart));
    expect(objects['OpenClawInstance/team/one'].metadata.labels).toEqual({ team: 'a', tier: 'own' });
    expect(objects['NetworkPolicy/team/one.base'].metadata.labels).toMatchObject({ team: 'a' });
    expect(objects).toHaveProperty(['OpenClawInstance/agents/support']);
  });

  it("move none of the operator's objects, and put no cluster-scoped one in a namespace", () => {
    const keys = (props) => {
      const chart = newChart(props);
      new Operator(chart, 'Operator');
      new ClusterDefaults(chart, 'Defaults', {});
      return Object.keys(byKey(Testing.synth(chart)));
    };
    expect(keys({ namespace: 'team' })).toEqual(keys({}));
  });
});

describe("cdk8s's escape hatches", () => {
  it('patch and label our objects', () => {
    const chart = newChart();
    const object = ApiObject.of(new Instance(chart, 'Support', support({}, { labels: { tier: 'own' } })));
    object.addJsonPatch(JsonPatch.add('/spec/suspended', true));
    object.metadata.addLabel('tier', 'added');
    object.metadata.addAnnotation('owner', 'platform');
    expect(object.metadata.namespace).toBe('agents');
    expect(byKey(Testing.synth(chart))['OpenClawInstance/agents/support']).toMatchObject({
      metadata: { labels: { tier: 'added' }, annotations: { owner: 'platform' } },
      spec: { ...QUIET_SPEC, suspended: true },
    });
  });

  it('are seen by a validation that has run before', () => {
    const instance = new Instance(newChart(), 'Support', support());
    expect(instance.node.validate()).toEqual([]);
    ApiObject.of(instance).metadata.addAnnotation('mode', '0o17');
    expect(instance.node.validate()).toEqual([expect.stringContaining('metadata.annotations.mode')]);
  });
});
