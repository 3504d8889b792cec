import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { amountOf } from '../../src/kube/schema/formats';
import { podOf } from '../../src/operator/pod/pod';
import { instanceSpec } from '../../src/operator/schema/instance-spec';
import { Cluster } from '../../src/query/cluster';
import { checkEach, prepare, reconcileAll } from './support/agents';
import { useOperatedCluster } from './support/operated-cluster';
import { valuesOf } from './support/random-specs';

const SEED = Number(process.env.SEED ?? 1);
const SAMPLES = Number(process.env.SAMPLES ?? 200);

/** The rules whose errors say that the cluster refuses something. */
const REFUSALS = [
  'invalid-derived-object',
  'request-above-limit',
  'mount-path-taken',
  'port-taken',
  'workspace-file-key',
  'ingress-without-host',
];

/** Warnings that say so too, where it depends on the cluster. */
const DOUBTS = /would refuse|nothing here makes|never start the others/;

const cluster = useOperatedCluster();

const specs = fc.sample(valuesOf(instanceSpec, ''), { seed: SEED, numRuns: SAMPLES });
const samples = checkEach(specs).map((findings, index) => ({
  name: `n${index}`,
  spec: specs[index],
  findings,
  errors: findings.filter(({ severity }) => severity === 'error'),
}));

const readsKnownKey = ({ config }: any) => !config?.configMapRef || /^(a|b|)$/.test(config.configMapRef.key ?? '');
const passing = samples.filter(
  ({ spec, findings, errors }) =>
    errors.length === 0 && !findings.some(({ message }) => DOUBTS.test(message)) && readsKnownKey(spec),
);
// The stand-in for the HTTPRoute's CRD takes anything.
const refused = samples.filter(
  ({ errors }) =>
    errors.length > 0 && errors.every(({ rule, path }) => REFUSALS.includes(rule) && !path.includes('httpRoute')),
);

const failures: Record<string, string | undefined> = {};
const statefulSets: Record<string, any> = {};

beforeAll(async () => {
  await prepare(cluster, 'agents');
  const tried = [...passing, ...refused];
  Object.assign(
    failures,
    await reconcileAll(cluster, 'agents', Object.fromEntries(tried.map(({ name, spec }) => [name, spec]))),
  );
  for (const { name } of tried.filter(({ name }) => !failures[name])) {
    const { template, volumeClaimTemplates = [] } = (statefulSets[name] = await cluster.get(
      'StatefulSet',
      `agents/${name}`,
    )).spec;
    // As the StatefulSet's controller makes it.
    const claims = volumeClaimTemplates.map(({ metadata }: any) => ({
      name: metadata.name,
      persistentVolumeClaim: { claimName: 'a' },
    }));
    const pod = {
      metadata: { ...template.metadata, name },
      spec: { ...template.spec, volumes: [...claims, ...template.spec.volumes] },
    };
    const { ok, body } = await cluster.api.request('POST', '/api/v1/namespaces/agents/pods?dryRun=All', pod);
    if (!ok) failures[name] = body.message;
  }
}, 1_800_000);

describe(`${SAMPLES} random instances`, () => {
  it('are of both kinds', () => {
    expect(passing.length).toBeGreaterThan(SAMPLES / 3);
    expect(refused.length).toBeGreaterThan(SAMPLES / 20);
  });

  it('are reconciled into objects and a pod that the API server takes, if they pass check', () => {
    expect(passing.flatMap(({ name }) => failures[name] ?? [])).toEqual([]);
  });

  it('are refused, if check says that they would be', () => {
    expect(refused.flatMap(({ name, errors }) => (failures[name] ? [] : errors.map(({ message }) => message)))).toEqual(
      [],
    );
  });

  it("have the model's containers, users, ports, mounts, resources and volumes", () => {
    const amounts = (map: any = {}) => [map.cpu, map.memory].map((quantity) => quantity && amountOf(quantity));
    const summary = (pod: any) => (container: any) => {
      const { runAsUser, runAsNonRoot, allowPrivilegeEscalation, capabilities } = {
        ...pod.securityContext,
        ...container.securityContext,
      };
      return {
        name: container.name,
        isInit: container.isInit,
        restartPolicy: container.restartPolicy,
        security: { runAsUser, runAsNonRoot, allowPrivilegeEscalation, capabilities },
        ports: container.ports?.map(({ name, containerPort }: any) => `${name ?? ''}:${containerPort}`) ?? [],
        mounts: container.volumeMounts?.map(({ name, mountPath }: any) => `${name}:${mountPath}`) ?? [],
        resources: [container.resources?.requests, container.resources?.limits].map(amounts),
      };
    };
    for (const { name, spec } of passing.filter(({ name }) => statefulSets[name])) {
      const { template, volumeClaimTemplates = [] } = statefulSets[name].spec;
      const instance = { apiVersion: 'openclaw.rocks/v1alpha1', kind: 'OpenClawInstance', metadata: { name }, spec };
      const [real, model] = [template.spec, podOf(new Cluster([]).instanceOf(instance))];
      const containers = [
        ...real.initContainers.map((container: any) => ({ ...container, isInit: true })),
        ...real.containers.map((container: any) => ({ ...container, isInit: false })),
      ];
      expect(model.containers.map(summary(model)), JSON.stringify(spec)).toEqual(containers.map(summary(real)));
      const names = (objects: any[]) => objects.map((each) => each.metadata?.name ?? each.name);
      expect(names([...model.volumes]).sort(), JSON.stringify(spec)).toEqual(
        names([...volumeClaimTemplates, ...real.volumes]).sort(),
      );
    }
  });
});
