import { beforeAll, expect, it } from 'vitest';
import { agent, claimUid, PORTAL } from './support/fixtures';
import { ref } from './support/operated-cluster';
import { useStack } from './support/stack';

const stack = useStack();

/** Many clusters have one like it, so that a parent's waves wait for its Applications. */
const APPLICATION_HEALTH = `
  local health = (obj.status or {}).health or {}
  return { status = health.status or "Progressing" }`;

const resident = agent('agents/support', {}, PORTAL);
const applications = () => stack.api.list('/apis/argoproj.io/v1alpha1/applications');

/** What has changed so far. A later test keeps it, as a user would. */
const argocd: Record<string, string> = {};
const push = (...instances: object[]) => stack.push({ argocd, instances: [resident, ...instances] });

beforeAll(async () => {
  const data = { 'resource.customizations.health.argoproj.io_Application': APPLICATION_HEALTH };
  await stack.api.patch(ref('ConfigMap', 'argocd/argocd-cm'), { data });
  await stack.bootstrap({ instances: [resident] });
});

it('adds a namespace, and revokes its access when it leaves', async () => {
  await push(agent('lab/kept', {}, PORTAL), agent('lab/pruned', {}, { prune: true }));
  const claims = () => Promise.all(['lab/kept-data', 'lab/pruned-data'].map((id) => claimUid(stack, id)));
  const before = await claims();
  expect(before).not.toContain(undefined);

  await push();

  const names = async (path: string) => (await stack.api.list(path)).map(({ metadata }) => metadata.name);
  expect(await stack.get('Application', 'argocd/openclaw.prod.ns.lab')).toBeUndefined();
  expect(await names('/apis/networking.k8s.io/v1/namespaces/lab/networkpolicies')).toEqual(['kept.base']);
  expect(await names('/apis/openclaw.rocks/v1alpha1/namespaces/lab/openclawinstances')).toEqual(['kept']);
  expect(await claims()).toEqual(before);
});

it('moves an instance to another Application', async () => {
  await push(agent('agents/mover', {}, PORTAL));
  await push(agent('agents/mover', {}, { ...PORTAL, application: 'own' }));
  const [instance, statefulSet] = await stack.api.read([
    ref('OpenClawInstance', 'agents/mover'),
    ref('StatefulSet', 'agents/mover'),
  ]);
  expect(instance.metadata.annotations['argocd.argoproj.io/tracking-id']).toMatch(/^openclaw\.prod\.app\.own:/);
  expect(statefulSet.metadata.generation).toBe(1);
  expect(await stack.get('NetworkPolicy', 'agents/mover.portal')).toBeDefined();
});

it('follows a change of argocd.project', async () => {
  argocd.project = 'agents';
  await push();
  expect(new Set((await applications()).map(({ spec }) => spec.project))).toEqual(new Set(['agents']));
});

it('follows a change of argocd.repoURL', async () => {
  argocd.repoURL = stack.repository.otherUrl;
  await push();
  expect(new Set((await applications()).map(({ spec }) => spec.source.repoURL))).toEqual(new Set([argocd.repoURL]));
});

it('follows a change of argocd.prefix', async () => {
  argocd.prefix = 'claw';
  await push();
  const names = (await applications()).map(({ metadata }) => metadata.name);
  expect(names).toEqual(['claw.prod.ns.agents', 'claw.prod.operator', 'claw.prod.root']);
  expect(await stack.get('NetworkPolicy', 'agents/support.portal')).toBeDefined();
});

it('comes to rest, and restarted no agent for any of that', async () => {
  await stack.expectNoFlapping();
  expect((await stack.get('StatefulSet', 'agents/support')).metadata.generation).toBe(1);
});
