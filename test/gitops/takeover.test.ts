import { expect, it } from 'vitest';
import { namespaceObject, upstreamCrds } from '../cluster/support/cluster';
import { chartCase, nameOf } from '../cluster/support/inputs';
import { withOperatorAccess } from '../support/operator-access';
import { tempFolder } from '../support/command';
import { agent, WITH_BROWSER_PROFILE } from './support/fixtures';
import { ref } from './support/operated-cluster';
import { useStack } from './support/stack';

const stack = useStack();

const listing = { security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } } };
const instances = [
  agent('agents/static', { ...listing, ...WITH_BROWSER_PROFILE, config: { raw: { agents: { defaults: {} } } } }),
  agent('agents/operated', { ...listing, skills: ['weather'] }, { policy: 'operator' }),
];
const ids = instances.map(({ name }) => `agents/${name}`);

it('takes a Helm install over in place, and restarts neither an agent nor the operator', async () => {
  const { release, helmText, helmObjects } = chartCase('default');
  const chart = tempFolder({
    'Chart.yaml': { apiVersion: 'v2', name: 'openclaw-operator', version: '0.38.3' },
    'templates/all.yaml': [helmText, ...upstreamCrds().map((crd) => JSON.stringify(crd))].join('\n---\n'),
  });
  await stack.api.put([release.namespace, 'agents'].map((name) => namespaceObject(name)));
  stack.exec('helm', ['install', release.name, chart, '--namespace', release.namespace]);
  await stack.waitFor(upstreamCrds());
  const written = instances.map(({ name, spec }) => ({ ...ref('OpenClawInstance', `agents/${name}`), spec }));
  stack.apply(
    written.map((object) => `${JSON.stringify(object)}\n`),
    'client-side',
  );
  for (const id of ids) await stack.reconciled(id);
  const workloads = [
    ...ids.map((id) => ref('StatefulSet', id)),
    ...helmObjects.filter(({ kind }) => kind === 'Deployment'),
  ];
  const state = async () => ({
    uids: (await stack.api.read([...helmObjects, ...upstreamCrds(), ...written])).map((each) => [
      nameOf(each),
      each.metadata.uid,
    ]),
    workloads: (await stack.api.read(workloads)).map(({ kind, metadata, spec }) => [
      metadata.uid,
      // A Deployment's generation also counts changes to its annotations.
      kind === 'Deployment' ? spec : metadata.generation,
    ]),
  });
  const before = await state();

  await stack.bootstrap(withOperatorAccess({ instances }));
  stack.exec('kubectl', ['delete', 'secret', '--namespace', release.namespace, '--selector', 'owner=helm']);

  expect(await state()).toEqual(before);
  expect(await stack.get('NetworkPolicy', 'agents/static')).toBeUndefined();
  expect(await stack.get('NetworkPolicy', 'agents/operated')).toBeDefined();
  expect(stack.doctor()).toEqual([]);
});
