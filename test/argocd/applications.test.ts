import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { support } from '../support/render';
import { argocd, synced } from './output';

const named = (name: string, namespace = 'agents', more = {}) => support({}, { name, namespace, ...more });
const INCLUDED = {
  'more.yaml': {
    apiVersion: 'v1',
    kind: 'List',
    items: [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'notes', namespace: 'portal' } },
      { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'agents' }, value: 1 },
    ],
  },
};
const mixed = (more = {}) =>
  synced(
    {
      clusterDefaults: { env: [{ name: 'TZ', value: 'UTC' }] },
      instances: [named('a'), named('b', 'agents-2'), named('c', 'lab', { application: 'agents' })],
      include: ['more.yaml'],
      ...more,
    },
    INCLUDED,
  );

test('every file belongs to exactly one Application, and every Application has a file', () => {
  const { files, ownersOf, applications } = mixed();
  const owners = Object.keys(files).map(ownersOf);
  expect(owners.filter((each) => each.length !== 1)).toEqual([]);
  expect(new Set(owners.flat())).toEqual(new Set(applications));
  for (const { spec } of applications) expect(spec.source.directory).toEqual({ recurse: true });
});

describe('the project', () => {
  const kindOf = ({ apiVersion, kind }: any) => `${apiVersion.includes('/') ? apiVersion.split('/')[0] : ''}/${kind}`;
  const listed = (list: any[]) => new Set(list.map(({ group, kind }) => `${group}/${kind}`));

  test('allows all that is rendered and what leads to its pods, and nothing else', () => {
    const result = mixed();
    const all = [...result.objects, ...result.crds];
    const namespaced = all.filter(({ metadata }) => metadata.namespace);
    const { spec } = result.find('AppProject');
    expect(spec.sourceRepos).toEqual([argocd.repoURL]);
    expect(listed(spec.namespaceResourceWhitelist)).toEqual(
      new Set([...namespaced.map(kindOf), 'apps/StatefulSet', 'apps/ReplicaSet', '/Pod']),
    );
    expect(listed(spec.clusterResourceWhitelist)).toEqual(
      new Set(all.filter((o) => !namespaced.includes(o)).map(kindOf)),
    );
    expect(new Set(spec.destinations.map((each: any) => each.namespace))).toEqual(
      new Set(namespaced.map(({ metadata }) => metadata.namespace)),
    );
  });

  test.each([{}, { operator: { install: false } }, { argocd: { ...argocd, destination: { name: 'edge' } } }])(
    "allows each Application's destination, with %j",
    (more) => {
      const result = mixed(more);
      for (const { spec } of result.applications)
        expect(result.find('AppProject').spec.destinations).toContainEqual(spec.destination);
    },
  );

  test('still allows what is retiring', () => {
    const retiring = {
      namespaces: ['old'],
      kinds: [{ group: 'batch', kind: 'Job' }],
      clusterKinds: [{ group: 'storage.k8s.io', kind: 'StorageClass' }],
    };
    const { spec } = synced({ argocd: { ...argocd, retiring } }).find('AppProject');
    expect(spec.destinations).toContainEqual(expect.objectContaining({ namespace: 'old' }));
    expect(spec.namespaceResourceWhitelist).toContainEqual(retiring.kinds[0]);
    expect(spec.clusterResourceWhitelist).toContainEqual(retiring.clusterKinds[0]);
  });
});

test('the root stays in the cluster of Argo CD when the target is another', () => {
  const result = mixed({ argocd: { ...argocd, destination: { name: 'edge' } } });
  const local = result.applications.filter(({ spec }) => spec.destination.name !== 'edge');
  expect(local.map(({ metadata }) => metadata.name)).toEqual(['openclaw.prod.root']);
});

test('`application` moves an instance together with its policies', () => {
  const { applicationOf } = mixed();
  expect(applicationOf('OpenClawInstance', 'a').metadata.name).toBe('openclaw.prod.ns.agents');
  expect(applicationOf('OpenClawInstance', 'c').metadata.name).toBe('openclaw.prod.app.agents');
  expect(applicationOf('NetworkPolicy', 'c.base')).toBe(applicationOf('OpenClawInstance', 'c'));
});

test('adding an instance never moves another', () => {
  const instance = fc.record({
    name: fc.stringMatching(/^[a-c]{1,3}$/),
    namespace: fc.constantFrom('a', 'a-b', 'con'),
    application: fc.constantFrom(undefined, undefined, 'a', 'root'),
  });
  const fleets = fc.uniqueArray(instance, { selector: ({ name }) => name, minLength: 2, maxLength: 6 });
  fc.assert(
    fc.property(fleets, ([added, ...others]) => {
      const homes = (instances: object[]) => {
        const { applicationOf } = synced({ operator: { install: false }, instances });
        return others.map(({ name }) => applicationOf('OpenClawInstance', name).metadata.name);
      };
      expect(homes([added, ...others])).toEqual(homes(others));
    }),
    { seed: 4, numRuns: 15 },
  );
});

test('no text makes Argo CD skip a file', () => {
  const marker = '+argocd:skip-file-rendering';
  const spec = { workspace: { initialFiles: { 'a.md': `one\n# ${marker}\n` } }, config: { raw: { [marker]: marker } } };
  const result = synced({ instances: [support(spec, { annotations: { note: marker } })] });
  expect(Object.values(result.files).filter((text) => text.includes(marker))).toEqual([]);
  expect(result.find('OpenClawInstance').spec).toMatchObject(spec);
});

test.each(['kustomization', 'con', 'chart'])('an instance and a namespace named %s are plain files', (name) => {
  const { files, applicationOf } = synced({ instances: [named(name, name)] });
  expect(
    Object.keys(files).filter((path) => /\/(kustomization\.yaml|Chart\.yaml|con(\.yaml)?)(\/|$)/.test(path)),
  ).toEqual([]);
  expect(applicationOf('OpenClawInstance', name).metadata.name).toBe(`openclaw.prod.ns.${name}`);
});

test('long names stay distinct and fit in the tracking label', () => {
  const { applications } = synced({ instances: ['a', 'b'].map((end) => named('x', 'n'.repeat(62) + end)) });
  const names = applications.map(({ metadata }) => metadata.name);
  expect(new Set(names).size).toBe(4);
  for (const name of names) expect(name).toMatch(/^[a-z][a-z\d.-]{0,61}[a-z\d]$/);
});

test("the operator's ServiceMonitor does not select by the label that Argo CD 2 overwrites", () => {
  const result = synced({ operator: { values: { metrics: { serviceMonitor: { enabled: true } } } } });
  const { matchLabels } = result.find('ServiceMonitor').spec.selector;
  expect({ ...result.find('Service').metadata.labels, 'app.kubernetes.io/instance': 'overwritten' }).toMatchObject(
    matchLabels,
  );
});

test('namespaces are rendered unless they are managed elsewhere', () => {
  const rendered = (more: object) =>
    synced({ operator: { install: false }, instances: [named('a'), named('b', 'lab'), named('c', 'default')], ...more })
      .objects.filter(({ kind }) => kind === 'Namespace')
      .map(({ metadata }) => metadata.name)
      .sort();
  expect(rendered({})).toEqual(['agents', 'lab']);
  expect(rendered({ namespaces: { lab: { create: false } } })).toEqual(['agents']);
  expect(rendered({ createNamespaces: false })).toEqual([]);
});
