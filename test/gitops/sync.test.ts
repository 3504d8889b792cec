import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { until } from '../cluster/support/server';
import {
  agent,
  BACKUP_CREDENTIALS,
  claimsOf,
  claimUid,
  finishJob,
  jobStarted,
  lossesIn,
  PORTAL,
  WITH_BROWSER_PROFILE,
} from './support/fixtures';
import { BROKEN_TAG } from './support/kubelet';
import { ref } from './support/operated-cluster';
import { useStack } from './support/stack';

const stack = useStack();

/** It stays throughout, so that its namespace's Application does. Its port has a default inside a list. */
const resident = agent(
  'agents/support',
  { sidecars: [{ name: 'side', image: 'side:1', ports: [{ containerPort: 81 }] }] },
  PORTAL,
);
const beside = (...instances: object[]) => ({ instances: [resident, ...instances] });
const specOf = async (id: string) => (await stack.get('OpenClawInstance', id)).spec;

async function expectClaimReleased(id: string, uid: string) {
  await stack.gone('OpenClawInstance', id);
  await stack.gone('StatefulSet', id);
  expect(await claimUid(stack, `${id}-data`)).toBe(uid);
  expect((await stack.get('PersistentVolumeClaim', `${id}-data`)).metadata.ownerReferences).toBeUndefined();
}

async function configureBackups() {
  onTestFinished(() => stack.api.remove([BACKUP_CREDENTIALS]));
  await stack.api.put([BACKUP_CREDENTIALS]);
}

beforeAll(() => stack.bootstrap(beside()));

describe('the first sync on an empty cluster', () => {
  it('makes no StatefulSet before its policies', () => {
    const changes = stack.history.of('agents/');
    expect(changes.pop()).toBe('ADDED StatefulSet agents/support');
    expect(changes.sort()).toEqual(
      ['base', 'base.ipv6', 'portal'].map((name) => `ADDED NetworkPolicy agents/support.${name}`),
    );
  });

  it('comes to rest', () => stack.expectNoFlapping());

  it('leaves the agent Running, and nothing for the doctor', async () => {
    expect((await stack.get('OpenClawInstance', 'agents/support')).status.phase).toBe('Running');
    expect(stack.doctor()).toEqual([]);
  });
});

it("Argo CD shows the agent's pod, and the operator's", async () => {
  // No controller of workloads runs here, so the test makes what they would.
  const childOf = ({ apiVersion, kind, metadata: { name, namespace, uid } }: any, type: object, spec: object) => ({
    ...type,
    metadata: { name: `${name}-0`, namespace, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
    spec,
  });
  const podOf = (owner: any) => {
    const { serviceAccountName } = owner.spec.template.spec;
    return childOf(
      owner,
      { apiVersion: 'v1', kind: 'Pod' },
      { serviceAccountName, containers: [{ name: 'main', image: 'main:1' }] },
    );
  };
  const deployment = await stack.get('Deployment', 'openclaw-operator-system/openclaw-operator');
  const { selector, template } = deployment.spec;
  const replicaSet = childOf(deployment, { apiVersion: 'apps/v1', kind: 'ReplicaSet' }, { selector, template });
  await stack.api.put([replicaSet]);
  const pods = [await stack.get('StatefulSet', 'agents/support'), await stack.api.find(replicaSet)].map(podOf);
  onTestFinished(() => stack.api.remove([...pods, replicaSet]));
  await stack.api.put(pods);
  await stack.settled();
  expect(await stack.argocd.resourceTree('openclaw.prod.ns.agents')).toContain('Pod/support-0');
  expect(await stack.argocd.resourceTree('openclaw.prod.operator')).toContain('Pod/openclaw-operator-0-0');
});

describe('a change in Git', () => {
  it('adds, changes and removes fields, those that the CRD has a default for among them', async () => {
    const id = 'agents/fields';
    const fields = async () => {
      const { chromium, env, shareProcessNamespace, observability } = await specOf(id);
      return [chromium.enabled, env?.[0].value, shareProcessNamespace, observability.metrics.port];
    };
    const having = (value: string, port: number) => ({
      chromium: { enabled: true },
      env: [{ name: 'TZ', value }],
      shareProcessNamespace: false,
      observability: { metrics: { port } },
    });
    await stack.push(beside(agent(id)));
    const initial = await fields();
    await stack.push(beside(agent(id, having('UTC', 9100))));
    expect(await fields()).toEqual([true, 'UTC', false, 9100]);
    await stack.push(beside(agent(id, having('CET', 9200))));
    expect(await fields()).toEqual([true, 'CET', false, 9200]);
    // First alone: any other change would sync it too.
    await stack.push(beside(agent(id, { ...having('CET', 9200), chromium: {} })));
    expect(await fields()).toEqual([false, 'CET', false, 9200]);
    await stack.push(beside(agent(id)));
    expect(await fields()).toEqual(initial);
  });

  it('switches from static to operator and back, never without a policy', async () => {
    const id = 'agents/switch';
    for (const policy of ['static', 'operator', 'static']) {
      await stack.push(beside(agent(id, {}, { policy })));
      expect(Boolean(await stack.get('NetworkPolicy', id))).toBe(policy === 'operator');
      expect(stack.doctor().filter((finding) => !finding.startsWith('instance-left-git'))).toEqual([]);
    }
    expect(stack.history.of(id).filter((change) => change.endsWith('.base'))).toEqual([
      `ADDED NetworkPolicy ${id}.base`,
    ]);
  });

  it('adds a kind, and prunes it while the project lists it as retiring', async () => {
    const notes = { ...ref('ConfigMap', 'agents/notes'), data: { a: 'b' } };
    await stack.push({ ...beside(), objects: [notes] });
    expect(await stack.get('ConfigMap', 'agents/notes')).toBeDefined();
    await stack.push({ ...beside(), argocd: { retiring: { kinds: [{ group: '', kind: 'ConfigMap' }] } } });
    expect(await stack.get('ConfigMap', 'agents/notes')).toBeUndefined();
  });

  it('revokes access, and takes the next commit, although an instance never becomes healthy', async () => {
    const id = 'agents/stuck';
    await stack.push(beside(agent(id, {}, PORTAL)));
    await stack.begin(beside(agent(id, { image: { tag: BROKEN_TAG } })));
    await stack.gone('NetworkPolicy', `${id}.portal`);
    await until(
      'the agent to fail',
      async () => (await stack.get('OpenClawInstance', id)).status.phase === 'Provisioning',
    );
    await stack.push(beside(agent(id, { suspended: true })));
    expect((await stack.reconciled(id)).status.phase).toBe('Suspended');
  });
});

describe('what leaves Git', () => {
  it('an instance keeps running under its base policy, and its claim outlives its retirement', async () => {
    const id = 'agents/kept';
    await stack.push(beside(agent(id, {}, PORTAL)));
    const uid = await claimUid(stack, `${id}-data`);
    await stack.push(beside());
    expect((await stack.get('OpenClawInstance', id)).status.phase).toBe('Running');
    expect(
      stack.history
        .of(id)
        .filter((change) => change.startsWith('DELETED'))
        .sort(),
    ).toEqual([`DELETED NetworkPolicy ${id}.base.ipv6`, `DELETED NetworkPolicy ${id}.portal`]);
    expect(stack.doctor()).toContainEqual(expect.stringMatching(/^instance-left-git .*agents\/kept/));

    stack.exec('kubectl', ['delete', '-n', 'agents', 'openclawinstance/kept']);
    await expectClaimReleased(id, uid);
  });

  it('with prune, it is isolated until its backup is done, and its claim stays', async () => {
    const id = 'agents/pruned';
    await configureBackups();
    await stack.push(beside(agent(id, {}, { prune: true })));
    const uid = await claimUid(stack, `${id}-data`);
    await stack.begin(beside());
    await jobStarted(stack, `${id}-backup`);
    expect(await stack.get('NetworkPolicy', `${id}.base`)).toBeDefined();

    await finishJob(stack, `${id}-backup`);
    await stack.settled();
    await expectClaimReleased(id, uid);
    expect(await stack.get('NetworkPolicy', `${id}.base`)).toBeUndefined();
  });

  it('a deleted Application leaves the instance and its claim, and the root brings it back', async () => {
    await stack.push(beside());
    const identity = async () => [
      (await stack.get('StatefulSet', 'agents/support')).metadata.generation,
      (await stack.get('OpenClawInstance', 'agents/support')).metadata.uid,
      await claimUid(stack, 'agents/support-data'),
    ];
    const before = await identity();
    const { metadata } = await stack.get('Application', 'argocd/openclaw.prod.ns.agents');
    await stack.api.remove([ref('Application', 'argocd/openclaw.prod.ns.agents')]);
    await until('a new Application', async () => {
      const application = await stack.get('Application', 'argocd/openclaw.prod.ns.agents');
      return application && application.metadata.uid !== metadata.uid;
    });
    await stack.settled();
    expect(await identity()).toEqual(before);
    expect(stack.history.of('agents/support.portal').map((change) => change.split(' ')[0])).toEqual([
      'ADDED',
      'DELETED',
      'ADDED',
    ]);
  });
});

describe("the operator's write-backs, with self-heal on", () => {
  it('a restore runs once, and its cleared field stays clear through a later change', async () => {
    const [id, restoreFrom] = ['agents/restored', 'backups/agents/old'];
    await configureBackups();
    await stack.begin(beside(agent(id, { restoreFrom })));
    await finishJob(stack, `${id}-restore`);
    await stack.settled();
    await stack.push(beside(agent(id, { restoreFrom, env: [{ name: 'TZ', value: 'UTC' }] })));
    const { spec, status } = await stack.reconciled(id);
    expect([spec.restoreFrom, spec.env.length, status.restoredFrom]).toEqual([undefined, 1, restoreFrom]);
    await stack.expectNoFlapping();

    await stack.api.patch(ref('OpenClawInstance', id), { spec: { restoreFrom: 'backups/agents/newer' } });
    expect((await stack.reconciled(id)).status.restoredFrom, 'the operator ignores a second one').toBe(restoreFrom);
  });

  it('what an agent configures for itself stays, and Git still changes the rest', async () => {
    const id = 'agents/learner';
    const selfConfigure = { enabled: true, allowedActions: ['skills', 'config', 'workspaceFiles', 'envVars'] };
    const learner = (tag: string) => agent(id, { selfConfigure, skills: ['weather'], image: { tag } });
    await stack.push(beside(learner('2026.6.1')));
    const wishes = {
      addSkills: ['maps'],
      configPatch: { agents: { defaults: { model: 'small' } } },
      addWorkspaceFiles: { 'NOTES.md': 'Mine.' },
      addEnvVars: [{ name: 'MOOD', value: 'good' }],
    };
    await stack.api.put([{ ...ref('OpenClawSelfConfig', 'agents/wish'), spec: { instanceRef: 'learner', ...wishes } }]);
    await until('an answer', async () => Boolean((await stack.get('OpenClawSelfConfig', 'agents/wish')).status?.phase));
    const learned = {
      skills: ['weather', 'maps'],
      config: { raw: wishes.configPatch },
      workspace: { initialFiles: wishes.addWorkspaceFiles },
      env: wishes.addEnvVars,
    };
    await stack.settled();
    expect(await specOf(id)).toMatchObject(learned);

    await stack.push(beside(learner('2026.7.0')));
    expect(await specOf(id)).toMatchObject({ ...learned, image: { tag: '2026.7.0' } });
    await stack.expectNoFlapping();
    expect(stack.doctor().filter((finding) => finding.includes(id))).toEqual([]);
  });

  it('a tag that autoUpdate has moved stays', async () => {
    const id = 'agents/updating';
    const updating = (more: object) =>
      agent(id, { autoUpdate: { enabled: true }, image: { tag: '2026.6.1' }, ...more });
    await stack.push(beside(updating({})));
    // No registry is in reach, so the test writes what the operator would.
    await stack.api.patch(ref('OpenClawInstance', id), { spec: { image: { tag: '2026.7.0' } } });
    await stack.push(beside(updating({ skills: ['weather'] })));
    expect(await specOf(id)).toMatchObject({ image: { tag: '2026.7.0' }, skills: ['weather'] });
  });

  it('an edit by hand is undone', async () => {
    await stack.push(beside());
    await stack.api.patch(ref('OpenClawInstance', 'agents/support'), {
      spec: { envFrom: [{ secretRef: { name: 'other' } }] },
    });
    await stack.refresh();
    await stack.settled();
    expect((await specOf('agents/support')).envFrom).toEqual(resident.spec.envFrom);
  });
});

describe('data', () => {
  const rules = (findings: any[]) => findings.filter(({ severity }) => severity !== 'info').map(({ rule }) => rule);

  it('movedFrom stops the old agent, then starts the new one on its volumes, and the old one can be retired', async () => {
    const [from, to] = ['agents/before', 'agents/after'];
    const spec = { ...WITH_BROWSER_PROFILE, storage: { persistence: { size: '20Gi', orphan: false } } };
    const uids = () => Promise.all(['data', 'chromium-data'].map((suffix) => claimUid(stack, `${from}-${suffix}`)));
    await stack.push(beside(agent(from, spec, { ...PORTAL, prune: true })));
    const before = await uids();
    expect(before).not.toContain(undefined);

    expect(lossesIn(await stack.push(beside(agent(to, spec, { ...PORTAL, movedFrom: from }))))).toEqual([]);

    const stopped = await stack.get('StatefulSet', from);
    expect(stopped.spec.replicas).toBe(0);
    expect(Number(stopped.metadata.resourceVersion)).toBeLessThan(stack.history.versionOf(`ADDED StatefulSet ${to}`));
    expect(await claimsOf(stack, to)).toEqual(['before-chromium-data', 'before-data']);
    expect(await uids()).toEqual(before);
    expect(await stack.get('NetworkPolicy', `${from}.portal`)).toBeUndefined();
    expect(stack.doctor().filter((finding) => /before|after/.test(finding.split(':')[0]!))).toEqual([]);

    await stack.push(beside(agent(to, { storage: { persistence: { existingClaim: 'before-data' } } })));
    stack.exec('kubectl', ['delete', '-n', 'agents', 'openclawinstance/before']);
    await expectClaimReleased(from, before[0]);
    expect((await stack.reconciled(to)).status.phase).toBe('Running');
  });

  it('what the warnings foretell comes true', async () => {
    const id = 'agents/warned';
    await stack.push(beside(agent(id)));
    const larger = await stack.push(beside(agent(id, { storage: { persistence: { size: '20Gi' } } })));
    expect(rules(larger)).toEqual(['claim-not-changed']);
    expect((await stack.get('PersistentVolumeClaim', `${id}-data`)).spec.resources.requests.storage).toBe('10Gi');

    const named = await stack.push(beside(agent(id, { storage: { persistence: { existingClaim: 'warned-data' } } })));
    expect(rules(named)).toEqual(['volume-deleted']);
    await stack.push(beside());
    await stack.api.remove([ref('OpenClawInstance', id)]);
    await stack.gone('PersistentVolumeClaim', `${id}-data`);
  });
});

it('the operator was refused nothing', () => expect(stack.refusals()).toEqual([]));
