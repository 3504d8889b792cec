import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readPodSpec } from '../../src/kube/pod';
import { violationsOf } from '../../src/kube/pod-security';
import { renderEnv, support } from '../support/render';
import { Cluster, namespaceObject } from './support/cluster';
import { program } from './support/programs';
import { Server, until } from './support/server';

const isBeta = / v1\.29\./.test(spawnSync(program('kube-apiserver'), ['--version'], { encoding: 'utf8' }).stdout);
const apiVersion = `admissionregistration.k8s.io/${isBeta ? 'v1beta1' : 'v1'}`;

/** Before Kubernetes 1.30, admission policies must be switched on. */
class ServerWithPolicies extends Server {
  launchKube(name, flags) {
    const gates = { 'feature-gates': 'ValidatingAdmissionPolicy=true', 'runtime-config': `${apiVersion}=true` };
    return super.launchKube(name, isBeta && name === 'kube-apiserver' ? { ...flags, ...gates } : flags);
  }
}

const EXPRESSIONS = [
  "object.spec.image.repository.startsWith('registry.example.com/')",
  "object.spec.image.pullPolicy == 'IfNotPresent'",
  "object.spec.image.tag.matches('^[0-9]{4}\\\\.[0-9]+')",
  "!object.spec.image.tag.matches('^[[:digit:]]')",
  "object.spec.image.tag.matches(r'(?i)\\A\\pL{3}E\\z')",
  "object.spec.env.exists(e, e.name.matches('^T' + 'Z$'))",
  "object.spec.image.tag.matches('^e' + '(?=dge)')",
  "object.spec.image.tag.matches('(' + 'e') || object.metadata.name == 'full'",
  'has(object.spec.chromium) && object.spec.chromium.enabled',
  'has(object.spec.chromium.enabled)',
  '!object.spec.?chromium.?enabled.orValue(false)',
  "object.spec.registry == 'a' || true",
  "matches(object.metadata.name, '^[[:alpha:]]{4}$')",
  'has(object.spec.env[1].valueFrom)',
  "has(object.spec.config.raw['agents'].defaults)",
  "object.spec.env.all(e, !e.name.lowerAscii().contains('proxy'))",
  "object.spec.env.exists_one(e, has(e.value) && e.value == 'UTC')",
  "object.spec.env.map(e, e.name).join(',') == 'TZ,HTTPS_PROXY'",
  'size(object.spec.envFrom) in [1, 2]',
  'object.spec.observability.metrics.port + 1 == 9101',
  'object.spec.observability.metrics.port < 9100.5',
  'object.spec.observability.metrics.enabled == true',
  "'team' in object.metadata.labels && object.metadata.labels['team'] != ''",
  "object.metadata.namespace + '/' + object.metadata.name == 'agents/full'",
  "object.metadata.name.replace('l', '').split('u').size() == 2",
  "quantity(object.spec.resources.limits.memory).isLessThan(quantity('4097Mi'))",
  "quantity(object.spec.resources.limits.cpu).compareTo(quantity('1500m')) == 0",
  "quantity(object.spec.resources.limits.cpu) != quantity('1500m')",
  "quantity(object.spec.resources.limits.cpu) in [quantity('1500m')]",
  "quantity(object.metadata.name).isLessThan(quantity('1'))",
  'object.spec.config.raw.agents.defaults.maxConcurrent % 2 == 1',
  'object.spec.security.networkPolicy.allowDNS == true',
  'object.spec.storage.persistence.enabled == true',
];

const INSTANCES = [
  support({}, { name: 'bare' }),
  support({ image: { tag: 'edge' }, chromium: {}, storage: { persistence: {} } }, { name: 'defaults' }),
  support(
    {
      image: { repository: 'registry.example.com/openclaw', tag: '2026.6.1', pullPolicy: 'Always' },
      chromium: { enabled: true },
      env: [
        { name: 'TZ', value: 'UTC' },
        { name: 'HTTPS_PROXY', valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } },
      ],
      resources: { limits: { cpu: '1.5', memory: '4Gi' } },
      observability: { metrics: { port: 9100 } },
      config: { raw: { agents: { defaults: { maxConcurrent: 3 } } } },
    },
    { name: 'full', labels: { team: 'support' } },
  ),
];

const cluster = new Cluster();
afterAll(() => cluster.server.stop());
beforeAll(async () => {
  cluster.server = new ServerWithPolicies();
  cluster.api = await cluster.server.start();
  await cluster.install(renderEnv({}).crds);
  await cluster.api.put([namespaceObject('agents')]);
});

it("gives each expression of `require` the API server's own verdict", async () => {
  const metadata = { name: 'guardrail' };
  const resourceRules = [
    { apiGroups: ['openclaw.rocks'], apiVersions: ['*'], operations: ['CREATE'], resources: ['*'] },
  ];
  const { objects } = renderEnv({ instances: INSTANCES });
  const [ours, theirs]: string[][] = [[], []];
  await cluster.api.put([
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ]);
  const guardrails = EXPRESSIONS.map((require, index) => ({ name: `g${index}`, reason: 'A test.', require }));
  const broken = renderEnv({ instances: INSTANCES, guardrails }).of('guardrail');

  for (const { name, require: expression } of guardrails) {
    // The server names the first that fails, so the last one, which always does, shows that this policy is in force.
    const validations = [{ expression }, { expression: 'false', message: `${name} holds` }];
    const policy = {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: { matchConstraints: { resourceRules }, validations },
    };
    await cluster.api.put([policy]);
    for (const instance of objects.filter(({ kind }) => kind === 'OpenClawInstance')) {
      let message = '';
      await until(`the policy ${name}`, async () => {
        const path = `${await cluster.api.collectionOf(instance)}?dryRun=All`;
        message = (await cluster.api.request('POST', path, instance)).body.message ?? '';
        return message.includes(`${name} holds`) || message.includes(expression);
      });
      const subject = `${expression} on ${instance.metadata.name}`;
      const isBroken = broken.some(
        (each) =>
          each.message.includes(`guardrail ${name} `) && each.message.startsWith(`agents/${instance.metadata.name}: `),
      );
      theirs.push(`${subject}: ${message.includes(`${name} holds`)}`);
      ours.push(`${subject}: ${!isBroken}`);
    }
  }
  expect(ours).toEqual(theirs);
  expect(new Set(theirs.map((line) => line.split(': ').at(-1)))).toEqual(new Set(['true', 'false']));
});

it("refuses the same pods at Pod Security baseline as a team's Namespace does", async () => {
  const { objects } = renderEnv({ teams: { a: { namespaces: ['team-a'], files: ['a.yaml'] } } }, { 'a.yaml': {} });
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: 'team-a' } };
  await cluster.api.put(objects.filter(({ metadata }) => metadata.name === 'team-a'));
  await cluster.api.put([account]);
  const container = (more: object) => ({ containers: [{ name: 'main', image: 'a:1', ...more }] });
  const secured = (securityContext: object) => container({ securityContext });
  const sysctl = (name: string) => ({ securityContext: { sysctls: [{ name, value: '1' }] } });
  const specs = [
    {},
    { hostNetwork: true },
    { hostPID: true },
    { hostIPC: true },
    { volumes: [{ name: 'a', hostPath: { path: '/' } }] },
    { volumes: [{ name: 'a', nfs: { server: 'a', path: '/' } }] },
    sysctl('kernel.msgmax'),
    sysctl('net.ipv4.tcp_keepalive_time'),
    container({ ports: [{ containerPort: 80, hostPort: 80 }] }),
    secured({ runAsUser: 0 }),
    secured({ capabilities: { add: ['NET_RAW'] } }),
    secured({ capabilities: { add: ['CHOWN', 'NET_BIND_SERVICE'] } }),
    secured({ seccompProfile: { type: 'Unconfined' } }),
    secured({ seLinuxOptions: { role: 'a' } }),
    secured({ seLinuxOptions: { type: 'container_t' } }),
    // Older servers allow this one.
    ...(isBeta ? [] : [container({ readinessProbe: { tcpSocket: { host: '192.0.2.1', port: 80 } } })]),
  ];
  for (const spec of specs) {
    const pod = { ...account, kind: 'Pod', spec: { ...container({}), ...spec } };
    const { body } = await cluster.api.request('POST', `${await cluster.api.collectionOf(pod)}?dryRun=All`, pod);
    const isRefused = violationsOf('baseline', readPodSpec(pod), pod).length > 0;
    expect(body.message ?? 'admitted', JSON.stringify(spec)).toMatch(isRefused ? 'violates PodSecurity' : 'admitted');
  }
});
