import { describe, expect, it } from 'vitest';
import { instance, list, migrate, notes, object } from './migration';

const homeless = (manifest) => ({ ...manifest, metadata: { name: manifest.metadata.name } });
const kustomization = (more) => ({ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', ...more });
const inFlux = (group, kind, name, spec) =>
  object(`${group}.toolkit.fluxcd.io/v1`, kind, name, { spec }, { namespace: 'flux-system' });
const charts = inFlux('source', 'HelmRepository', 'charts', { url: 'oci://charts.example.com' });
const helmRelease = (spec = {}, chart = {}) =>
  inFlux('helm', 'HelmRelease', 'claw', {
    chart: {
      spec: {
        chart: 'openclaw-operator',
        version: '0.38.3',
        sourceRef: { kind: 'HelmRepository', name: 'charts' },
        ...chart,
      },
    },
    ...spec,
  });
const fluxSync = (spec) => inFlux('kustomize', 'Kustomization', 'agents', { path: './old/agents', ...spec });
const valuesIn = (name, data) => object('v1', 'ConfigMap', name, { data }, { namespace: 'flux-system' });
const application = (name, namespace, spec) =>
  object(
    'argoproj.io/v1alpha1',
    'Application',
    name,
    { spec: { destination: { name: 'in-cluster', namespace }, ...spec } },
    { namespace: 'argocd' },
  );
const chartSource = (helm, more = {}) => ({ chart: 'openclaw-operator', targetRevision: '0.39.0', helm, ...more });

const fromFolder = (files, choices = {}) =>
  migrate(Object.fromEntries(Object.entries(files).map(([path, content]) => [`old/${path}`, content])), {
    manifests: ['old'],
    ...choices,
  });

describe('a Flux folder', () => {
  it('follows the bases of a kustomization, and passes over a file that is commented out', () => {
    const { errors, environment } = fromFolder({
      'prod/kustomization.yaml': kustomization({ namespace: 'team', bases: ['../base'] }),
      'base/kustomization.yaml': kustomization({ resources: ['support.yaml', 'later.yaml'] }),
      'base/support.yaml': homeless(instance()),
      'base/later.yaml': '---\n# kind: ConfigMap\n',
    });
    expect(errors).toEqual([]);
    expect(environment()).toMatchObject({ instances: [{ name: 'support', namespace: 'team' }] });
    expect(environment().include ?? []).toEqual([]);
  });

  it('reports a file that does not parse once, and not as missing too', () => {
    const { errors } = fromFolder({
      'kustomization.yaml': kustomization({ resources: ['support.yaml'] }),
      'support.yaml': 'kind: [',
    });
    expect(errors).toEqual([expect.stringMatching(/^parse-error /)]);
  });

  it("gives one operator, with its HelmRelease's values, and none of Flux's own objects", () => {
    const { errors, notices, environment, synth } = fromFolder({
      'flux-system/gotk-components.yaml': object('apps/v1', 'Deployment', 'helm-controller'),
      'flux-system/kustomization.yaml': kustomization({ resources: ['gotk-components.yaml'], patches: [] }),
      'sync.yaml': fluxSync({ prune: true }),
      'operator/kustomization.yaml': kustomization({ resources: ['release.yaml'] }),
      'operator/release.yaml': list(charts, helmRelease({ targetNamespace: 'ops', values: { replicaCount: 2 } })),
      'agents/kustomization.yaml': kustomization({ namespace: 'team', resources: ['../base', 'keys.yaml'] }),
      'agents/keys.yaml': object('v1', 'Secret', 'api-keys', { data: { A: 'ENC[AES256_GCM,data:YQ==]' }, sops: {} }),
      'agents/unlisted.yaml': instance({}, { name: 'unlisted' }),
      'base/kustomization.yaml': kustomization({ resources: ['support.yaml', 'notes.yaml'] }),
      'base/support.yaml': homeless(instance()),
      'base/notes.yaml': notes,
    });

    expect(errors).toEqual([]);
    expect(environment()).toMatchObject({
      operator: { version: '0.38.3', release: 'ops-claw', namespace: 'ops', values: { replicaCount: 2 } },
      instances: [{ name: 'support', namespace: 'team' }],
      include: ['included/team/configmap.notes.yaml'],
    });
    expect(notices).toMatch(/Not taken as manifests: old\/agents\/unlisted.yaml, old\/flux-system/);
    expect(notices).toMatch(
      /Kustomization flux-system\/agents, HelmRelease flux-system\/claw and HelmRepository .* Do not just delete/,
    );
    expect(notices).toContain('The Secret team/api-keys is left out');
    expect(synth().ok).toBe(true);
  });

  it('layers values as Flux does, and keeps a null that removes a default', () => {
    const valuesFrom = [
      { kind: 'ConfigMap', name: 'values' },
      { kind: 'ConfigMap', name: 'values', valuesKey: 'count', targetPath: 'replicaCount' },
    ];
    const text = 'logLevel: debug\nreplicaCount: 2\nresources: { limits: { cpu: 1, memory: 1Gi } }';
    const release = helmRelease({ releaseName: 'mine', valuesFrom, values: { resources: { limits: { cpu: null } } } });

    const { environment } = fromFolder({
      'a.yaml': list(release, valuesIn('values', { 'values.yaml': text, count: '3' })),
    });

    expect(environment().operator).toEqual({
      version: '0.38.3',
      release: 'mine',
      namespace: 'flux-system',
      values: { logLevel: 'debug', replicaCount: 3, resources: { limits: { cpu: null, memory: '1Gi' } } },
    });
    expect(environment().include).toBeUndefined();
  });

  it('takes the version from an OCIRepository, and the namespace from targetNamespace', () => {
    const source = inFlux('source', 'OCIRepository', 'oci', {
      url: 'oci://a.example.com/openclaw-operator',
      ref: { tag: '0.39.0' },
    });
    const release = inFlux('helm', 'HelmRelease', 'claw', { chartRef: { kind: 'OCIRepository', name: 'oci' } });

    const { environment } = fromFolder({
      'a.yaml': list(source, release, fluxSync({ targetNamespace: 'team' })),
      'agents/a.yaml': instance(),
    });

    expect(environment()).toMatchObject({ operator: { version: '0.39.0' }, instances: [{ namespace: 'team' }] });
  });

  it('keeps another chart, and the source that it shares', () => {
    const other = { ...helmRelease({}, { chart: 'redis' }), metadata: { name: 'redis', namespace: 'flux-system' } };
    const { environment } = fromFolder({ 'claw.yaml': helmRelease(), 'more.yaml': list(charts, other) });
    expect(environment().include).toEqual(['old/more.yaml']);
  });

  it('takes from flags what it cannot read', () => {
    const release = helmRelease({ valuesFrom: [{ kind: 'Secret', name: 'values' }] }, { version: '>=0.38' });
    const files = { 'a.yaml': release, 'values.yaml': { replicaCount: 4 } };
    const { environment } = fromFolder(files, { values: 'old/values.yaml', operatorVersion: '0.39.0' });
    expect(environment().operator).toMatchObject({ version: '0.39.0', release: 'claw', values: { replicaCount: 4 } });
  });
});

describe('an Argo CD folder', () => {
  it("gives the Application's values, and its namespace to what has none", () => {
    const helm = {
      valueFiles: ['$repo/old/values/prod.yaml'],
      values: 'logLevel: debug\nreplicaCount: 2',
      parameters: [
        { name: 'replicaCount', value: '3' },
        { name: 'podLabels.example\\.com/tier', value: '1', forceString: true },
      ],
    };
    const { errors, environment, synth } = fromFolder({
      'root.yaml': application('root', 'argocd', { source: { path: 'old' } }),
      'apps/claw.yaml': application('claw', 'ops', { sources: [{ ref: 'repo' }, chartSource(helm)] }),
      'apps/agents.yaml': application('agents', 'team', { source: { path: 'old/agents' } }),
      'apps/shop.yaml': application('shop', 'shop', { source: { path: 'elsewhere' } }),
      'values/prod.yaml': { logLevel: 'error', nodeSelector: { pool: 'system' } },
      'agents/a.yaml': list(homeless(instance()), instance({}, { name: 'other' })),
    });

    expect(errors).toEqual([]);
    expect(environment().operator).toEqual({
      version: '0.39.0',
      release: 'claw',
      namespace: 'ops',
      values: {
        logLevel: 'debug',
        nodeSelector: { pool: 'system' },
        replicaCount: 3,
        podLabels: { 'example.com/tier': '1' },
      },
    });
    expect(environment()).toMatchObject({
      instances: [{ namespace: 'team' }, { namespace: 'agents' }],
      include: ['old/apps/shop.yaml'],
    });
    expect(synth().ok).toBe(true);
  });

  it('takes valuesObject in place of values, as Argo CD does', () => {
    const helm = { releaseName: 'mine', values: 'logLevel: debug', valuesObject: { replicaCount: 2 } };
    const { operator } = fromFolder({
      'a.yaml': application('claw', 'ops', { source: chartSource(helm) }),
    }).environment();
    expect([operator.release, operator.values]).toEqual(['mine', { replicaCount: 2 }]);
  });
});

const withHelm = (helm) => ({ 'a.yaml': application('claw', 'ops', { source: chartSource(helm) }) });

it.each([
  ['a range of versions', { 'a.yaml': helmRelease({}, { version: '0.x' }) }, '--operator-version'],
  ['values in a Secret', { 'a.yaml': helmRelease({ valuesFrom: [{ kind: 'Secret', name: 'a' }] }) }, '--values'],
  ['a post-renderer', { 'a.yaml': helmRelease({ postRenderers: [{}] }) }, 'spec.postRenderers'],
  ['a misspelt value', { 'a.yaml': helmRelease({ values: { replicas: 2 } }) }, 'replicaCount'],
  [
    'a secret among the values',
    { 'a.yaml': list(notes, helmRelease({ values: { podAnnotations: { token: 'hunter2' } } })) },
    'plain-text-secret',
  ],
  ['a values file of the chart', withHelm({ valueFiles: ['values-ha.yaml'] }), 'valueFiles[0]'],
  ['a parameter for a list', withHelm({ parameters: [{ name: 'watchNamespaces[0]', value: 'a' }] }), 'parameters[0]'],
  ['values that do not parse', withHelm({ values: 'a: [' }), 'parse-error'],
  ['two installs', { 'a.yaml': helmRelease(), 'b.yaml': helmRelease() }, 'one cluster'],
  ['a patch', { 'kustomization.yaml': kustomization({ patches: [] }) }, 'kubectl kustomize old'],
  ['a remote base', { 'kustomization.yaml': kustomization({ resources: ['https://example.com/a'] }) }, 'not among'],
  [
    'a loop',
    { 'kustomization.yaml': { resources: ['a'] }, 'a/kustomization.yaml': { resources: ['.'] } },
    'back to itself',
  ],
  ['variables of Flux', { 'a.yaml': fluxSync({ postBuild: {} }), 'agents/a.yaml': instance() }, 'flux build'],
  ['a plugin', { 'a.yaml': application('a', 'a', { source: { path: 'old', plugin: {} } }) }, 'argocd app manifests a'],
])('%s stops init before it writes anything, at its line and with the way on', (_what, files, words) => {
  const { errors, created } = fromFolder(files);
  expect(created).toEqual({});
  expect(errors).toContainEqual(expect.stringContaining(words));
  expect(errors).toContainEqual(expect.stringMatching(/^\S+ old\/\S+yaml:\d+/));
});
