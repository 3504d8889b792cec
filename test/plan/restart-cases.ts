// Changes to an instance, and whether each replaces its pod. test/gitops/effects.test.ts holds them against the real operator.

/** A spec, and the content of a ConfigMap and a Secret. In the spec, OWN stands for the name that all three have. */
interface Settings {
  spec: object;
  configMap?: Record<string, string>;
  secret?: Record<string, string>;
}

export function objectsOfCase(namespace: string, name: string, { spec, configMap, secret }: Settings): any[] {
  const metadata = { name, namespace };
  return [
    ...(configMap ? [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: configMap }] : []),
    ...(secret ? [{ apiVersion: 'v1', kind: 'Secret', metadata, stringData: secret }] : []),
    {
      apiVersion: 'openclaw.rocks/v1alpha1',
      kind: 'OpenClawInstance',
      metadata,
      spec: JSON.parse(JSON.stringify(spec).replaceAll('OWN', name)),
    },
  ];
}

const change =
  (restarts: boolean) =>
  (after: object, before: object = {}) => ({ restarts, before: { spec: before }, after: { spec: after } });
const [yes, no] = [change(true), change(false)];
const edit = (
  restarts: boolean,
  spec: object,
  key: 'configMap' | 'secret',
  before: Record<string, string>,
  after: Record<string, string>,
) => ({
  restarts,
  before: { spec, [key]: before },
  after: { spec, [key]: after },
});

const digest = `sha256:${'a'.repeat(64)}`;
const on = (key: string, more: object = {}) => ({ [key]: { enabled: true, ...more } });
const files = (initialFiles: object) => ({ workspace: { initialFiles } });
const host = { networking: { ingress: { hosts: [{ host: 'a.example.com' }] } } };
const ingress = (more: object) => ({ networking: { ingress: { ...host.networking.ingress, ...more } } });
const ownOrigins = { config: { raw: { gateway: { controlUi: { allowedOrigins: ['https://b.example.com'] } } } } };
const scaled = (more: object = {}) => ({ availability: { autoScaling: { enabled: true, ...more } } });
const size = (size: string) => ({ storage: { persistence: { size } } });
const fromConfigMap = { config: { configMapRef: { name: 'OWN' } } };
const extra = (...additionalWorkspaces: object[]) => ({ workspace: { additionalWorkspaces } });

export const RESTART_CASES: Record<string, { restarts: boolean; before: Settings; after: Settings }> = {
  nothing: no({}),
  'a tag': yes({ image: { tag: '2026.6.1' } }),
  'a tag beside a digest': no({ image: { tag: 'b', digest } }, { image: { tag: 'a', digest } }),
  'the default image, spelled out': no({
    image: { repository: 'ghcr.io/openclaw/openclaw', tag: 'latest', pullPolicy: 'IfNotPresent' },
  }),
  'a pull policy': yes({ image: { pullPolicy: 'Always' } }),
  'a pull secret': yes({ image: { pullSecrets: [{ name: 'a' }] } }),
  'a registry': yes(
    { registry: 'mirror.example.com:5000/', ...on('chromium'), ...on('tailscale') },
    { ...on('chromium'), ...on('tailscale') },
  ),
  'a variable': yes({ env: [{ name: 'A', value: 'b' }] }),
  'a variable that is removed': yes({}, { env: [{ name: 'A', value: 'b' }] }),
  'more memory': yes({ resources: { limits: { memory: '8Gi' } } }),
  'the same amounts in other units': no({ resources: { limits: { cpu: '2', memory: '4096Mi' } } }),
  'a pod annotation': yes({ podAnnotations: { a: 'b' } }),
  'a skill': yes({ skills: ['weather'] }),
  'the order of skills': yes({ skills: ['b', 'a'] }, { skills: ['a', 'b'] }),
  'a plugin': yes({ plugins: ['npm:a'] }),
  'the update policy of packs, with no pack': yes({ skillPackUpdatePolicy: 'CreateOnly' }),
  Python: yes({ runtimeDeps: { python: true } }),
  'pnpm, switched off': no({ runtimeDeps: { pnpm: false } }),
  "the agent's config": yes({ config: { raw: { a: 2 } } }, { config: { raw: { a: 1 } } }),
  "an empty list in the agent's config": yes({ config: { raw: { a: [] } } }, { config: { raw: { a: {} } } }),
  'the merge mode': yes({ config: { mergeMode: 'merge' } }),
  'the default merge mode': no({ config: { mergeMode: 'overwrite', format: 'json' } }),
  "the text of the config's ConfigMap": edit(
    false,
    fromConfigMap,
    'configMap',
    { 'openclaw.json': '{}' },
    { 'openclaw.json': '{"a": 1}' },
  ),
  "a trusted proxy in the config's ConfigMap": edit(
    true,
    fromConfigMap,
    'configMap',
    { 'openclaw.json': '{}' },
    { 'openclaw.json': '{"gateway": {"auth": {"mode": "trusted-proxy"}}}' },
  ),
  'a new workspace file': yes(files({ 'SOUL.md': 'a' })),
  'the text of a workspace file': no(files({ 'SOUL.md': 'b' }), files({ 'SOUL.md': 'a' })),
  "the text of a workspace's ConfigMap": edit(
    true,
    { workspace: { configMapRef: { name: 'OWN' } } },
    'configMap',
    { 'SOUL.md': 'a' },
    { 'SOUL.md': 'b' },
  ),
  'a folder': yes({ workspace: { initialDirectories: ['a'] } }),
  'the order of folders': no(
    { workspace: { initialDirectories: ['b', 'a'] } },
    { workspace: { initialDirectories: ['a', 'b'] } },
  ),
  'no first-run guide': yes({ workspace: { bootstrap: { enabled: false } } }),
  'an empty workspace': no({ workspace: {} }),
  'another workspace': yes(extra({ name: 'a' })),
  'the order of workspaces': no(extra({ name: 'b' }, { name: 'a' }), extra({ name: 'a' }, { name: 'b' })),
  "another workspace's skill": yes(extra({ name: 'a', skills: ['b'] }), extra({ name: 'a' })),
  'a Secret in envFrom': edit(true, { envFrom: [{ secretRef: { name: 'OWN' } }] }, 'secret', { A: 'a' }, { A: 'b' }),
  "the gateway token's Secret": edit(
    true,
    { gateway: { existingSecret: 'OWN' } },
    'secret',
    { token: 'a' },
    { token: 'b' },
  ),
  'a Secret that one variable reads': edit(
    false,
    { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'OWN', key: 'A' } } }] },
    'secret',
    { A: 'a' },
    { A: 'b' },
  ),
  'a ConfigMap in envFrom': edit(
    false,
    { envFrom: [{ configMapRef: { name: 'OWN' } }] },
    'configMap',
    { A: 'a' },
    { A: 'b' },
  ),
  selfConfigure: yes(
    { ...on('selfConfigure'), envFrom: [{ secretRef: { name: 'a' } }] },
    { envFrom: [{ secretRef: { name: 'a' } }] },
  ),
  'the actions of selfConfigure': no(on('selfConfigure', { allowedActions: ['skills'] }), on('selfConfigure')),
  'an allowlist': no({ security: { networkPolicy: { allowedIngressNamespaces: ['a'] } } }),
  'a rule of its Role': no({
    security: { rbac: { additionalRules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }] } },
  }),
  'an annotation of its account': no({ security: { rbac: { serviceAccountAnnotations: { a: 'b' } } } }),
  'its account': yes({ security: { rbac: { serviceAccountName: 'OWN-other' } } }),
  'its account, spelled out': no({ security: { rbac: { serviceAccountName: 'OWN' } } }),
  'its user': yes({ security: { podSecurityContext: { runAsUser: 2000 } } }),
  'the default security settings': no({
    security: {
      podSecurityContext: { fsGroup: 1000 },
      containerSecurityContext: { runAsNonRoot: true, capabilities: { drop: ['ALL'] } },
    },
  }),
  'no capability dropped': yes({ security: { containerSecurityContext: { capabilities: {} } } }),
  'a writable root': yes({ security: { containerSecurityContext: { readOnlyRootFilesystem: false } } }),
  'a CA bundle': yes({ security: { caBundle: { configMapName: 'a' } } }),
  'the type of its Service': no({ networking: { service: { type: 'NodePort' } } }),
  'a host, with the Ingress off': yes(host),
  'the Ingress of a listed host': no(ingress({ enabled: true, className: 'nginx' }), host),
  'TLS for a host': yes(ingress({ tls: [{ hosts: ['a.example.com'] }] }), host),
  "a host, beside the config's own origins": no({ ...host, ...ownOrigins }, ownOrigins),
  'an origin': yes({ gateway: { controlUiOrigins: ['https://a.example.com'] } }),
  'no proxy': yes({ gateway: { enabled: false } }),
  'the size of its volume': no(size('20Gi')),
  'no volume': yes({ storage: { persistence: { enabled: false } } }),
  orphan: no({ storage: { persistence: { orphan: false } } }),
  'its own claim, by name': no({ storage: { persistence: { existingClaim: 'OWN-data' } } }),
  autoscaling: yes(scaled()),
  'more replicas': no(scaled({ maxReplicas: 9 }), scaled()),
  "the size of its replicas' volumes": yes({ ...scaled(), ...size('20Gi') }, scaled()),
  'a disruption budget': no({ availability: { podDisruptionBudget: { maxUnavailable: 2 } } }),
  'a node selector': yes({ availability: { nodeSelector: { a: 'b' } } }),
  'a probe': yes({ probes: { liveness: { periodSeconds: 11 } } }),
  'the default probes': no({
    probes: {
      liveness: { initialDelaySeconds: 30, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 },
      readiness: { initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 3 },
      startup: { initialDelaySeconds: 5, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 60 },
    },
  }),
  'a disk probe': yes({ probes: { diskReadiness: { enabled: true } } }),
  'the metrics port': yes({ observability: { metrics: { port: 9091 } } }),
  'no metrics': yes({ observability: { metrics: { enabled: false } } }),
  'a dashboard': no({ observability: { metrics: { grafanaDashboard: { enabled: true } } } }),
  'the log level': no({ observability: { logging: { level: 'debug' } } }),
  'a browser': yes(on('chromium')),
  'a browser that is off': no({ chromium: { extraArgs: ['--a'] } }),
  "the browser's former image": no(
    on('chromium', { image: { repository: 'ghcr.io/browserless/chromium', tag: 'latest' } }),
    on('chromium'),
  ),
  "the browser's profile": yes(on('chromium', on('persistence')), on('chromium')),
  "the size of the browser's profile": no(
    on('chromium', on('persistence', { size: '2Gi' })),
    on('chromium', on('persistence')),
  ),
  'a model': yes(on('ollama', { models: ['a'] }), on('ollama')),
  Funnel: yes(on('tailscale', { mode: 'funnel' }), on('tailscale')),
  "Tailscale's login": yes(on('tailscale', { authSSO: true }), on('tailscale')),
  'a terminal that only shows': yes(on('webTerminal', { readOnly: true }), on('webTerminal')),
  'a sidecar': yes({ sidecars: [{ name: 'a', image: 'a:1' }] }),
  'an init container': yes({ initContainers: [{ name: 'a', image: 'a:1' }] }),
  'a volume': yes({ extraVolumes: [{ name: 'a', emptyDir: {} }] }),
  'separate processes': yes({ shareProcessNamespace: false }),
};

const zone = (value: string) => ({ name: 'TZ', value });

/** Instances by name, and for each change to empty cluster defaults, those that it restarts. */
export const SHARED_DEFAULTS = {
  instances: {
    own: {
      registry: 'own.example.com',
      env: [zone('UTC')],
      runtimeDeps: { python: true },
      image: { digest, pullSecrets: [{ name: 'a' }] },
    },
    plain: {},
    reordered: { env: [{ name: 'A', value: 'a' }, zone('UTC')] },
  },
  changes: [
    [{ registry: 'mirror.example.com' }, ['plain', 'reordered']],
    [{ env: [zone('CET')] }, ['plain', 'reordered']],
    [{ runtimeDeps: { python: true } }, ['plain', 'reordered']],
    [{ runtimeDeps: { pnpm: true } }, ['own', 'plain', 'reordered']],
    [{ image: { digest, pullSecrets: [{ name: 'b' }] } }, ['plain', 'reordered']],
    [{ image: { repository: 'example.com/other', tag: 'a', pullPolicy: 'Always' } }, []],
  ] as [object, string[]][],
};
