import { isDeepStrictEqual } from 'node:util';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { roleRules } from '../../src/operator/pod/credentials';
import { podOf } from '../../src/operator/pod/pod';
import { permissionsIn } from '../../src/plan/rbac';
import { Cluster } from '../../src/query/cluster';
import { until } from '../cluster/support/server';
import { objectsOfCase, RESTART_CASES, SHARED_DEFAULTS } from '../plan/restart-cases';
import { diffOfObjects } from '../support/review';
import { useOperatedCluster } from './support/operated-cluster';

const cluster = useOperatedCluster();

const isInstance = ({ kind }: any) => kind === 'OpenClawInstance';
const idOf = ({ metadata }: any) => `${metadata.namespace}/${metadata.name}`;

/** A field that no pod reads. A new value makes the operator pass over the instance again, and say when it has. */
let pass = 0;
const nudged = (object: any) => ({ ...object, spec: { ...object.spec, backup: { historyLimit: ++pass } } });

/** Applies the objects, and gives each instance's StatefulSet once the operator has seen them all. */
async function apply(objects: any[]) {
  const instances = objects.filter(isInstance);
  await cluster.api.put(objects.filter((object) => !isInstance(object)));
  const statefulSets = new Map<string, any>();
  // Twice, since the operator's cache may learn of an instance before it learns of what that names.
  for (const round of [1, 2]) {
    await cluster.api.put(instances.map(nudged));
    for (const id of instances.map(idOf)) {
      await until(`round ${round} of ${id}`, async () => (await cluster.reconciled(id)).status.phase !== 'Failed');
      statefulSets.set(id, await cluster.get('StatefulSet', id));
    }
  }
  return statefulSets;
}

/** The instances whose pods the cluster replaces, and those that `diff` says so of. */
async function restarts(before: any[], after: any[]) {
  const [was, is] = [await apply(before), await apply(after)];
  const identity = ({ metadata, spec }: any) => [metadata.uid, spec.template];
  return {
    real: [...is.keys()].filter((id) => !isDeepStrictEqual(identity(was.get(id)), identity(is.get(id)))).sort(),
    told: () =>
      diffOfObjects(before, after)
        .effects.flatMap(({ kind, object }) => (kind === 'restart' ? object : []))
        .sort(),
    statefulSets: is,
  };
}

const namespace = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

beforeAll(async () => {
  await cluster.deploy({});
  await cluster.api.put([namespace('cases'), namespace('fleet')]);
}, 600_000);

// These come first, since each has the operator pass over every instance.
describe('new cluster defaults', () => {
  const fleet = Object.entries(SHARED_DEFAULTS.instances).flatMap(([name, spec]) =>
    objectsOfCase('fleet', name, { spec }),
  );
  const defaults = {
    apiVersion: 'openclaw.rocks/v1alpha1',
    kind: 'OpenClawClusterDefaults',
    metadata: { name: 'cluster' },
  };

  afterEach(() => cluster.api.request('DELETE', '/apis/openclaw.rocks/v1alpha1/openclawclusterdefaults/cluster'));

  it.each(SHARED_DEFAULTS.changes)(
    '%j restart exactly %j',
    async (spec, names) => {
      const { real, told } = await restarts(fleet, [...fleet, { ...defaults, spec }]);
      expect(told()).toEqual(real);
      expect(real).toEqual(names.map((name) => `fleet/${name}`));
    },
    600_000,
  );
});

describe('a change to an instance', () => {
  const cases = Object.entries(RESTART_CASES);
  const side = (key: 'before' | 'after') =>
    cases.flatMap(([, each], index) => objectsOfCase('cases', `n${index}`, each[key]));
  const titlesOf = (ids: string[]) => ids.map((id) => cases[Number(id.slice('cases/n'.length))]![0]).sort();
  let result: Awaited<ReturnType<typeof restarts>>;

  beforeAll(async () => {
    result = await restarts(side('before'), side('after'));
  }, 1_800_000);

  it('is said to restart it exactly when the pod template changes', () => {
    expect(titlesOf(result.told())).toEqual(titlesOf(result.real));
    expect(titlesOf(result.real)).toEqual(cases.flatMap(([title, { restarts }]) => (restarts ? title : [])).sort());
  });

  it('leaves it with the images and the Role that the effects are told from', async () => {
    const allowed = (rules: any[]) => [...new Set(permissionsIn(rules).map((each) => JSON.stringify(each)))].sort();
    for (const instance of side('after').filter(isInstance)) {
      const { metadata, spec } = instance;
      const { initContainers, containers } = result.statefulSets.get(idOf(instance)).spec.template.spec;
      const images = [...initContainers, ...containers].map(({ image }) => image.replace(/^docker\.io\/otel/, 'otel'));
      expect(
        podOf(new Cluster([]).instanceOf(instance)).containers.map(({ image }) => image),
        JSON.stringify(spec),
      ).toEqual(images);
      const role = await cluster.api.find({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata });
      expect(allowed(roleRules(metadata.name, spec)), JSON.stringify(spec)).toEqual(allowed(role.rules));
    }
  });
});
