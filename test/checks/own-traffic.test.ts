import { describe } from 'vitest';
import { ADMITS_NAMESPACE, OPERATOR_ACCESS, withOperatorAccess } from '../support/operator-access';
import { from, inNamespace, policy } from '../support/policies';
import { support } from '../support/render';
import { including, manifest, testsOf, withInstance } from './findings-of';

const SELECTOR = { 'app.kubernetes.io/name': 'openclaw', 'app.kubernetes.io/instance': 'support' };
const allow = (networkPolicy: object) => ({ security: { networkPolicy } });
const admitting = (namespace: string) => allow({ allowedIngressNamespaces: [namespace] });
const service = (port: object, spec: object = {}) =>
  manifest('v1', 'Service', 'front', { spec: { selector: SELECTOR, ports: [{ port: 80, ...port }], ...spec } });
const ingress = (port: object, name = 'support') =>
  manifest('networking.k8s.io/v1', 'Ingress', 'door', {
    spec: { rules: [{ http: { paths: [{ backend: { service: { name, port } } }] } }] },
  });
const route = (port: number) =>
  manifest('gateway.networking.k8s.io/v1', 'HTTPRoute', 'door', {
    spec: {
      parentRefs: [{ name: 'main', namespace: 'gateways' }],
      rules: [{ backendRefs: [{ name: 'support', port }] }],
    },
  });
const web = manifest('v1', 'Pod', 'web', {
  metadata: { name: 'web', namespace: 'agents', labels: { app: 'web' } },
  spec: {},
});
const behindNginx = (spec = {}) => withInstance(spec, {}, { cluster: { ingressController: { namespace: 'nginx' } } });

describe('ingress-not-admitted', () => {
  const { finds, accepts } = testsOf('ingress-not-admitted');
  finds(
    'an Ingress of your own',
    including([ingress({ number: 18789 })], behindNginx()),
    'warning',
    'service.port',
    'Add nginx',
  );
  finds(
    'one that names the port',
    including([ingress({ name: 'canvas' })]),
    'warning',
    'service.port',
    '18794 of agents/support',
  );
  finds(
    'a route of your own',
    including([route(18789)], withInstance(admitting('portal'))),
    'warning',
    'backendRefs[0].port',
    'Add gateways',
  );
  finds(
    'one to another workload, through a Service of your own',
    including([
      web,
      service({}, { selector: { app: 'web' } }),
      ingress({ number: 80 }, 'front'),
      policy({ podSelector: {} }),
    ]),
    'warning',
    'service.port',
    'in a policy of agents/web',
  );
  accepts('an admitted controller', including([ingress({ number: 18789 })], behindNginx(admitting('nginx'))));
  accepts('an admitted Gateway', including([route(18789)], withInstance(admitting('gateways'))));
  accepts('a Service that is not in the render', including([ingress({ number: 80 }, 'elsewhere')]));
});

describe('ingress-not-admitted, for Services', () => {
  const { finds, accepts } = testsOf('ingress-not-admitted');
  const balancer = service({ targetPort: 18790 }, { type: 'LoadBalancer' });
  finds('a LoadBalancer of your own', including([balancer]), 'warning', 'spec.type', 'agents/support');
  finds('a port where nobody is admitted', including([service({ targetPort: 4100 })]), 'warning', 'spec.ports', '4100');
  accepts('admitted addresses', including([balancer], withInstance(allow({ allowedIngressCIDRs: ['192.0.2.0/24'] }))));
  accepts(
    'a port that a policy opens',
    including([service({ targetPort: 4100 }), policy({ ingress: [from('portal', 4100)] })]),
  );
  accepts('a port that dead-end reports', including([service({ targetPort: 18789 })]));
});

describe('dead-end', () => {
  const { finds, accepts } = testsOf('dead-end');
  const custom = (port: object, more = {}) =>
    withInstance({ networking: { service: { ports: [{ name: 'web', ...port }] } }, ...more });
  finds('a custom port behind the proxy', custom({ port: 18789 }), 'warning', 'ports[0]', 'Set targetPort to 18790');
  finds(
    "the proxy's port with no proxy",
    custom({ port: 18790 }, { gateway: { enabled: false } }),
    'warning',
    'ports[0]',
    'to 18789',
  );
  finds(
    'a sidecar that is off',
    including([service({ targetPort: 7681 })]),
    'warning',
    'ports[0]',
    'spec.webTerminal.enabled',
  );
  finds(
    'the container port by name',
    including([service({ targetPort: 'gateway' })]),
    'warning',
    'ports[0]',
    'loopback',
  );
  finds('a name that the pod lacks', including([service({ targetPort: 'http' })]), 'warning', 'ports[0]', 'named http');
  finds(
    'a selector for no instance',
    including([service({}, { selector: { app: 'openclaw' } })]),
    'warning',
    'selector',
    'leads nowhere',
  );
  finds(
    'an Ingress to a port that the Service lacks',
    including([ingress({ number: 80 })]),
    'warning',
    'service.port',
    '18789',
  );
  finds('a route to the pod port', including([route(18790)]), 'warning', 'port', 'port 18790');
  accepts("a plugin's port", custom({ port: 4100 }));
  accepts('the proxy', including([service({ targetPort: 'gw-proxy' })]));
  accepts(
    'an agent that binds every address',
    custom({ port: 18789 }, { config: { raw: { gateway: { bind: 'lan' } } } }),
  );
  accepts('no proxy', custom({ port: 18789 }, { gateway: { enabled: false } }));
});

describe('no-egress, for DNS', () => {
  const { finds, accepts } = testsOf('no-egress');
  const ownPolicy = (...ports: object[]) =>
    including(
      [policy({ policyTypes: ['Ingress', 'Egress'], egress: [{ ports }] })],
      withInstance(allow({ enabled: false })),
    );
  const openShift = (more = {}) =>
    withInstance({}, more, { cluster: { dns: { namespace: 'openshift-dns', port: 5353 } } });
  const denying = (rule: object) =>
    including([
      manifest('cilium.io/v2', 'CiliumNetworkPolicy', 'x', { spec: { endpointSelector: {}, egressDeny: [rule] } }),
    ]);
  finds('a policy of your own without it', ownPolicy({ port: 443 }), 'warning', 'enabled', 'open no DNS');
  finds('DNS over TCP alone', ownPolicy({ port: 53 }), 'warning', 'enabled');
  finds('DNS on another port', openShift({ egress: { dns: 'anywhere' } }), 'warning', 'egress.dns', '5353');
  finds('a deny', denying({ toPorts: [{ ports: [{ port: '53' }] }] }), 'warning', 'instances[0]', 'denies DNS');
  accepts('a policy of your own with it', ownPolicy({ port: 53, protocol: 'UDP' }));
  accepts('that port by default', openShift());
  accepts('a deny of something else', denying({ toCIDR: ['169.254.0.0/16'] }));
});

describe('no-egress, for the API server', () => {
  const { finds, accepts } = testsOf('no-egress');
  const on = (port: number, more = {}) =>
    withInstance({ selfConfigure: { enabled: true } }, more, { cluster: { apiServer: { cidr: '10.0.0.1/32', port } } });
  finds(
    'a port that no rule opens',
    on(8443, { egress: OPERATOR_ACCESS.egress }),
    'warning',
    'egress.apiServer',
    '8443',
  );
  accepts('the usual port', on(6443));
  accepts('that port by default', on(8443));
});

describe('no-egress, for downloads', () => {
  const { finds, accepts } = testsOf('no-egress');
  // The mirror and the API server are within reach, so that only a download can be cut off.
  const supplementalPolicies = [{ name: 'mirror', egress: [{ to: [{ namespace: 'tools' }], ports: [3128] }] }];
  const cluster = { apiServer: { cidr: '10.0.0.1/32' } };
  const narrowed = (spec: object, https: unknown = 'none', more = {}) =>
    withInstance(spec, { egress: { https }, supplementalPolicies }, { cluster, ...more });
  const newest = (spec: object) => withInstance(spec, {}, { operator: { install: false, version: '0.40.0' } });
  const skills = ['weather'];
  const variables = (...names: string[]) => names.map((name) => ({ name, value: 'http://mirror.tools:3128' }));
  const downloading: [path: string, spec: object][] = [
    ['spec.skills', { skills }],
    ['additionalWorkspaces[0].skills', { workspace: { additionalWorkspaces: [{ name: 'a', skills }] } }],
    ['plugins', { plugins: ['npm:a'] }],
    ['pnpm', { runtimeDeps: { pnpm: true } }],
    ['python', { runtimeDeps: { python: true } }],
    ['format', { config: { format: 'json5', configMapRef: { name: 'a' } } }],
    ['models', { ollama: { enabled: true, models: ['a'] } }],
    ['tailscale.enabled', { tailscale: { enabled: true } }],
  ];
  for (const [path, spec] of downloading) {
    finds(`${path} with no HTTPS`, narrowed(spec), 'warning', path, 'port 443');
    accepts(`${path} with public HTTPS`, narrowed(spec, 'public'));
  }
  finds(
    'only private ranges',
    narrowed({ skills }, [{ cidr: '10.0.0.0/8' }]),
    'warning',
    'skills',
    'npm registry and ClawHub',
  );
  finds(
    'a mirror for one source of two',
    narrowed({ skills, env: variables('NPM_CONFIG_REGISTRY') }),
    'warning',
    'skills',
    'calls ClawHub',
  );
  finds(
    'a proxy that the container does not get',
    narrowed({ runtimeDeps: { pnpm: true }, env: variables('HTTPS_PROXY') }),
    'warning',
    'pnpm',
    'does not get spec.env',
  );
  finds(
    'a tool of the cluster defaults',
    narrowed({}, 'none', { clusterDefaults: { runtimeDeps: { python: true } } }),
    'warning',
    'python',
    'cluster defaults',
  );
  finds(
    "a mesh's own port, with nothing narrowed",
    newest({ netbird: { enabled: true, managementURL: 'https://mesh.example.com:8443' } }),
    'warning',
    'netbird.enabled',
    '8443',
  );
  accepts('a proxy', narrowed({ skills, env: variables('https_proxy') }));
  accepts('mirrors', narrowed({ skills, env: variables('NPM_CONFIG_REGISTRY', 'CLAWHUB_REGISTRY') }));
  accepts(
    'a supplemental policy',
    withInstance(
      { skills },
      {
        egress: { https: 'none' },
        supplementalPolicies: [{ name: 'hub', egress: [{ to: [{ cidr: '104.16.0.0/12' }], ports: [443] }] }],
      },
    ),
  );
});

describe('terminal-without-login', () => {
  const { finds, accepts } = testsOf('terminal-without-login');
  const terminal = (more = {}, spec = {}) => ({ webTerminal: { enabled: true, ...more }, ...spec });
  finds('another namespace', withInstance(terminal({}, admitting('portal'))), 'error', 'webTerminal', 'pods in portal');
  finds(
    'another agent beside it',
    withOperatorAccess({ instances: [support(terminal()), support({}, { name: 'other' })] }),
    'error',
    'webTerminal',
  );
  finds(
    'its own namespace, which may hold pods from elsewhere',
    withInstance(terminal({}, ADMITS_NAMESPACE)),
    'error',
    'webTerminal',
  );
  accepts('a login', withInstance(terminal({ credential: { secretRef: { name: 'login' } } }, admitting('portal'))));
  accepts('a terminal that takes no input', withInstance(terminal({ readOnly: true }, admitting('portal'))));
  accepts('one that admits nobody', withInstance(terminal({}, allow({ allowSameNamespaceIngress: false }))));
});

describe('cannot-narrow', () => {
  const { finds, accepts } = testsOf('cannot-narrow');
  const dnsOnly = {
    policyTypes: ['Egress'],
    egress: [{ to: [inNamespace('kube-system')], ports: [{ port: 53, protocol: 'UDP' }] }],
  };
  const allButWeb = { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['web'] }] };
  accepts(
    'a default deny that leaves DNS open',
    including([policy({ ...dnsOnly, podSelector: {}, policyTypes: ['Ingress', 'Egress'] })]),
  );
  accepts('one that spares some pods', including([policy({ ...dnsOnly, podSelector: allButWeb })]));
  finds('the same policy on one instance', withOperatorAccess(including([policy(dnsOnly)])), 'warning', 'egress[0]');
});
