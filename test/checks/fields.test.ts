import { describe, expect, it } from 'vitest';
import * as k8s from '../../imports/k8s-schemas';
import { flag, object, text } from '../../src/kube/schema/build';
import type { Schema } from '../../src/kube/schema/schema';
import { fieldTable, patternToRegExp, unusedFields, type FieldTable } from '../../src/operator/fields/field';
import { INSTANCE_FACTS, INSTANCE_FIELDS } from '../../src/operator/fields/instance';
import { builtInSchema } from '../../src/operator/release';
import { BUILT_IN_VERSIONS } from '../../src/operator/versions';
import { findingsOf, including, manifest, testsOf, withInstance } from './findings-of';

const KUBERNETES_TYPES = new Set(Object.values<Schema>(k8s).map(({ properties }) => properties));

/** The dotted path of each field. A Kubernetes type, a map of the user's keys and free-form data are one field each. */
function fieldsOf(schema: Schema, path: string[] = []): string[] {
  const { properties } = schema.items ?? schema;
  if (!properties || KUBERNETES_TYPES.has(properties)) return [path.join('.')];
  return Object.entries(properties).flatMap(([key, field]) => fieldsOf(field, [...path, key]));
}

const pathsIn = (table: FieldTable<any> = {}, prefix = ''): string[] =>
  Object.entries(table).flatMap(([key, { fields, eachKey }]) => [
    prefix + key,
    ...pathsIn(eachKey ? { '*': eachKey } : fields, `${prefix}${key}.`),
  ]);

/** `a.{b,c}` as `a.b` and `a.c`. */
function choicesIn(pattern: string): string[] {
  const [braces, choices] = /\{([^{}]*)\}/.exec(pattern) ?? [];
  return braces ? choices!.split(',').flatMap((choice) => choicesIn(pattern.replace(braces, choice))) : [pattern];
}

describe('the table of fields', () => {
  const paths = pathsIn(INSTANCE_FIELDS);

  it.each(BUILT_IN_VERSIONS)('has each field of %s', (version) => {
    const fields = fieldsOf(builtInSchema('OpenClawInstance', 'spec', version));
    expect(fields.filter((field) => !paths.includes(field))).toEqual([]);
  });

  // A new field takes its parent's reader. Look at what the operator does with it before you update the file.
  it('has a reviewed reader for each field', async () => {
    const readersIn = (table: FieldTable<any>, prefix = ''): string[] =>
      Object.entries(table).flatMap(([key, { reader, fields }]) =>
        fields ? readersIn(fields, `${prefix}${key}.`) : `${prefix}${key}: ${reader}\n`,
      );
    await expect(readersIn(INSTANCE_FIELDS).sort().join('')).toMatchFileSnapshot('field-readers.txt');
  });

  it('has no fact about a field that no release has', () => {
    const patterns = INSTANCE_FACTS.flatMap(({ readers = {}, unswitched = [], ignored }) => [
      ...Object.values(readers).flat(),
      ...unswitched,
      ...ignored.map(([pattern]) => pattern),
    ]).flatMap(choicesIn);
    expect(patterns.filter((pattern) => !paths.some((path) => patternToRegExp(pattern).test(path)))).toEqual([]);
  });

  it('takes a field that no fact names to be in the pod, and to need the switch beside it', () => {
    const schema = object('', { sidecar: object('', { enabled: flag('', false), name: text('') }) });
    const table = fieldTable(schema, { ignored: [] });
    const unusedUnder = (enabled: boolean) => unusedFields({ sidecar: { enabled, name: 'a' } }, schema, table, {});

    expect(table.sidecar?.fields?.name?.reader).toBe('StatefulSet');
    expect(unusedUnder(false)).toEqual([{ path: ['sidecar', 'name'], reason: 'unless sidecar.enabled is true' }]);
    expect(unusedUnder(true)).toEqual([]);
  });
});

const digest = `sha256:${'a'.repeat(64)}`;
const newest = (spec: object, more = {}) =>
  withInstance(spec, {}, { operator: { install: false, version: '0.40.0' }, ...more });
const raw = (gateway: object) => ({ config: { raw: { gateway } } });
const files = (name: string, more = {}) => ({ workspace: { initialFiles: { [name]: 'text' }, ...more } });
const ingress = (more: object) => ({ networking: { ingress: { hosts: [{ host: 'a.example.com' }], ...more } } });
const served = (className: string | undefined, more: object) => ingress({ enabled: true, className, ...more });

describe('unused-setting', () => {
  const { finds, accepts } = testsOf('unused-setting');
  const ownOrigins = raw({ controlUi: { allowedOrigins: ['https://a.example.com'] } });
  const controlUiOrigins = ['https://b.example.com'];
  const updating = (image: object, more = {}) => ({ image, autoUpdate: { enabled: true, ...more } });
  const browser = (image: object) => ({ chromium: { enabled: true, image } });
  const selfConfigure = { enabled: true, allowedActions: ['skills'] };
  const timeout = 'nginx.ingress.kubernetes.io/proxy-read-timeout';
  const snippet = { annotations: { 'nginx.ingress.kubernetes.io/configuration-snippet': 'deny all;' } };
  const monitor = { observability: { metrics: { serviceMonitor: { enabled: true } } } };
  const port9090 = (name: string) => ({ networking: { service: { ports: [{ name, port: 9090 }] } } });

  const unused: [path: string, cause: string, spec: object][] = [
    ['logging.level', 'never reads it', { observability: { logging: { level: 'debug' } } }],
    ['logging.format', 'never reads it', { observability: { logging: { format: 'text' } } }],
    ['["ENVIRONMENT.md"]', 'another name', files('ENVIRONMENT.md')],
    ['["BOOTSTRAP.md"]', 'bootstrap.enabled', files('BOOTSTRAP.md')],
    ['["selfconfig.sh"]', 'selfConfigure', { ...files('selfconfig.sh'), selfConfigure }],
    [
      '[0].initialFiles["ENVIRONMENT.md"]',
      'over it',
      { workspace: { additionalWorkspaces: [{ name: 'a', ...files('ENVIRONMENT.md').workspace }] } },
    ],
    ['managedFiles[0].path', 'no file', files('SOUL.md', { managedFiles: [{ path: 'SOLE.md' }] })],
    ['autoUpdate.enabled', 'no version', updating({ tag: 'main' })],
    ['autoUpdate.enabled', 'is no version', updating({ tag: `2026.6.1@${digest}` })],
    ['autoUpdate.enabled', 'domain', updating({ repository: 'team/agent', tag: '1.2' })],
    ['healthCheckTimeout', 'rollbackOnFailure', updating({}, { rollbackOnFailure: false, healthCheckTimeout: '5m' })],
    ['controlUiOrigins', 'allowedOrigins', { ...ownOrigins, gateway: { controlUiOrigins } }],
    [
      'existingSecret',
      'trusted-proxy',
      { ...raw({ auth: { mode: 'trusted-proxy' } }), gateway: { existingSecret: 'a' } },
    ],
    [
      'authSSO',
      'allowTailscale',
      { ...raw({ auth: { allowTailscale: false } }), tailscale: { enabled: true, authSSO: true } },
    ],
    ['image.repository', 'headless-shell', browser({ repository: 'ghcr.io/browserless/chromium' })],
    ['image.tag', 'stable', browser({ tag: 'latest' })],
    ['skillPackUpdatePolicy', 'pack:', { skillPackUpdatePolicy: 'CreateOnly', skills: ['weather'] }],
    ['orphan', 'outlive', { storage: { persistence: { existingClaim: 'a', orphan: false } } }],
    ['backup.timeout', '5m to 24h', { backup: { timeout: '48h' } }],
    [
      'serviceAccountName',
      'no volume',
      { backup: { serviceAccountName: 'a' }, storage: { persistence: { enabled: false } } },
    ],
    [
      'diskReadiness',
      'readiness.enabled',
      { probes: { readiness: { enabled: false }, diskReadiness: { enabled: true } } },
    ],
    ['config-hash"]', 'itself', { podAnnotations: { 'openclaw.rocks/config-hash': 'a' } }],
    ['proxy-read-timeout"]', '3600', served('nginx', { annotations: { [timeout]: '60' } })],
    ['configuration-snippet"]', 'enableHSTS', served('nginx', snippet)],
    ['tls[0].secretName', 'ingress.enabled', ingress({ tls: [{ hosts: ['a.example.com'], secretName: 'a' }] })],
    ['ingress.hosts', 'ingress.enabled', { ...ownOrigins, ...ingress({}) }],
    ['httpRoute.enabled', 'parentRefs', { networking: { httpRoute: { enabled: true } } }],
    ['serviceMonitor.enabled', 'named metrics', { ...monitor, ...port9090('stats') }],
    ['gateway.image', 'gateway.enabled', { gateway: { enabled: false, image: { tag: '1.29' } } }],
    [
      'collector',
      'metrics.enabled',
      { observability: { metrics: { enabled: false, collector: { image: { tag: '1' } } } } },
    ],
    ['netbird.hostname', 'netbird.enabled', { netbird: { hostname: 'a' } }],
    ['setupKeySecretKey', 'setupKeySecretRef', { netbird: { enabled: true, setupKeySecretKey: 'a' } }],
  ];
  for (const [path, cause, spec] of unused) finds(`${path}, for ${cause}`, newest(spec), 'warning', path, cause);

  const pinnedAbove = { clusterDefaults: { image: { digest } } };
  finds("a tag under the cluster's digest", newest({ image: { tag: '1.2.3' } }, pinnedAbove), 'warning', 'image.tag');
  finds(
    'a tag beside its own digest, as a notice',
    newest({ image: { tag: '1.2.3', digest } }, pinnedAbove),
    'info',
    'tag',
  );
  const withPython = { clusterDefaults: { runtimeDeps: { python: true } } };
  finds(
    'a tool that cannot be turned off',
    newest({ runtimeDeps: { python: false } }, withPython),
    'warning',
    'python',
  );

  const read: [behaviour: string, spec: object][] = [
    ['the hosts of an Ingress that is off', ingress({ tls: [{ hosts: ['a.example.com'] }] })],
    [
      'their default paths',
      ingress({ hosts: [{ host: 'a.example.com', paths: [{ path: '/', pathType: 'Prefix' }] }] }),
    ],
    ['alerts with metrics off', { observability: { metrics: { enabled: false, prometheusRule: { enabled: true } } } }],
    ['the logging of an export', { observability: { logging: { level: 'info', format: 'json' } } }],
    ["one's own first-run guide", files('BOOTSTRAP.md', { bootstrap: { enabled: false } })],
    ['a nested file of a reserved name', files('docs/ENVIRONMENT.md')],
    ['a managed file that is seeded', files('SOUL.md', { managedFiles: [{ path: './SOUL.md' }] })],
    ['a managed file of a ConfigMap', { workspace: { configMapRef: { name: 'a' }, managedFiles: [{ path: 'a.md' }] } }],
    ...['latest', '2026.6.1', 'v2', '2026.6.1-beta.2'].map((tag): [string, object] => [
      `updates from ${tag}`,
      updating({ tag }),
    ]),
    ['origins that are added', { ...raw({ controlUi: {} }), gateway: { controlUiOrigins } }],
    ["another browser's latest", browser({ repository: 'example.com/browser', tag: 'latest' })],
    ['a policy for a pack', { skillPackUpdatePolicy: 'CreateOnly', skills: ['pack:a/b/c'] }],
    ['a policy for packs that the agent adds', { skillPackUpdatePolicy: 'CreateOnly', selfConfigure }],
    ["an annotation with the operator's value", served('nginx', { annotations: { [timeout]: '3600' } })],
    ['a snippet without HSTS', served('nginx', { ...snippet, security: { enableHSTS: false } })],
    ['a monitor of a custom port', { ...monitor, ...port9090('metrics') }],
  ];
  for (const [behaviour, spec] of read) accepts(behaviour, newest(spec));

  const data = { 'openclaw.json': JSON.stringify(ownOrigins.config.raw) };
  const fromConfigMap = withInstance({ config: { configMapRef: { name: 'a' } }, gateway: { controlUiOrigins } });
  finds(
    'origins beside those of a ConfigMap',
    including([manifest('v1', 'ConfigMap', 'a', { data })], fromConfigMap),
    'warning',
    'controlUiOrigins',
  );
});

describe('ignored-ingress-protection', () => {
  const { finds, accepts } = testsOf('ignored-ingress-protection');
  const under = (className: string | undefined, security: object) => withInstance(served(className, { security }));
  const realm = { basicAuth: { enabled: true, realm: 'Staff' } };
  finds('HSTS behind Traefik', under('traefik', { enableHSTS: true }), 'error', 'enableHSTS', 'contains nginx');
  finds('a redirect with no class', under(undefined, { forceHTTPS: true }), 'error', 'forceHTTPS', 'nginx or traefik');
  finds('a realm behind Traefik', under('traefik', realm), 'warning', 'realm');
  finds('the login alone where all of it is left out', under('alb', realm), 'error', 'basicAuth');
  finds('a rate limit that is on by default', under('alb', { rateLimiting: {} }), 'error', 'rateLimiting');
  finds('going without what is not there, as a notice', under('alb', { enableHSTS: false }), 'info', 'enableHSTS');
  accepts('all of them behind nginx', under('nginx', { ...realm, enableHSTS: true, forceHTTPS: true }));
  const annotated = (className: string | undefined, key: string) =>
    withInstance(served(className, { annotations: { [key]: 'a' } }));
  const [login, middlewares] = [
    'nginx.ingress.kubernetes.io/auth-url',
    'traefik.ingress.kubernetes.io/router.middlewares',
  ];
  finds("nginx's login behind Traefik", annotated('traefik', login), 'error', 'auth-url"]', 'served without it');
  finds("Traefik's login behind nginx", annotated('nginx', middlewares), 'error', 'middlewares"]');
  const range = 'alb.ingress.kubernetes.io/inbound-cidrs';
  finds("nginx's login behind an ALB", annotated('alb', login), 'error', 'auth-url"]', 'waive');
  finds("nginx's login with no class", annotated(undefined, login), 'error', 'auth-url"]', 'Set className');
  finds("an ALB's source range behind nginx", annotated('nginx', range), 'error', 'inbound-cidrs"]');
  accepts("an ALB's source range behind an ALB", annotated('alb', range));
  accepts(
    'a class that is named by the older annotation',
    withInstance(served(undefined, { annotations: { [login]: 'a', 'kubernetes.io/ingress.class': 'nginx' } })),
  );
  accepts("nginx's login behind nginx", annotated('nginx', login));
  accepts('a class that is asked for nothing', under('alb', {}));
});

it('raises nothing for a sound instance that uses most features', () => {
  const pinned = { enabled: true, image: { digest } };
  const spec = {
    image: { tag: '2026.6.1' },
    resources: { requests: { cpu: '1', memory: '2Gi' } },
    skills: ['weather', 'pack:team/skills/triage'],
    plugins: ['npm:@team/plugin'],
    runtimeDeps: { python: true },
    workspace: { initialFiles: { 'SOUL.md': 'Be kind.', 'notes/team_1.md': 'Hello.' } },
    chromium: { ...pinned, persistence: { enabled: true, size: '2Gi' } },
    tailscale: { enabled: true, authKeySecretRef: { name: 'tailnet' } },
    backup: { schedule: '0 2 * * *', timeout: '1h' },
    security: { rbac: { serviceAccountAnnotations: { 'example.com/role': 'agent' } } },
    sidecars: [{ name: 'sql', image: 'example.com/sql-proxy:2.1', ports: [{ containerPort: 5432 }] }],
    extraVolumes: [{ name: 'ssh', secret: { secretName: 'ssh', defaultMode: 0o400 } }],
    extraVolumeMounts: [{ name: 'ssh', mountPath: '/home/openclaw/.config/ssh' }],
    availability: { tolerations: [{ key: 'agents', operator: 'Exists', effect: 'NoSchedule' }] },
  };
  const cluster = { apiServer: { cidr: '10.0.0.1/32' } };
  expect(findingsOf(withInstance(spec, {}, { cluster })).filter(({ severity }) => severity !== 'info')).toEqual([]);
});
