import { describe, expect, it } from 'vitest';
import { DEFAULT_VALUES } from '../../src/operator/chart/values';
import { builtInCrds } from '../../src/operator/crds';
import { renderEnv, support } from '../support/render';
import { findingsOf, including, manifest, testsOf, withInstance } from './findings-of';

const charted = (values: object) => ({ operator: { values } });
const onRelease = (version: string, spec = {}, more = {}) =>
  withInstance(spec, more, { operator: { install: false, version } });
const policyOff = { security: { networkPolicy: { enabled: false } } };
const metricsIngress = (fields: object) => ({ networking: { metricsIngress: fields } });
const openclaw = (kind: string, name: string, spec: object, namespace = '') =>
  manifest('openclaw.rocks/v1alpha1', kind, name, { spec }, namespace);

describe('unused-setting', () => {
  const { finds, accepts } = testsOf('unused-setting');
  const claim = { existingClaim: 'mine' };
  const scaled = { availability: { autoScaling: { enabled: true } } };
  const podSelector = { matchLabels: { app: 'prometheus' } };
  const unused: [string, string, object][] = [
    ['chromium.extraArgs', 'chromium.enabled', { chromium: { extraArgs: ['--a'] } }],
    ['probes.liveness.periodSeconds', 'enabled', { probes: { liveness: { enabled: false, periodSeconds: 5 } } }],
    [
      'metrics.serviceMonitor',
      'metrics.enabled',
      { observability: { metrics: { enabled: false, serviceMonitor: { enabled: true } } } },
    ],
    [
      'allowedIngressNamespaces',
      'enabled',
      { security: { networkPolicy: { enabled: false, allowedIngressNamespaces: ['a'] } } },
    ],
    ['backup.retentionDays', 'schedule', { backup: { retentionDays: 30 } }],
    [
      'backup.schedule',
      'no volume',
      { backup: { schedule: '0 2 * * *' }, storage: { persistence: { enabled: false } } },
    ],
    ['config.raw', 'configMapRef', { config: { raw: { a: false }, configMapRef: { name: 'mine' } } }],
    [
      'serviceAccountAnnotations',
      'createServiceAccount',
      { security: { rbac: { createServiceAccount: false, serviceAccountAnnotations: { a: 'b' } } } },
    ],
    ['persistence.size', 'existingClaim', { storage: { persistence: { ...claim, size: '5Gi' } } }],
    ['persistence.existingClaim', 'autoScaling', { ...scaled, storage: { persistence: { ...claim, size: '5Gi' } } }],
    [
      'chromium.persistence.size',
      'existingClaim',
      { chromium: { enabled: true, persistence: { enabled: true, ...claim, size: '5Gi' } } },
    ],
    [
      'ollama.storage.sizeLimit',
      'existingClaim',
      { ollama: { enabled: true, storage: { ...claim, sizeLimit: '5Gi' } } },
    ],
    ['ollama.storage', 'ollama.enabled', { ollama: { storage: { ...claim, sizeLimit: '5Gi' } } }],
    ['authKeySecretKey', 'authKeySecretRef', { tailscale: { enabled: true, authKeySecretKey: 'a' } }],
    [
      'username',
      'existingSecret',
      {
        networking: {
          ingress: {
            enabled: true,
            className: 'nginx',
            security: { basicAuth: { enabled: true, existingSecret: 'a', username: 'b' } },
          },
        },
      },
    ],
    ['selfConfigure.enabled', 'allowedActions', { selfConfigure: { enabled: true } }],
    ['metricsIngress.from', 'networkPolicy.enabled', { ...policyOff, ...metricsIngress({ from: 'None' }) }],
    [
      'metricsIngress.from',
      'metrics.enabled',
      { observability: { metrics: { enabled: false } }, ...metricsIngress({ from: 'None' }) },
    ],
    ['allowedNamespaces', 'AllowedPeers', metricsIngress({ allowedNamespaces: ['monitoring'] })],
    [
      'podSelector',
      'allowedNamespaces',
      metricsIngress({ from: 'AllowedPeers', allowedCIDRs: ['10.0.0.0/8'], podSelector }),
    ],
  ];
  for (const [path, cause, spec] of unused) finds(`${path}, for ${cause}`, withInstance(spec), 'warning', path, cause);

  const noDns = { security: { networkPolicy: { allowDNS: false } } };
  finds(
    'narrowing with no policy',
    withInstance(policyOff, { egress: { https: 'public' } }),
    'warning',
    'egress.https',
  );
  finds('narrowed DNS with no DNS', withInstance(noDns, { egress: { dns: 'cluster' } }), 'warning', 'egress.dns');
  finds(
    'an API server that nothing calls',
    withInstance({}, { egress: { apiServer: 'cluster' } }),
    'warning',
    'apiServer',
  );
  accepts('narrowing that applies', withInstance({}, { egress: { dns: 'cluster', https: 'public' } }));
  accepts('a feature that is on', withInstance({ chromium: { enabled: true, extraArgs: ['--a'] } }));
  accepts(
    'the defaults that an export holds',
    withInstance({ chromium: { enabled: false, image: { tag: 'stable' }, resources: { limits: {} }, extraArgs: [] } }),
  );
  accepts('a gateway token with no proxy', withInstance({ gateway: { enabled: false, existingSecret: 'a' } }));

  const instanceDefaults = { spec: { chromium: { extraArgs: ['--a'] } } };
  const beside = (spec: object) =>
    withInstance({}, {}, { instanceDefaults, instances: [support(), support(spec, { name: 'b' })] });
  accepts('a default that one instance uses', beside({ chromium: { enabled: true } }));
  finds('a default that none uses, once', beside({}), 'warning', 'instanceDefaults.spec.chromium.extraArgs');
});

describe('unused-chart-value', () => {
  const { finds, accepts } = testsOf('unused-chart-value');
  finds('an endpoint that is off', charted({ otlp: { endpoint: 'otel:4317' } }), 'warning', 'otlp.endpoint');
  finds(
    'a monitor with no metrics',
    charted({ metrics: { enabled: false, serviceMonitor: { enabled: true } } }),
    'warning',
    'serviceMonitor',
  );
  finds(
    'annotations of no account',
    charted({ serviceAccount: { create: false, annotations: { a: 'b' } } }),
    'warning',
    'annotations',
  );
  finds('pruning of no CRDs', charted({ crds: { install: false, keep: false } }), 'warning', 'crds.keep');
  accepts(
    'features that are just off',
    charted({ metrics: { enabled: false }, rbac: { create: false }, crds: { install: false } }),
  );
});

describe('unused-chart-value, for a value that no template reads', () => {
  const { finds, accepts } = testsOf('unused-chart-value');
  finds('the webhook', charted({ webhook: { enabled: true } }), 'warning', 'values.webhook');
  finds("the lease's name", charted({ leaderElection: { resourceName: 'a' } }), 'warning', 'resourceName');
  accepts('values that leave them out', charted({ leaderElection: { enabled: false } }));

  it('has no warning for all the defaults, pasted', () => {
    const metrics = { serviceMonitor: { enabled: false, interval: '', labels: {} } };
    const findings = findingsOf(charted({ ...DEFAULT_VALUES, metrics, otlp: { enabled: false, endpoint: '' } }));
    expect(findings.map(({ severity }) => severity)).toEqual(['info', 'info']);
  });
});

describe('operator-not-installed', () => {
  const { finds, accepts } = testsOf('operator-not-installed');
  const elsewhere = (more: object) => ({ operator: { install: false, ...more } });
  finds('values', elsewhere({ values: { replicaCount: 2 } }), 'warning', 'values.replicaCount');
  for (const key of ['release', 'namespace']) finds(key, elsewhere({ [key]: 'a' }), 'warning', key);
  accepts('what feeds the checks', elsewhere({ version: '0.39.0', values: { watchNamespaces: ['a'] } }));
});

describe('unwatched-namespace', () => {
  const { finds, accepts } = testsOf('unwatched-namespace');
  const watching = (...watchNamespaces: string[]) =>
    withInstance({}, {}, { operator: { install: false, values: { watchNamespaces } } });
  finds('an instance elsewhere', watching('other'), 'error', 'instances[0].namespace', 'watchNamespaces');
  accepts('a watched one', watching('other', 'agents'));
  accepts('an empty list, which means all', watching());
});

describe('misnamed-cluster-defaults', () => {
  const { finds, accepts } = testsOf('misnamed-cluster-defaults');
  finds('another name', including([openclaw('OpenClawClusterDefaults', 'default', {})]), 'error', 'metadata.name');
  accepts('cluster', including([openclaw('OpenClawClusterDefaults', 'cluster', {})]));
});

describe('hidden-default-image', () => {
  const { finds, accepts } = testsOf('hidden-default-image');
  finds('a tag', { clusterDefaults: { image: { tag: '1.2.3' } } }, 'warning', 'clusterDefaults.image.tag');
  const included = openclaw('OpenClawClusterDefaults', 'cluster', { image: { repository: 'a/b', tag: 'latest' } });
  finds('an included repository', including([included]), 'warning', 'spec.image.repository');
  accepts('what the CRD does not fill', {
    clusterDefaults: { registry: 'a', image: { pullSecrets: [{ name: 'a' }] } },
  });
});

describe('self-config-in-git', () => {
  const { finds, accepts } = testsOf('self-config-in-git');
  finds(
    'a request',
    including([openclaw('OpenClawSelfConfig', 'a', { instanceRef: 'support' }, 'agents')]),
    'warning',
    'kind',
  );
  accepts('another kind', including([manifest('v1', 'ConfigMap', 'a')]));
});

describe('ignored-direction', () => {
  const { finds, accepts } = testsOf('ignored-direction');
  const typed = (policyTypes?: string[]) =>
    including([
      manifest('networking.k8s.io/v1', 'NetworkPolicy', 'a', {
        spec: { podSelector: {}, policyTypes, egress: [{ ports: [{ port: 80 }] }] },
      }),
    ]);
  finds('egress rules in an ingress policy', typed(['Ingress']), 'error', 'spec.egress');
  accepts('a listed direction', typed(['Egress']));
  accepts('types that Kubernetes works out', typed());
});

describe('empty-supplemental-policy', () => {
  const { finds, accepts } = testsOf('empty-supplemental-policy');
  const instanceDefaults = {
    supplementalPolicies: [{ name: 'otel', egress: [{ to: [{ namespace: 'a' }], ports: [4317] }] }],
  };
  const having = (policy: object) => withInstance({}, { supplementalPolicies: [policy] }, { instanceDefaults });
  finds('no rule', having({ name: 'a' }), 'warning', 'supplementalPolicies[0]', 'allows nothing');
  finds('a misspelt name that drops nothing', having({ name: 'otl', enabled: false }), 'warning', '[0]', 'to drop');
  accepts('a default that is dropped', having({ name: 'otel', enabled: false }));
});

describe('no-metrics-peer', () => {
  const { finds, accepts } = testsOf('no-metrics-peer');
  finds('no peer', withInstance(metricsIngress({ from: 'AllowedPeers' })), 'warning', 'from');
  accepts('a range', withInstance(metricsIngress({ from: 'AllowedPeers', allowedCIDRs: ['10.0.0.0/8'] })));
});

describe('unused-instance-defaults', () => {
  const { finds, accepts } = testsOf('unused-instance-defaults');
  finds('defaults for nobody', { instanceDefaults: { prune: true } }, 'warning', 'instanceDefaults');
  accepts('defaults for an instance', withInstance({}, {}, { instanceDefaults: { prune: true } }));
});

describe('application-without-argocd', () => {
  const { finds, accepts } = testsOf('application-without-argocd');
  finds('no argocd', withInstance({}, { application: 'a' }), 'warning', 'application');
  accepts('argocd', withInstance({}, { application: 'a' }, { argocd: { repoURL: 'https://git.example.com/a.git' } }));
});

describe('unused-namespace-setting', () => {
  const { finds, accepts } = testsOf('unused-namespace-setting');
  const listing = (namespaces: object, more = {}) => withInstance({}, {}, { namespaces, ...more });
  const labels = { team: 'a' };
  finds('labels with create: false', listing({ agents: { create: false, labels } }), 'warning', 'agents.labels');
  finds(
    'prune with createNamespaces: false',
    listing({ agents: { prune: true } }, { createNamespaces: false }),
    'warning',
    'prune',
  );
  finds('a misspelt name', listing({ agnets: { create: false } }), 'warning', 'agnets.create');
  accepts('one that is managed elsewhere', listing({ agents: { create: false } }));
  accepts('labels that are rendered', listing({ agents: { labels }, other: { labels } }));
});

describe('needs-static-policy', () => {
  const { finds, accepts } = testsOf('needs-static-policy');
  const policy = 'operator';
  const [metrics, closed] = [
    metricsIngress({ from: 'None' }),
    { security: { networkPolicy: { allowSameNamespaceIngress: false } } },
  ];
  finds('metricsIngress on 0.38', onRelease('0.38.3', metrics, { policy }), 'error', 'metricsIngress', '0.39.0');
  finds('allowSameNamespaceIngress on 0.39', onRelease('0.39.2', closed, { policy }), 'error', 'Ingress', '0.40.0');
  finds(
    'narrowing on any release',
    onRelease('0.40.0', {}, { policy, egress: { https: 'public' } }),
    'error',
    'https',
    'static',
  );
  accepts('both on 0.40', onRelease('0.40.0', { ...metrics, ...closed }, { policy, egress: { https: 'anywhere' } }));
  accepts('both in static mode', onRelease('0.38.3', { ...metrics, ...closed }));
});

describe('needs-operator-policy', () => {
  const { finds, accepts } = testsOf('needs-operator-policy');
  const newer = { security: { networkPolicy: { allowHTTPS: false } } };
  finds('a field that static would drop', onRelease('0.41.0', newer), 'error', 'allowHTTPS', 'policy: operator');
  accepts('that field for the operator', onRelease('0.41.0', newer, { policy: 'operator' }));
});

describe('unknown-release', () => {
  const { finds, accepts } = testsOf('unknown-release');
  finds('a newer one', onRelease('0.41.0'), 'warning', 'operator.version', '0.40');
  finds('an older one with no CRDs', onRelease('0.30.0'), 'warning', 'operator.version', 'operator.crds');
  finds('a patch of a built-in one', onRelease('0.39.7'), 'warning', 'operator.version', 'those of 0.39.0');
  accepts('a built-in one', onRelease('0.40.0'));
});

describe('operator-image-tag', () => {
  const { finds, accepts } = testsOf('operator-image-tag');
  finds('another release', charted({ image: { tag: 'v0.39.0' } }), 'warning', 'image.tag', '0.39.0');
  accepts('the same release with a digest', charted({ image: { tag: `v0.38.3@sha256:${'a'.repeat(64)}` } }));
});

describe('unknown-release, with its own CRD files', () => {
  it.each([
    ['0.38.4', [['warning', 'unknown-release', expect.stringContaining('Deployment and RBAC of chart 0.38.3')]]],
    ['0.38.3', []],
  ])('says whose chart %s gets, and accepts CRD files that are only checked against', (version, expected) => {
    const operator = { version, crds: ['crds.json'], values: { crds: { install: false } } };
    const { findings } = renderEnv({ operator }, { 'crds.json': builtInCrds() });
    expect(findings.map(({ severity, rule, message }) => [severity, rule, message])).toEqual(expected);
  });
});

describe('ignored-ingress-protection', () => {
  const { finds, accepts } = testsOf('ignored-ingress-protection');
  const served = (security: object, className?: string) =>
    withInstance({ networking: { ingress: { enabled: true, className, security } } });
  const basicAuth = { basicAuth: { enabled: true } };
  finds('a password on an Ingress with no class', served(basicAuth), 'error', 'basicAuth', 'nginx or traefik');
  finds('a password behind another controller', served(basicAuth, 'alb'), 'error', 'basicAuth');
  finds('a rate limit behind Traefik', served({ rateLimiting: { enabled: true } }, 'traefik'), 'error', 'rateLimiting');
  accepts('a password behind Traefik', served(basicAuth, 'traefik'));
  accepts('both behind any nginx', served({ ...basicAuth, rateLimiting: { enabled: true } }, 'internal-nginx'));
  accepts('protections that are off', served({ basicAuth: { enabled: false }, rateLimiting: { enabled: false } }));
});
