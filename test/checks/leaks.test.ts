import { describe, expect, it } from 'vitest';
import { render } from '../../src/index';
import { support } from '../support/render';
import { including, manifest, testsOf, withInstance } from './findings-of';

const policy = (spec: object) =>
  manifest('networking.k8s.io/v1', 'NetworkPolicy', 'all', {
    spec: { podSelector: {}, policyTypes: ['Egress'], ...spec },
  });
const cilium = (spec: object) => manifest('cilium.io/v2', 'CiliumNetworkPolicy', 'own', { spec });
const SUPPORT = { matchLabels: { 'app.kubernetes.io/instance': 'support' } };

describe('narrowing-undone', () => {
  const { finds, accepts } = testsOf('narrowing-undone');
  const dns = { egress: [{ ports: [{ port: 53, protocol: 'UDP' }] }] };
  const world = manifest(
    'cilium.io/v2',
    'CiliumClusterwideNetworkPolicy',
    'open',
    {
      spec: { endpointSelector: {}, egress: [{ toEntities: ['world'] }] },
    },
    '',
  );
  finds(
    'a default deny that leaves DNS open to anywhere',
    including([policy(dns)]),
    'error',
    'egress[0]',
    'egress.dns',
  );
  finds('a policy for the whole cluster', including([world]), 'error', 'egress[0]', 'egress.dns and egress.https');
  accepts('an agent that has that access', including([policy(dns)], withInstance({}, { egress: { dns: 'anywhere' } })));
  accepts('a policy that is aimed at the agent', including([policy({ ...dns, podSelector: SUPPORT })]));
  accepts(
    'DNS of the cluster',
    including([policy({ egress: [{ ...dns.egress[0], to: [{ namespaceSelector: {} }] }] })]),
  );
});

describe('every-address', () => {
  const { finds } = testsOf('every-address');
  const opening = (except: string[], port: number) =>
    including([
      policy({
        podSelector: SUPPORT,
        egress: [{ to: [{ ipBlock: { cidr: '0.0.0.0/0', except } }], ports: [{ port }] }],
      }),
    ]);
  finds('exceptions that miss the metadata service', opening(['10.0.0.0/8'], 80), 'error', 'to[0]', '169.254');
  finds('the same on a port where it does not answer', opening(['10.0.0.0/8'], 8443), 'warning', 'to[0]');
  finds('every address, spelt out', opening([], 80), 'warning', 'to[0]');
});

describe('ways out to the node', () => {
  const volumes = [{ name: 'host', hostPath: { path: '/' } }];
  const mounts = [{ name: 'host', mountPath: '/host' }];
  const adding = (name: string) =>
    withInstance({ security: { containerSecurityContext: { capabilities: { add: [name] } } } });
  const helper = { name: 'helper', image: 'busybox:1.36' };
  const [agent, others] = [testsOf('agent-reaches-node'), testsOf('weakened-security')];
  agent.finds('SYS_ADMIN on the agent', adding('SYS_ADMIN'), 'error', 'capabilities', 'SYS_ADMIN');
  agent.finds(
    "the node's disk",
    withInstance({ extraVolumes: volumes, extraVolumeMounts: mounts }),
    'error',
    'extraVolumeMounts',
  );
  agent.accepts('a capability of the baseline', adding('CHOWN'));
  others.finds(
    'a privileged init container',
    withInstance({ initContainers: [{ ...helper, securityContext: { privileged: true } }] }),
    'warning',
    'initContainers[0].securityContext.privileged',
  );
  others.finds(
    "a sidecar on the node's disk",
    withInstance({ sidecars: [{ ...helper, volumeMounts: mounts }], sidecarVolumes: volumes }),
    'warning',
    'sidecars[0].volumeMounts',
  );
  others.accepts('a plain sidecar', withInstance({ sidecars: [helper] }));
});

describe('ignored-ingress-protection', () => {
  const { finds, accepts } = testsOf('ignored-ingress-protection');
  const login = (basicAuth: object) =>
    withInstance({
      networking: {
        ingress: { enabled: true, className: 'nginx', hosts: [{ host: 'a.example.com' }], security: { basicAuth } },
      },
    });
  finds(
    'a login that was never switched on',
    login({ existingSecret: 'users' }),
    'error',
    'basicAuth',
    'enabled: true',
  );
  accepts('one that is switched off', login({ existingSecret: 'users', enabled: false }));
});

describe('host-not-looked-up', () => {
  const { finds, accepts } = testsOf('host-not-looked-up');
  const lookingUp = (rules?: object) => {
    const dns = { toEndpoints: [{}], toPorts: [{ ports: [{ port: '53' }], ...(rules && { rules }) }] };
    return including([
      cilium({ endpointSelector: SUPPORT, egress: [dns, { toFQDNs: [{ matchName: 'a.example.com' }] }] }),
    ]);
  };
  finds('a host with no DNS rule', lookingUp(), 'warning', 'egress[1]', 'a.example.com');
  finds('a rule for other names', lookingUp({ dns: [{ matchName: 'b.example.com' }] }), 'warning', 'egress[1]');
  accepts('a rule that covers it', lookingUp({ dns: [{ matchPattern: '*.example.com' }] }));
});

describe('unexpanded-variable', () => {
  const { finds, accepts } = testsOf('unexpanded-variable');
  const own = (kind: string, more: object) => including([manifest('example.com/v1', kind, 'a', more)]);
  finds('one in an object of any kind', own('Site', { spec: { url: 'a.${DOMAIN}' } }), 'warning', 'spec.url', 'DOMAIN');
  accepts('a script', own('Task', { spec: { script: 'echo ${HOME}', args: ['${HOME}'] } }));
  accepts('a file', including([manifest('v1', 'ConfigMap', 'a', { data: { url: '${DOMAIN}' } })]));
});

describe('shared-destination', () => {
  const environment = (namespace: string, destination?: object, more = {}) => ({
    operator: { install: false },
    argocd: { repoURL: 'https://git.example.com/a.git', ...(destination && { destination }) },
    instances: [support({}, { namespace })],
    ...more,
  });
  const shared = (prod: object, staging: object) =>
    render({ environments: { prod, staging } } as any).findings.filter(({ rule }) => rule === 'shared-destination');
  const [EAST, WEST] = [{ name: 'east' }, { name: 'west' }];

  it('is one error for two environments with the same agents', () => {
    expect(shared(environment('agents', EAST), environment('agents', EAST))).toMatchObject([
      {
        severity: 'error',
        path: 'environments.staging.argocd.destination',
        message: expect.stringMatching(/prod and staging/),
      },
    ]);
  });

  it('accepts other objects, other destinations, and none', () => {
    expect(shared(environment('agents', EAST), environment('trial', EAST))).toEqual([]);
    expect(shared(environment('agents', EAST), environment('agents', WEST))).toEqual([]);
    expect(shared(environment('agents'), environment('agents'))).toEqual([]);
  });

  it('is lifted by a waiver', () => {
    const waive = [{ rule: 'shared-destination', reason: 'Each has its own Argo CD.' }];
    expect(shared(environment('agents', EAST), environment('agents', EAST, { waive }))).toEqual([]);
  });
});
