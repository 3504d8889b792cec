import { describe, expect, it } from 'vitest';
import { servicePorts } from '../../src/operator/pods';
import { findingsOf, including, manifest, testsOf, withInstance } from './findings-of';

const digest = `sha256:${'a'.repeat(64)}`;
const scaled = { availability: { autoScaling: { enabled: true } } };
const secured = (security: object) => withInstance({ security });

describe('workspace-file-key', () => {
  const { finds, accepts } = testsOf('workspace-file-key');
  const filesOf = (names: string[]) => ({ initialFiles: Object.fromEntries(names.map((name) => [name, 'text'])) });
  const named = (...names: string[]) => withInstance({ workspace: filesOf(names) });
  const long = `${'a'.repeat(247)}.md`;
  for (const name of ['My Notes.md', 'café.md', 'a+b.md']) finds(name, named(name), 'error', `["${name}"]`);
  finds(
    'a key that the prefix makes too long',
    withInstance({ workspace: { additionalWorkspaces: [{ name: 'a', ...filesOf([long]) }] } }),
    'error',
    '.md"]',
    'Shorten',
  );
  finds('two files with one key', named('a/b.md', 'a--b.md'), 'warning', '["a--b.md"]');
  accepts('folders, and that long name in the main workspace', named('docs/A_b-1.md', long));
});

describe('missing-key', () => {
  const { finds, accepts } = testsOf('missing-key');
  const beside = (spec: object, more: object = { data: { 'openclaw.json5': '{}' } }) =>
    including([manifest('v1', 'ConfigMap', 'mine', more)], withInstance(spec));
  const config = (reference: object) => ({ config: { configMapRef: { name: 'mine', ...reference } } });
  const variable = (more = {}) => ({
    env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'mine', key: 'a', ...more } } }],
  });
  const bundle = { security: { caBundle: { configMapName: 'mine' } } };
  const filledLater = { metadata: { name: 'mine', namespace: 'agents', labels: { 'inject-bundle': 'true' } } };
  finds("the config's default key", beside(config({})), 'warning', 'configMapRef', 'Did you mean openclaw.json5?');
  finds("a variable's key", beside(variable()), 'warning', 'configMapKeyRef');
  finds("the bundle's key", beside(bundle), 'warning', 'caBundle', 'ca-bundle.crt');
  accepts('a key that is there', beside(config({ key: 'openclaw.json5' })));
  accepts('an optional key', beside(variable({ optional: true })));
  accepts('a ConfigMap that is made elsewhere', beside(config({ name: 'other' })));
  accepts('one that a controller fills', beside(bundle, filledLater));
});

describe('dropped-workspace-files', () => {
  const { finds, accepts } = testsOf('dropped-workspace-files');
  const configMapRef = { name: 'mine' };
  const holding = (key: string, workspace: object = { configMapRef }) =>
    including([manifest('v1', 'ConfigMap', 'mine', { data: { [key]: 'text' } })], withInstance({ workspace }));
  for (const file of ['ENVIRONMENT.md', 'BOOTSTRAP.md'])
    finds(`${file}, which the operator writes over`, holding(file), 'warning', 'workspace.configMapRef', 'over it');
  accepts('BOOTSTRAP.md with bootstrap off', holding('BOOTSTRAP.md', { configMapRef, bootstrap: { enabled: false } }));
  accepts('it in another workspace', holding('BOOTSTRAP.md', { additionalWorkspaces: [{ name: 'b', configMapRef }] }));
  finds('a hidden file', holding('.gitignore'), 'warning', 'workspace.configMapRef', '.gitignore');
  accepts('a plain one', holding('SOUL.md'));
});

describe('no-data-claim', () => {
  const { finds, accepts } = testsOf('no-data-claim');
  const [restore, backup] = [{ restoreFrom: 'backups/a' }, { backup: { schedule: '0 2 * * *' } }];
  finds(
    'a restore under autoscaling',
    withInstance({ ...restore, ...scaled }),
    'warning',
    'restoreFrom',
    'support-data',
  );
  finds(
    'a restore with no volume',
    withInstance({ ...restore, storage: { persistence: { enabled: false } } }),
    'warning',
    'restoreFrom',
  );
  finds('a backup under autoscaling', withInstance({ ...backup, ...scaled }), 'warning', 'backup.schedule');
  finds(
    "an update's backup",
    withInstance({ autoUpdate: { enabled: true }, ...scaled }),
    'warning',
    'autoUpdate.enabled',
  );
  accepts('an update with none', withInstance({ autoUpdate: { enabled: true, backupBeforeUpdate: false }, ...scaled }));
  accepts(
    'an existing claim',
    withInstance({ ...restore, ...backup, storage: { persistence: { existingClaim: 'a' } } }),
  );
});

describe('traefik-basic-auth', () => {
  const { finds, accepts } = testsOf('traefik-basic-auth');
  const served = (install: boolean, existingSecret?: string, className = 'traefik') => {
    const ingress = { enabled: true, className, security: { basicAuth: { enabled: true, existingSecret } } };
    return withInstance({ networking: { ingress } }, {}, { operator: { install } });
  };
  const rules = [{ apiGroups: ['traefik.io'], resources: ['*'], verbs: ['get', 'create', 'update'] }];
  finds('an operator that Helm installed', served(false, 'users'), 'warning', 'basicAuth', 'middlewares.traefik.io');
  finds('the generated Secret', served(true), 'warning', 'existingSecret', 'htpasswd');
  accepts('the roles that are rendered here', served(true, 'users'));
  accepts(
    "a role of one's own",
    including([manifest('rbac.authorization.k8s.io/v1', 'Role', 'a', { rules })], served(false, 'users')),
  );
  accepts(
    "a Middleware of one's own",
    including([manifest('traefik.io/v1alpha1', 'Middleware', 'support-basic-auth')], served(false)),
  );
  accepts('nginx', served(false, undefined, 'nginx'));
});

describe("the Service's ports", () => {
  const namesOf = (spec: object) => servicePorts(spec).map(({ name }) => name);
  const custom = (port: object) => ({ networking: { service: { ports: [port] } } });

  it("have the operator's names", () => {
    expect(namesOf({ webTerminal: { enabled: true } })).toEqual(['gateway', 'canvas', 'web-terminal', 'metrics']);
  });

  it('leave out metrics where a custom port has its name or number', () => {
    expect(namesOf(custom({ name: 'metrics', port: 80 }))).toEqual(['metrics']);
    expect(namesOf(custom({ name: 'stats', port: 9090 }))).toEqual(['stats']);
  });
});

it('gives a workspace whose files overflow its ConfigMap an error', () => {
  const initialFiles = { 'a.md': 'a '.repeat(300_000), 'b.md': 'b '.repeat(300_000) };
  const errors = findingsOf(withInstance({ workspace: { initialFiles } })).filter(
    ({ severity }) => severity === 'error',
  );
  expect(errors).toMatchObject([{ rule: 'object-too-large', path: expect.stringMatching(/spec\.workspace$/) }]);
});

describe('invalid-setting: auto update timing', () => {
  const { finds, accepts } = testsOf('invalid-setting');
  const timed = (key: string, value: string) => withInstance({ autoUpdate: { enabled: true, [key]: value } });
  for (const value of ['59m', '168h1s', '-2h']) finds(value, timed('checkInterval', value), 'error', 'checkInterval');
  for (const value of ['119s', '31m'])
    finds(value, timed('healthCheckTimeout', value), 'error', 'Timeout', '2m to 30m');
  for (const value of ['60m', '168h', '']) accepts(`an interval of "${value}"`, timed('checkInterval', value));
  for (const value of ['2m', '0.5h']) accepts(`a timeout of ${value}`, timed('healthCheckTimeout', value));
});

describe('auto-update-with-digest', () => {
  const { finds, accepts } = testsOf('auto-update-with-digest');
  const autoUpdate = { enabled: true };
  finds('its own digest', withInstance({ autoUpdate, image: { digest } }), 'warning', 'enabled', 'spec.image.digest');
  const inherited = withInstance({ autoUpdate }, {}, { clusterDefaults: { image: { digest } } });
  finds('an inherited digest', inherited, 'warning', 'enabled', 'cluster defaults');
  accepts('a tag', withInstance({ autoUpdate, image: { tag: '1.2.3' } }));
});

describe('invalid-setting: ca bundle source', () => {
  const { finds, accepts } = testsOf('invalid-setting');
  finds('two sources', secured({ caBundle: { configMapName: 'a', secretName: 'b' } }), 'error', 'caBundle', 'both');
  finds('no source', secured({ caBundle: { key: 'ca.crt' } }), 'error', 'caBundle', 'nothing');
  accepts('one source', secured({ caBundle: { configMapName: '', secretName: 'b' } }));
});

describe('invalid-setting: config source', () => {
  const { finds, accepts } = testsOf('invalid-setting');
  const json5 = { format: 'json5', configMapRef: { name: 'agent' } };
  finds('json5 with raw', withInstance({ config: { format: 'json5', raw: {} } }), 'error', 'format');
  finds('json5 with merge', withInstance({ config: { ...json5, mergeMode: 'merge' } }), 'error', 'mergeMode');
  finds('an empty name', withInstance({ config: { configMapRef: { name: '' } } }), 'error', 'name');
  accepts('json5 in a ConfigMap', withInstance({ config: json5 }));
});

describe('invalid-setting: force paths', () => {
  const { finds, accepts } = testsOf('invalid-setting');
  const forced = (path: string, mergeMode = 'merge') => withInstance({ config: { mergeMode, forcePaths: [path] } });
  finds('paths under overwrite', forced('gateway', 'overwrite'), 'error', 'forcePaths', 'mergeMode');
  for (const path of ['', '.a', 'a.', 'a..b', 'a[0]']) finds(`"${path}"`, forced(path), 'error', 'forcePaths[0]');
  accepts('a dotted path', forced('models.my-provider.base_url'));
});

describe('invalid-setting: autoscaling conflict', () => {
  const { finds, accepts } = testsOf('invalid-setting');
  const scaled = (more: object, suspended = false) =>
    withInstance({ suspended, availability: { autoScaling: { enabled: true, ...more } } });
  finds('a suspended instance', scaled({}, true), 'error', 'suspended');
  finds('a minimum above the default maximum', scaled({ minReplicas: 6 }), 'error', 'minReplicas', 'maxReplicas is 5');
  accepts('equal bounds', scaled({ minReplicas: 6, maxReplicas: 6 }));
  accepts('suspending with autoscaling off', scaled({ enabled: false }, true));
});

describe('package-name', () => {
  const { finds, accepts } = testsOf('package-name');
  for (const name of ['', 'npm:', 'a b', 'a;b', 'a'.repeat(129)])
    finds(`the skill "${name.slice(0, 9)}"`, withInstance({ skills: [name] }), 'error', 'skills[0]');
  finds('a pack as a plugin', withInstance({ plugins: ['pack:a/b'] }), 'error', 'plugins[0]');
  const workspace = { additionalWorkspaces: [{ name: 'a', skills: ['a b'] }] };
  finds("a workspace's skill", withInstance({ workspace }), 'error', 'additionalWorkspaces[0].skills[0]');
  finds(
    'a pack with no path',
    withInstance({ skills: ['pack:a/b@release/1'] }),
    'error',
    'skills[0]',
    'OWNER/REPO/PATH',
  );
  accepts('both prefixes', withInstance({ skills: ['npm:@a/b@1.2', 'pack:a/b/c', 'c'], plugins: ['npm:d_e'] }));
});

describe('workspace-path', () => {
  const { finds, accepts } = testsOf('workspace-path');
  const file = (name: string) => withInstance({ workspace: { initialFiles: { [name]: 'text' } } });
  for (const name of ['', '/a', 'a\\b', 'a/../b', 'a//b', 'a/', 'a/.env', 'openclaw.json', 'a.'.repeat(127)])
    finds(`the file "${name.slice(0, 13)}"`, file(name), 'error', '"]');
  const workspace = { additionalWorkspaces: [{ name: 'a', initialDirectories: ['../b'] }] };
  finds('a folder outside', withInstance({ workspace }), 'error', 'initialDirectories[0]');
  accepts('a nested file', file('docs/openclaw.json'));
  accepts('a hidden folder', withInstance({ workspace: { initialDirectories: ['.cache/a'] } }));
});

describe('workspace-name', () => {
  const { finds, accepts } = testsOf('workspace-name');
  const named = (...names: string[]) =>
    withInstance({ workspace: { additionalWorkspaces: names.map((name) => ({ name })) } });
  finds('a repeated name', named('a', 'b', 'a'), 'error', '[2].name');
  accepts('distinct names', named('a', 'b'));
});

describe('ingress-without-tls', () => {
  const { finds, accepts } = testsOf('ingress-without-tls');
  const served = (more: object) => withInstance({ networking: { ingress: { enabled: true, ...more } } });
  const tls = [{ secretName: 'tls' }];
  finds('no certificate', served({}), 'error', 'tls');
  finds('no redirect', served({ tls, security: { forceHTTPS: false } }), 'warning', 'forceHTTPS');
  accepts('a certificate', served({ tls }));
  accepts('an Ingress that is off', served({ enabled: false }));
});

describe('route-port', () => {
  const { finds, accepts } = testsOf('route-port');
  const service = { ports: [{ name: 'http', port: 80, targetPort: 18790 }] };
  const ingress = (paths?: object[]) => ({ enabled: true, hosts: [{ host: 'a.example.com', paths }] });
  const networked = (networking: object) => withInstance({ networking });
  finds('a pod port', networked({ httpRoute: { enabled: true, port: 18790 } }), 'error', 'httpRoute.port', '18789');
  finds('a replaced default port', networked({ service, ingress: ingress() }), 'error', 'paths[0].port', 'to 80');
  accepts('a custom port', networked({ service, ingress: ingress([{ port: 80 }]) }));
  accepts('the default port', networked({ ingress: ingress(), httpRoute: { enabled: true } }));
});

describe('repeated-service-port', () => {
  const { finds, accepts } = testsOf('repeated-service-port');
  const beside = (port: object) =>
    withInstance({ networking: { service: { ports: [{ name: 'a', port: 80 }, port] } } });
  finds('a name', beside({ name: 'a', port: 81 }), 'error', '[1].name');
  finds('a number', beside({ name: 'b', port: 80, protocol: 'TCP' }), 'error', '[1].port');
  accepts('one number in two protocols', beside({ name: 'b', port: 80, protocol: 'UDP' }));
});

describe('no-provider-key', () => {
  const { finds, accepts } = testsOf('no-provider-key');
  const env = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'a' } } }];
  const keyless = withInstance({ envFrom: [], env: [{ name: 'TZ', value: 'UTC' }] });
  finds('no source of keys', keyless, 'warning', 'envFrom');
  accepts('a secret reference', withInstance({ envFrom: [], env }));
  accepts('a key from clusterDefaults', { ...keyless, clusterDefaults: { env } });
  const defaults = manifest('openclaw.rocks/v1alpha1', 'OpenClawClusterDefaults', 'cluster', { spec: { env } }, '');
  accepts('a key from included defaults', including([defaults], keyless));

  const without = (spec: object) => withInstance({ envFrom: [], ...spec });
  const annotations = { 'iam.gke.io/gcp-service-account': 'agent@example.com' };
  const existing = without({ security: { rbac: { createServiceAccount: false, serviceAccountName: 'mine' } } });
  const account = (more: object) => [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'mine', namespace: 'agents', ...more } },
  ];
  accepts('a workload identity', without({ security: { rbac: { serviceAccountAnnotations: annotations } } }));
  accepts('an included account with one', including(account({ annotations }), existing));
  accepts('an account that is made elsewhere', existing);
  finds('an included account with none', including(account({}), existing), 'warning', 'envFrom');
  accepts(
    "a model that takes the cloud's credentials",
    without({ config: { raw: { agents: { defaults: { model: 'amazon-bedrock/a' } } } } }),
  );
  accepts('a model server in the pod', without({ ollama: { enabled: true } }));
});

describe('invalid-chart-value: otlp endpoint', () => {
  const { finds, accepts } = testsOf('invalid-chart-value');
  const sending = (endpoint: string) => ({ operator: { values: { otlp: { enabled: true, endpoint } } } });
  finds('an empty endpoint', sending(''), 'error', 'otlp.endpoint');
  accepts('an endpoint', sending('otel:4317'));
});

describe('ingress-without-host', () => {
  const { finds, accepts } = testsOf('ingress-without-host');
  const served = (ingress: object) => withInstance({ networking: { ingress } });
  finds('an Ingress that routes nothing', served({ enabled: true }), 'error', 'ingress.hosts');
  accepts('one with a host', served({ enabled: true, hosts: [{ host: 'a.example.com' }] }));
  accepts('one that is off', served({ enabled: false }));
});
