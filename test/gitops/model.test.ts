import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { groupOf } from '../../src/kube/object';
import { writeNetworkPolicy } from '../../src/network/kinds/network-policy';
import { DERIVED_OBJECTS } from '../../src/operator/derived-names';
import { containerPorts } from '../../src/operator/pod/containers';
import { podLabels, servicePorts } from '../../src/operator/pods';
import { isInstanceWorkload } from '../../src/query/cluster';
import { thirdPartyCrds } from '../cluster/support/cluster';
import { allowedProbes } from '../support/probe';
import { renderEnv } from '../support/render';
import { agent, BACKUP_CREDENTIALS } from './support/fixtures';
import { useOperatedCluster } from './support/operated-cluster';

const SEED = Number(process.env.SEED ?? 20_260_101);
const COUNT = 40;

const cluster = useOperatedCluster();

/** Each field is there half of the time. */
const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc
    .tuple(fc.record(fields), fc.array(fc.boolean(), { minLength: 20, maxLength: 20 }))
    .map(([all, coins]) => Object.fromEntries(Object.entries(all).filter((_, index) => coins[index])));
const oneOf = (...values: unknown[]) => fc.constantFrom(...values);
const listOf = (...values: unknown[]) => fc.subarray(values, { minLength: 1 });
const enabled = fc.boolean();

/** The settings that decide on a policy, a port or a derived object. */
const specs = some({
  gateway: some({ enabled }),
  chromium: fc.record({ enabled, persistence: some({ enabled }) }),
  webTerminal: some({ enabled }),
  ollama: some({ enabled }),
  selfConfigure: fc.record({ enabled, allowedActions: listOf('skills', 'config') }),
  tailscale: oneOf({ enabled: true, authKeySecretRef: { name: 'tailscale' } }),
  sidecars: oneOf([{ name: 'side', image: 'side:1', ports: [{ name: 'side', containerPort: 8125, protocol: 'UDP' }] }]),
  backup: oneOf({ schedule: '0 2 * * *' }),
  availability: some({ autoScaling: some({ enabled }), podDisruptionBudget: some({ enabled }) }),
  observability: fc.record({
    metrics: some({
      enabled,
      port: oneOf(9100),
      serviceMonitor: some({ enabled }),
      grafanaDashboard: some({ enabled }),
    }),
  }),
  networking: some({
    service: fc.record({
      ports: listOf({ name: 'web', port: 80, targetPort: 18_790 }, { name: 'stats', port: 8125, protocol: 'UDP' }),
    }),
    ingress: fc.record({
      enabled,
      hosts: oneOf([{ host: 'agent.example.com' }]),
      security: some({ basicAuth: some({ enabled }) }),
    }),
  }),
  security: fc.record({
    networkPolicy: some({
      allowDNS: enabled,
      allowedIngressNamespaces: listOf('portal', 'ingress-nginx'),
      allowedIngressCIDRs: listOf('10.0.0.0/8', 'fd00::/8'),
      allowedEgressCIDRs: listOf('192.0.2.0/24', '10.1.0.0/16'),
      additionalEgress: listOf(
        { ports: [{ port: 5432 }] },
        { to: [{ podSelector: { matchLabels: { app: 'cache' } } }], ports: [{ port: 6379, endPort: 6380 }] },
      ),
    }),
  }),
});

const passes = (instance: object) =>
  !renderEnv({ instances: [instance] }).findings.some(({ severity }) => severity === 'error');

const instances = fc
  .sample(specs, { seed: SEED, numRuns: COUNT * 3 })
  .map((spec, index) => agent(`agents/a${index}`, JSON.parse(JSON.stringify(spec)), { policy: 'operator' }))
  .filter(passes)
  .slice(0, COUNT);

const { network } = renderEnv({ instances });

/** Every object in the namespace that an instance owns. */
let owned: any[] = [];

async function listEveryKind(namespace: string) {
  const { groups } = await cluster.api.must('GET', '/apis');
  const roots = ['/api/v1', ...groups.map((group: any) => `/apis/${group.preferredVersion.groupVersion}`)];
  const objects = [];
  for (const root of roots) {
    const { resources } = await cluster.api.must('GET', root);
    for (const { name } of resources.filter((each: any) => each.namespaced && each.verbs.includes('list')))
      objects.push(...(await cluster.api.list(`${root}/namespaces/${namespace}/${name}`)));
  }
  return objects;
}

const sorted = (items: object[], ...keys: string[]) =>
  items.map((item: any) => keys.map((key) => item[key] ?? (key === 'protocol' ? 'TCP' : '')).join(' ')).sort();

beforeAll(async () => {
  await cluster.install(thirdPartyCrds('servicemonitors'));
  await cluster.deploy({});
  await cluster.api.put([BACKUP_CREDENTIALS]);
  await cluster.deploy({ instances });
  for (const { name } of instances) await cluster.reconciled(`agents/${name}`);
  owned = (await listEveryKind('agents')).filter(({ metadata }) => metadata.ownerReferences);
}, 900_000);

it(`has ${COUNT} instances that pass check`, () => expect(instances).toHaveLength(COUNT));

describe.each(instances)('$name', ({ name, spec }) => {
  const id = `agents/${name}`;

  it('gets the policy, pod labels, ports and objects that we model', async () => {
    expect((await cluster.reconciled(id)).status.phase).toBe('Running');

    const modelled = writeNetworkPolicy(network.find(id).find(isInstanceWorkload)!.operatorPolicy!).object;
    const made = await cluster.get('NetworkPolicy', id);
    const allowedBy = (policy: object) => allowedProbes([policy], { name, namespace: 'agents' }, [modelled, made]);
    expect(allowedBy(modelled)).toEqual(allowedBy(made));

    const { metadata, spec: pod } = (await cluster.get('StatefulSet', id)).spec.template;
    const running = [...pod.containers, ...pod.initContainers.filter((each: any) => each.restartPolicy === 'Always')];
    const declared = (ports: object[]) => sorted(ports, 'name', 'containerPort', 'protocol');
    expect(podLabels(name)).toEqual(metadata.labels);
    expect(declared(containerPorts(spec))).toEqual(declared(running.flatMap(({ ports = [] }) => ports)));

    const served = (ports: object[]) => sorted(ports, 'name', 'port', 'targetPort', 'protocol');
    expect(served(servicePorts(spec))).toEqual(served((await cluster.get('Service', id)).spec.ports));

    const claimed = DERIVED_OBJECTS.filter(({ isClaimed }) => isClaimed(spec));
    const known = claimed.map(({ group, kind, suffix }) => `${group} ${kind} ${name}${suffix}`);
    const its = owned.filter((object) => object.metadata.ownerReferences[0].name === name);
    expect(its.length).toBeGreaterThan(5);
    expect(known).toEqual(
      expect.arrayContaining(its.map((object) => `${groupOf(object)} ${object.kind} ${object.metadata.name}`)),
    );
  });
});

it('the operator was refused nothing, cluster-wide', () => expect(cluster.refusals()).toEqual([]));
