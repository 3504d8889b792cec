import { beforeAll, expect, it } from 'vitest';
import { NetworkPolicySpec } from '../../imports/k8s-schemas';
import { schemaAt, type Schema } from '../../src/kube/schema/schema';
import { instanceSpec } from '../../src/operator/schema/instance-spec';
import { objectsIn, renderEnv } from '../support/render';
import { namespaceObject, upstreamCrds, useCluster } from './support/cluster';
import { lostFields } from './support/lost-fields';
import { Samples } from './support/samples';

const SEED = Number(process.env.SEED ?? 20_260_101);

const cluster = useCluster();

// The judge is the operator's own CRD, not the one that we render from the schema under test.
beforeAll(async () => {
  await cluster.install(upstreamCrds());
  await cluster.api.put([namespaceObject('agents')]);
});

/** Strict, so that a field that the server would prune is a refusal too. */
const DRY_RUN = 'dryRun=All&fieldValidation=Strict&fieldManager=test';

async function refusalOf(object: any) {
  const { ok, body } = await cluster.api.request(
    'POST',
    `${await cluster.api.collectionOf(object)}?${DRY_RUN}`,
    object,
  );
  return ok ? undefined : body.message;
}

async function faultsOnApply(text: string) {
  const [object] = objectsIn(text);
  const path = `${await cluster.api.pathOf(object)}?${DRY_RUN}`;
  const { ok, body } = await cluster.api.request('PATCH', path, text, 'application/apply-patch+yaml');
  return ok ? lostFields(object, body) : [body.message];
}

async function judge(object: any) {
  const environment = { operator: { install: false }, createNamespaces: false, include: ['sample.json'] };
  const { files, findings } = renderEnv(environment, { 'sample.json': object });
  const passes = !findings.some(({ severity }) => severity === 'error');
  const documents = Object.values(files).flatMap((text) => text.split(/^---\n/m));
  const [refusal, ...faults] = await Promise.all([refusalOf(object), ...documents.map(faultsOnApply)]);
  return { spec: JSON.stringify(object.spec), passes, documents: documents.length, refusal, faults: faults.flat() };
}

/** `count` specs from each schema, every other one with a slip. */
async function expectAgreement(header: object, schemas: Schema[], count: number) {
  const samples = new Samples(SEED);
  const verdicts = [];
  for (const schema of schemas) {
    for (let index = 0; index < count; index++) {
      const spec = index % 2 === 0 ? samples.of(schema) : samples.mutated(samples.of(schema));
      verdicts.push(await judge({ ...header, metadata: { name: 'sample', namespace: 'agents' }, spec }));
    }
  }
  const passed = verdicts.filter(({ passes }) => passes);
  const refused = verdicts.filter(({ refusal }) => refusal);
  const pruned = refused.filter(({ refusal }) => refusal.includes('unknown field'));

  expect
    .soft(
      refused.filter(({ passes }) => passes),
      'refused by the server, and not reported',
    )
    .toEqual([]);
  expect
    .soft(
      passed.filter(({ faults, documents }) => faults.length > 0 || documents === 0),
      'passed, and not taken as rendered',
    )
    .toEqual([]);
  expect(passed.length).toBeGreaterThan(verdicts.length / 4);
  expect(refused.length - pruned.length).toBeGreaterThan(verdicts.length / 8);
  expect(pruned.length).toBeGreaterThan(verdicts.length / 40);
}

/** The part of a schema on the way to one field, so that each sample has that field. */
function only(schema: Schema, [key, ...rest]: string[]): Schema {
  if (key === undefined) return schema;
  return { type: 'object', properties: { [key]: only(schemaAt(schema, [key])!, rest) } };
}

it('agrees with the server on random instances', () => {
  const fields = Object.keys(instanceSpec.properties!).map((key) => only(instanceSpec, [key]));
  // These reach a second kind, the rendered NetworkPolicy, which the server checks more closely.
  const policy = only(instanceSpec, ['security', 'networkPolicy']);
  const schemas = [...fields, ...Array(4).fill(instanceSpec), ...Array(4).fill(policy)];
  return expectAgreement({ apiVersion: 'openclaw.rocks/v1alpha1', kind: 'OpenClawInstance' }, schemas, 20);
});

it('agrees with the server on random policies', () =>
  expectAgreement({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' }, [NetworkPolicySpec], 600));
