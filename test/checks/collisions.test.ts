import { describe, expect, it } from 'vitest';
import { support } from '../support/render';
import { findingsOf, including, manifest, testsOf, withInstance } from './findings-of';

const policy = (name: string, namespace?: string) =>
  manifest('networking.k8s.io/v1', 'NetworkPolicy', name, { spec: { podSelector: {} } }, namespace);
const core = (kind: string, name: string, more?: object) => manifest('v1', kind, name, more);
const fleet = (...instances: object[]) => withInstance({}, {}, { instances });
const supplemental = (name: string) => ({
  supplementalPolicies: [{ name, ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] }],
});

describe('duplicate-object', () => {
  const { finds, accepts } = testsOf('duplicate-object');
  finds('an instance twice, once', fleet(support(), support()), 'error', 'instances[1].name', 'instances[0].name');
  finds('an object twice', including([core('ConfigMap', 'a'), core('ConfigMap', 'a')]), 'error', 'name', 'more.json:');
  const scalers = ['v1', 'v2'].map((version) => manifest(`autoscaling/${version}`, 'HorizontalPodAutoscaler', 'a'));
  finds('one object in two versions', including(scalers), 'error', 'name');
  finds('a copy of a rendered policy', including([policy('support.base')]), 'error', 'metadata.name');
  const deployment = manifest('apps/v1', 'Deployment', 'openclaw-operator', {}, 'openclaw-operator-system');
  finds("a copy of the operator's object", including([deployment], {}), 'error', 'name', "operator's own");
  accepts('one name in two namespaces', fleet(support(), support({}, { namespace: 'other' })));
  accepts('one kind in two groups', including([manifest('a.io/v1', 'Thing', 'a'), manifest('b.io/v1', 'Thing', 'a')]));
  accepts('a reserved name, which has its own rule', withInstance({}, supplemental('base')));
});

describe('reserved-policy-name', () => {
  const { finds, accepts } = testsOf('reserved-policy-name');
  finds('base', withInstance({}, supplemental('base')), 'error', 'supplementalPolicies[0].name', 'support.base');
  const unrendered = withInstance({}, { ...supplemental('metrics'), policy: 'operator' });
  finds('metrics, where no such policy is rendered', unrendered, 'error', 'name');
  accepts('a name that ends so', withInstance({}, supplemental('database')));
});

describe('derived-name, for a NetworkPolicy', () => {
  const { finds, accepts } = testsOf('derived-name');
  finds("an instance's name", including([policy('support')]), 'error', 'metadata.name');
  accepts('that name in another namespace', including([policy('support', 'other')]));

  it('cannot be waived', () => {
    const waive = [{ rule: 'derived-name', reason: 'none is good enough' }];
    const rules = findingsOf({ ...including([policy('support')]), waive }).map(({ rule }) => rule);
    expect(rules).toContain('derived-name');
  });
});

describe('derived-name', () => {
  const { finds, accepts } = testsOf('derived-name');
  const beside = (name: string, spec = {}) => fleet(support(spec), support({}, { name }));
  const browser = { chromium: { enabled: true, persistence: { enabled: true } } };
  finds("the browser's Service", beside('support-cdp'), 'error', 'instances[1].name', 'agents/support.');
  finds("the browser's volume", beside('support-chromium', browser), 'error', 'name', 'support-chromium-data');
  accepts('that name while no such volume is made', beside('support-chromium'));
  accepts('a suffix of another kind', beside('support-config'));
  finds('an included ConfigMap', including([core('ConfigMap', 'support-config')]), 'error', 'name');
  finds(
    'an Ingress that would be deleted',
    including([manifest('networking.k8s.io/v1', 'Ingress', 'support')]),
    'error',
    'name',
  );
  const own = [core('PersistentVolumeClaim', 'support-data'), core('Secret', 'support-gateway-token')];
  finds('a claim that is not referred to', including(own.slice(0, 1)), 'error', 'name', 'existingClaim');
  const referring = withInstance({
    storage: { persistence: { existingClaim: 'support-data' } },
    gateway: { existingSecret: 'support-gateway-token' },
  });
  accepts('a claim and a Secret that it refers to', including(own, referring));
  const account = withInstance({ security: { rbac: { createServiceAccount: false, serviceAccountName: 'support' } } });
  accepts("the user's own ServiceAccount", including([core('ServiceAccount', 'support')], account));
  accepts('a kind of another group', including([manifest('serving.knative.dev/v1', 'Service', 'support')]));
  const atHome = support({}, { name: 'openclaw-operator-metrics', namespace: 'openclaw-operator-system' });
  finds("the operator's own Service", { instances: [atHome] }, 'error', 'instances[0].name', 'its own Service');
});

describe('overwritten-config-map', () => {
  const { finds, accepts } = testsOf('overwritten-config-map');
  const reading = (name: string) => withInstance({ config: { configMapRef: { name } } });
  finds("the operator's ConfigMap", reading('support-config'), 'warning', 'configMapRef.name');
  accepts('another ConfigMap', reading('support-settings'));
});

describe('name-too-long', () => {
  const { finds, accepts } = testsOf('name-too-long');
  const limits = { 45: { autoUpdate: { enabled: true } }, 36: { backup: { schedule: '0 2 * * *' } } };
  for (const [limit, spec] of Object.entries(limits)) {
    finds(`one past ${limit}`, withInstance(spec, { name: 'a'.repeat(+limit + 1) }), 'error', 'name', `past ${limit}`);
    accepts(`exactly ${limit}`, withInstance(spec, { name: 'a'.repeat(+limit) }));
  }
  accepts('52 with neither feature', withInstance({}, { name: 'a'.repeat(52) }));
});

describe('invalid-chart-value: operator name', () => {
  const { finds, accepts } = testsOf('invalid-chart-value');
  const named = (fullnameOverride: string, more = {}) => ({ operator: { values: { fullnameOverride, ...more } } });
  finds('a Service name of 64', named('a'.repeat(56)), 'error', 'fullnameOverride');
  finds('a release that starts with a digit', { operator: { release: '1st' } }, 'error', 'release');
  finds('a label cut at a dot', named('a', { nameOverride: `${'a'.repeat(62)}.b` }), 'error', 'nameOverride', 'label');
  accepts('a Service name of 63', named('a'.repeat(55)));
  accepts('a dot when there is no Service', named('a.b', { metrics: { enabled: false } }));
});

describe('invalid-chart-value: selector overridden', () => {
  const { finds, accepts } = testsOf('invalid-chart-value');
  const labelled = (podLabels: object) => ({ operator: { values: { podLabels } } });
  finds('a changed label', labelled({ 'control-plane': 'other' }), 'error', 'podLabels.control-plane');
  accepts('other labels, and the same value', labelled({ team: 'a', 'control-plane': 'controller-manager' }));
});

describe('object-too-large', () => {
  const { finds, accepts } = testsOf('object-too-large');
  const holding = (text: string) => including([core('ConfigMap', 'big', { data: { text } })]);
  const annotated = (bytes: number) => withInstance({ podAnnotations: { a: 'x'.repeat(bytes - 1) } });
  finds('annotations one byte over', annotated(262_145), 'error', 'spec.podAnnotations');
  finds('only a large object at the limit of annotations', annotated(262_144), 'warning', 'name');
  finds('a ConfigMap over 1 MiB', holding('x'.repeat(1_048_577)), 'error', 'name', '1,048,576');
  finds(
    'an instance too large for etcd',
    withInstance({ config: { raw: { a: 'x'.repeat(1_600_000) } } }),
    'error',
    'name',
  );
  finds('bytes, not characters', holding('語'.repeat(90_000)), 'warning', 'name', '--server-side');
  const argocd = { repoURL: 'https://git.example.com/a.git' };
  accepts('what Argo CD applies server-side', { ...holding('x'.repeat(300_000)), argocd });
  accepts('the built-in CRDs', {});
});
