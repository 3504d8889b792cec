import { beforeAll, describe, expect, it } from 'vitest';
import { until } from '../cluster/support/server';
import { standIn } from './support/agents';
import {
  agent,
  BACKUP_CREDENTIALS,
  claimsOf,
  claimUid,
  finishJob,
  lossesIn,
  PORTAL,
  WITH_BROWSER_PROFILE,
} from './support/fixtures';
import { ref } from './support/operated-cluster';
import { useStack } from './support/stack';

// Each `data` effect, and what the cluster then does. One commit holds many changes, since a sync is slow.

const stack = useStack();

const AGENTS = 'openclaw.prod.ns.agents';
const stored = (persistence: object) => ({ storage: { persistence } });
const UNRELEASED = stored({ orphan: false });
const PRUNE = { prune: true };
const CLAIM_SPEC = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

const claim = (id: string, annotations?: object) => {
  const { metadata, ...type } = ref('PersistentVolumeClaim', id);
  return { ...type, metadata: { ...metadata, annotations }, spec: CLAIM_SPEC };
};
const database = (name: string) => ({ ...ref('Database', `agents/${name}`), spec: { size: 1 } });
const mounting = (claimName: string) => ({
  extraVolumes: [{ name: 'files', persistentVolumeClaim: { claimName } }],
  extraVolumeMounts: [{ name: 'files', mountPath: '/files' }],
});

/** With what stays throughout, so that the project keeps its kinds and the namespace its Application. */
const having = (instances: object[], objects: object[] = [], more: object = {}) => ({
  instances: [agent('agents/support'), ...instances],
  objects: [claim('agents/spare'), database('spare'), ...objects],
  ...more,
});

/** The claims that are there, as `NAMESPACE/NAME UID`. */
async function claims() {
  const all = await stack.api.list('/api/v1/persistentvolumeclaims');
  return all.flatMap(({ metadata: { namespace, name, uid, deletionTimestamp } }) =>
    deletionTimestamp ? [] : `${namespace}/${name} ${uid}`,
  );
}

async function missingFrom(before: string[]) {
  const now = await claims();
  return before.filter((each) => !now.includes(each)).map((each) => each.split(' ')[0]);
}

beforeAll(async () => {
  const crd = standIn(['example.com', 'Database']);
  await stack.api.put([crd]);
  await stack.waitFor([crd]);
  await stack.bootstrap(having([]));
});

describe('one commit with every kind of loss', () => {
  const pruned = claim('agents/pruned', { 'argocd.argoproj.io/sync-options': 'Prune=true' });
  let before: string[], errors: string[], effects: string[];

  beforeAll(async () => {
    const first = [
      agent('agents/browser', WITH_BROWSER_PROFILE),
      agent('agents/deleted', UNRELEASED, PRUNE),
      agent('agents/replaced'),
      agent('agents/unmounted', mounting('files')),
      agent('agents/old-name'),
    ];
    const namespaces = { scratch: { create: true, prune: true } };
    await stack.push(having(first, [pruned, claim('agents/files'), database('orders')], { namespaces }));
    await stack.api.put([claim('scratch/notes')]);
    before = await claims();

    const second = [
      agent('agents/browser'),
      agent('agents/replaced', stored({ existingClaim: 'spare' })),
      agent('agents/unmounted'),
      agent('agents/new-name'),
      agent('agents/mistyped', {}, { movedFrom: 'agents/old-nmae' }),
    ];
    errors = stack.commitLoss({ prod: having(second, [claim('agents/files')]) });
    effects = stack.dataEffects();
    await stack.refresh();
    await stack.settled();
  });

  it('is refused without consent, for the losses that diff shows', () => {
    const expected = [
      'instance-removed agents/old-name',
      'moved-from agents/old-nmae',
      'volume-deleted agents/browser',
      'volume-deleted agents/deleted',
      'volume-deleted agents/orders',
      'volume-deleted agents/pruned',
      'volume-deleted scratch',
      'volume-replaced agents/replaced',
      'volume-replaced agents/unmounted',
    ];
    expect(effects).toEqual(expected);
    expect(errors).toEqual(expected.map((each) => each.replace('old-nmae', 'mistyped')));
  });

  it('deletes the claims that it said it would, and no other', async () => {
    const expected = ['agents/browser-chromium-data', 'agents/deleted-data', 'agents/pruned', 'scratch/notes'];
    for (const id of expected) await stack.gone('PersistentVolumeClaim', id);
    expect(await missingFrom(before)).toEqual(expected);
  });

  it('deletes an object of an unknown kind', async () => {
    expect(await stack.get('Database', 'agents/orders')).toBeUndefined();
  });

  it.each([
    ['another existingClaim', 'replaced', 'spare'],
    ['an unmounted claim', 'unmounted', 'unmounted-data'],
    ['a rename', 'new-name', 'new-name-data'],
    ['a mistyped movedFrom', 'mistyped', 'old-nmae-data'],
  ])('starts the agent without its data after %s', async (_, name, mounted) => {
    await stack.reconciled(`agents/${name}`);
    expect(await claimsOf(stack, `agents/${name}`)).toEqual([mounted]);
  });
});

describe('a commit that needs no consent', () => {
  const ephemeral = (tag: string) => agent('agents/ephemeral', { ...stored({ enabled: false }), image: { tag } });
  const busy = (more: object, keys: object) =>
    agent('agents/busy', { ...WITH_BROWSER_PROFILE, ...UNRELEASED, ...more }, keys);
  const changed = busy({ image: { tag: '2026.7.0' } }, { ...PORTAL, application: 'own' });
  const others = [agent('agents/retired'), agent('agents/released', {}, PRUNE), agent('agents/exposed', UNRELEASED)];

  beforeAll(() => stack.push(having([])));

  it('loses nothing if it has no data effect, though an agent restarts and changes its Application', async () => {
    await stack.push(having([busy({}, {}), ephemeral('2026.6.1'), ...others], [claim('agents/kept')]));
    const [before, mounted] = [await claims(), await claimsOf(stack, 'agents/busy')];
    await stack.push(having([changed, ephemeral('2026.6.1'), ...others], [claim('agents/kept')]));
    expect(stack.dataEffects()).toEqual([]);
    expect((await stack.reconciled('agents/busy')).spec.image.tag).toBe('2026.7.0');
    expect([await missingFrom(before), await claimsOf(stack, 'agents/busy')]).toEqual([[], mounted]);
  });

  it('deletes no claim if its effects are only notices', async () => {
    const before = await claims();
    const left = [changed, ephemeral('2026.7.0'), agent('agents/exposed', UNRELEASED, PRUNE)];
    expect(lossesIn(await stack.push(having(left)))).toEqual([]);
    expect(stack.dataEffects()).toEqual([
      'data-at-risk agents/exposed',
      'data-erased agents/ephemeral',
      'data-left agents/kept',
      'instance-removed agents/released',
      'instance-removed agents/retired',
    ]);
    await stack.gone('OpenClawInstance', 'agents/released');
    expect((await stack.get('OpenClawInstance', 'agents/retired')).status.phase).toBe('Running');
    expect(await missingFrom(before)).toEqual([]);

    await stack.reconciled('agents/ephemeral');
    const { metadata, spec } = await stack.get('StatefulSet', 'agents/ephemeral');
    expect(metadata.generation, 'the pod is replaced').toBeGreaterThan(1);
    expect(spec.template.spec.volumes).toContainEqual({ name: 'data', emptyDir: {} });
  });

  it('leaves what is at risk to be deleted by a move, if the old Application syncs first', async () => {
    const uid = await claimUid(stack, 'agents/exposed-data');
    await stack.without('openclaw.prod.app.own', async () => {
      const moved = agent('agents/exposed', UNRELEASED, { ...PRUNE, application: 'own' });
      expect(stack.commitLoss({ prod: having([changed, moved]) })).toEqual(['volume-deleted agents/exposed']);
      await stack.refresh();
      await stack.gone('PersistentVolumeClaim', 'agents/exposed-data');
    });
    await stack.settled();
    expect([undefined, uid]).not.toContain(await claimUid(stack, 'agents/exposed-data'));
  });
});

describe('with backups', () => {
  const backedUp = (name: string, backup?: object) => agent(`agents/${name}`, { backup });
  const daily = (retentionDays: number) => ({ schedule: '0 3 * * *', retentionDays });
  const restoring = (name: string) => agent(`agents/${name}`, { restoreFrom: `backups/${name}` });
  const rest = [backedUp('stopped'), backedUp('shorter', daily(2))];

  beforeAll(async () => {
    // What the last tests left has to go while its deletion waits for no backup.
    stack.commitLoss({ prod: having([]) });
    await stack.refresh();
    await stack.settled();
    await stack.api.put([BACKUP_CREDENTIALS]);
    const first = [backedUp('stopped', daily(7)), backedUp('shorter', daily(90))];
    await stack.push(having([...first, agent('agents/early'), agent('agents/late')]));
  });

  it('a removed schedule ends them, and a shorter retention purges them', async () => {
    const script = async () => JSON.stringify((await stack.get('CronJob', 'agents/shorter-backup-periodic')).spec);
    expect(await stack.get('CronJob', 'agents/stopped-backup-periodic')).toBeDefined();
    expect(await script()).toContain('(90 day retention)');
    expect(stack.commitLoss({ prod: having([...rest, agent('agents/early'), agent('agents/late')]) })).toEqual([
      'backups-lost agents/shorter',
      'backups-lost agents/stopped',
    ]);
    await stack.refresh();
    await stack.settled();
    await stack.gone('CronJob', 'agents/stopped-backup-periodic');
    await stack.reconciled('agents/shorter');
    expect(await script()).toContain('(2 day retention)');
  });

  it('restoreFrom never reaches an instance that exists, if the root Application syncs first', async () => {
    await stack.without(AGENTS, async () => {
      expect(stack.commitLoss({ prod: having([...rest, agent('agents/early'), restoring('late')]) })).toEqual([
        'restore-not-applied agents/late',
      ]);
      await stack.refresh();
      const ignores = async () => Boolean((await stack.get('Application', `argocd/${AGENTS}`)).spec.ignoreDifferences);
      await until('the root to sync', ignores);
    });
    await stack.settled();
    expect((await stack.reconciled('agents/late')).spec.restoreFrom).toBeUndefined();
    expect(await stack.get('Job', 'agents/late-restore')).toBeUndefined();
  });

  it("it restores over the agent's data, if the instance's Application syncs first", async () => {
    await stack.without('openclaw.prod.root', async () => {
      expect(stack.commitLoss({ prod: having([...rest, restoring('early'), restoring('late')]) })).toEqual([
        'restore-not-applied agents/early',
      ]);
      await stack.refresh();
      await finishJob(stack, 'agents/early-restore');
      const { volumes } = (await stack.get('Job', 'agents/early-restore')).spec.template.spec;
      expect(volumes.map((each: any) => each.persistentVolumeClaim?.claimName)).toContain('early-data');
    });
    await stack.settled();
    expect((await stack.reconciled('agents/early')).status.restoredFrom).toBe('backups/early');
  });
});
