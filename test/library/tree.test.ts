import { ApiObject, App, Chart, JsonPatch, Lazy, Testing, YamlOutputType } from 'cdk8s';
import * as plus from 'cdk8s-plus-28';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { Environment, Instance, render } from '../../src/index';
import { readTree, tempFolder } from '../support/command';
import { ADMITS_NAMESPACE } from '../support/operator-access';
import { objectsIn, support } from '../support/render';
import { byKey, errorsOf, newChart, renderApp } from './app';

expect.extend(matchers);

const argocd = { repoURL: 'https://git.example.com/infra.git' };
const operator = { install: false };
const lazy = (value: unknown) => Lazy.any({ produce: () => value });
const remove = ({ node }) => node.scope.node.tryRemoveChild(node.id);
const label = JsonPatch.add('/metadata/labels', { patched: 'yes' });
const configMap = (metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'notes', namespace: 'agents', ...metadata },
  data: { owner: 'TOKEN' },
});
const SUPPORT = 'OpenClawInstance/agents/support';

describe('the constructs that stand for the props of an Environment', () => {
  const props = { operator, instances: [support()] };

  it('can be given a sibling', () => {
    const twin = (prod) =>
      new Instance(prod.findInstance('agents/support').node.scope, 'Twin', support({}, { name: 'twin' }));
    expect(byKey(renderApp(twin, props).objects)).toHaveProperty(['OpenClawInstance/agents/twin']);
  });

  it('can be replaced by a construct of the same name', () => {
    const result = renderApp((prod) => {
      remove(prod.findInstance('agents/support'));
      expect(prod.findInstance('agents/support')).toBeUndefined();
      const instance = new Instance(prod, 'Support', support({}, { labels: { made: 'anew' } }));
      expect(prod.findInstance('agents/support')).toBe(instance);
    }, props);
    expect(byKey(result.objects)[SUPPORT].metadata.labels).toEqual({ made: 'anew' });
  });

  it('take all their objects with them when they are removed', () => {
    const { objects } = renderApp((prod) => remove(prod.argocd), { ...props, argocd });
    expect(byKey(objects)).toHaveProperty([SUPPORT]);
    expect(objects.filter(({ apiVersion }) => apiVersion.startsWith('argoproj.io/'))).toEqual([]);
  });

  it('are patched apart where two API groups have one kind', () => {
    const gateway = (group: string) => ({
      apiVersion: `${group}/v1`,
      kind: 'Gateway',
      metadata: { name: 'edge', namespace: 'agents' },
    });
    const { objects } = renderApp(
      (prod) =>
        prod.node
          .findAll()
          .find(({ apiGroup }) => apiGroup === 'b.example.com')
          .addJsonPatch(label),
      { ...props, objects: [gateway('a.example.com'), gateway('b.example.com')] },
    );
    expect(objects.filter(({ metadata }) => metadata.labels?.patched)).toMatchObject([gateway('b.example.com')]);
  });
});

it('keeps the policies of an instance whose own object is removed', () => {
  const { objects } = renderApp((prod) => remove(new Instance(prod, 'Support', support()).apiObject), { operator });
  expect(objects.map(({ metadata }) => metadata.name).sort()).toEqual(['agents', 'support.base', 'support.base.ipv6']);
});

describe('an edit of metadata', () => {
  it('adds a finalizer to those that the object has', () => {
    const { objects } = renderApp(
      (prod) =>
        prod.node
          .findAll()
          .find(({ kind }) => kind === 'ConfigMap')
          .metadata.addFinalizers('example.com/added'),
      { objects: [configMap({ finalizers: ['example.com/own'] })] },
    );
    const { finalizers } = byKey(objects)['ConfigMap/agents/notes'].metadata;
    expect(finalizers).toEqual(['example.com/own', 'example.com/added']);
  });

  it("sees a label of the props, and can set it back to the chart's", () => {
    const chart = newChart({ labels: { team: 'platform' } });
    const { metadata } = new Instance(chart, 'Support', support({}, { labels: { team: 'sales' } })).apiObject;
    expect(metadata.getLabel('team')).toBe('sales');
    metadata.addLabel('team', 'platform');
    expect(byKey(Testing.synth(chart))[SUPPORT].metadata.labels).toEqual({ team: 'platform' });
  });
});

describe('an instance whose name and namespace are lazy', () => {
  const connected = (props: any, instanceDefaults?: unknown) =>
    renderApp(
      (prod) => {
        const metadata = { name: 'portal', namespace: 'agents' };
        const portal = new plus.Deployment(prod, 'Portal', { metadata, containers: [{ image: 'portal:1' }] });
        portal.connections.allowTo(new Instance(prod, 'Support', props), {
          isolation: plus.PodConnectionsIsolation.POD,
          ports: [plus.NetworkPolicyPort.tcp(18790)],
        });
      },
      instanceDefaults ? { instanceDefaults } : {},
    );

  it('is rendered, and is a peer for cdk8s-plus', () => {
    const result = connected(support(ADMITS_NAMESPACE, { name: lazy('support'), namespace: lazy('agents') }));
    expect(errorsOf(result)).toEqual([]);
    expect(result.objects).toAllow('agents/portal', 'agents/support', 'gateway');
  });

  it('takes a lazy namespace from instanceDefaults into the selector', () => {
    const { objects } = connected(support({}, { namespace: undefined }), { namespace: lazy('agents') });
    const [{ to }] = objects.find(({ metadata }) => metadata.name.startsWith('allowegress')).spec.egress;
    expect(to[0].namespaceSelector).toEqual({ matchLabels: { 'kubernetes.io/metadata.name': 'agents' } });
  });

  it('is no selector for every agent when its props are lazy as a whole', () => {
    expect(errorsOf(connected(lazy(support())))).toEqual([expect.stringMatching(/needs the name.* of prod\/Support/)]);
  });
});

describe("an App's resolver", () => {
  const resolvedBy = (resolve, props) =>
    byKey(renderApp(() => undefined, props, new App({ resolvers: [{ resolve }] })).objects);

  it('is told the object and the key of what the props list', () => {
    const objects = resolvedBy(
      (context) => context.value === 'TOKEN' && context.replaceValue([context.obj.name, ...context.key].join('.')),
      { objects: [configMap()], instances: [support({}, { labels: { owner: 'TOKEN' } })] },
    );
    expect(objects['ConfigMap/agents/notes'].data.owner).toBe('notes.data.owner');
    expect(objects[SUPPORT].metadata.labels.owner).toBe('support.labels.owner');
  });

  it('acts on the objects that a lazy value brings', () => {
    const objects = resolvedBy(
      (context) => context.obj.kind === 'ConfigMap' && context.value === 'TOKEN' && context.replaceValue('sales'),
      { objects: lazy([configMap()]) },
    );
    expect(objects['ConfigMap/agents/notes'].data.owner).toBe('sales');
  });
});

describe("the user's own validations", () => {
  it.each([
    ['render', (app) => Object.values(render(app).files).flatMap(objectsIn)],
    ['Testing.synth', (app) => Testing.synth(app.charts[0])],
    ['app.synth()', (app) => (app.synth(), Object.values(readTree(app.outdir)).flatMap(objectsIn))],
  ])('may edit objects under %s', (_way, objectsOf) => {
    const app = new App({ outdir: tempFolder() });
    const prod = new Environment(app, 'prod', { operator });
    const edited = [new Instance(prod, 'Support', support()).apiObject, new ApiObject(prod, 'Notes', configMap())];
    for (const { node, metadata } of edited) node.addValidation({ validate: () => (metadata.addLabel('a', 'b'), []) });
    expect(objectsOf(app).filter(({ metadata }) => metadata.labels?.a)).toHaveLength(2);
  });

  it('share one build when each reads its object', () => {
    let builds = 0;
    const counted = Lazy.any({ produce: () => ((builds += 1), {}) });
    const validating = (prod) => {
      for (const name of ['a', 'b', 'c', 'd']) {
        const { node, apiObject } = new Instance(prod, name, support({}, { name }));
        node.addValidation({ validate: () => (apiObject.toJson().spec ? [] : ['no spec']) });
      }
    };
    expect(errorsOf(renderApp(validating, { operator, namespaces: counted }))).toEqual([]);
    expect(builds).toBe(2);
  });
});

describe('app.synth()', () => {
  const { FILE_PER_RESOURCE, FOLDER_PER_CHART_FILE_PER_RESOURCE } = YamlOutputType;

  it.each([
    [Environment, FILE_PER_RESOURCE],
    [Chart, FILE_PER_RESOURCE],
    [Chart, FOLDER_PER_CHART_FILE_PER_RESOURCE],
  ])('refuses to write the policy of one agent over that of its namesake (%#)', (Scope, yamlOutputType) => {
    const app = new App({ outdir: tempFolder(), yamlOutputType });
    const scope = new Scope(app, 'prod');
    for (const namespace of ['sales', 'legal']) new Instance(scope, namespace, support({}, { namespace }));
    expect(() => app.synth()).toThrow(/NetworkPolicy legal\/support\.base of prod over sales\/support\.base/);
    expect(app.synthYaml()).toContain('namespace: legal');
  });

  it('does not validate the whole App again for each Environment', () => {
    const validationsWith = (count: number): number => {
      const app = new App({ outdir: tempFolder() });
      let calls = 0;
      app.node.addValidation({ validate: () => ((calls += 1), []) });
      for (let index = 0; index < count; index++) new Environment(app, `cluster-${index}`, { operator });
      app.synth();
      return calls;
    };
    expect(validationsWith(5)).toBe(validationsWith(1));
  });
});
