import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { diff, synth } from '../../src/index';
import { readTree, run, tempFolder, writeFiles } from '../support/command';
import { renderEnv, support } from '../support/render';

const argocd = { repoURL: 'https://git.example.com/infra.git' };
const [FLUX, OPTIONS] = ['kustomize.toolkit.fluxcd.io/prune', 'argocd.argoproj.io/sync-options'];

const environment = (instances: object[], more: object = {}) => ({
  operator: { install: false },
  argocd,
  instances: [support({}, { name: 'resident' }), ...instances],
  ...more,
});
const prod = (instances: object[] = [], more?: object) => ({ prod: environment(instances, more) });
const one = (spec: object = {}, keys: object = {}, more?: object) => prod([support(spec, keys)], more);
const holding = (object: object, more: object = {}) => prod([], { objects: [object], ...more });

const stored = (persistence: object) => ({ storage: { persistence } });
const backedUp = (more: object = {}) => ({ backup: { schedule: '0 3 * * *', ...more } });
const object = (apiVersion: string, kind: string, more: object = {}, annotations?: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'orders', namespace: 'agents', annotations },
  ...more,
});
const database = (annotations?: object) => object('postgresql.cnpg.io/v1', 'Cluster', {}, annotations);
const statefulSet = object('apps/v1', 'StatefulSet', {
  spec: {
    serviceName: 'orders',
    selector: { matchLabels: { app: 'orders' } },
    template: { metadata: { labels: { app: 'orders' } }, spec: { containers: [{ name: 'db', image: 'db:1' }] } },
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'] } }],
  },
});
const mounting = {
  extraVolumes: [{ name: 'files', persistentVolumeClaim: { claimName: 'files' } }],
  extraVolumeMounts: [{ name: 'files', mountPath: '/files' }],
};

const UNRELEASED = stored({ orphan: false });
const PRUNE = { prune: true };
const RENAMED = { name: 'helper', movedFrom: 'agents/support' };
const BY_HAND = { argocd: undefined };
const PREFIXED = { argocd: { ...argocd, prefix: 'claw' } };
const to = (destination: object) => ({ argocd: { ...argocd, destination } });

/** A folder whose `dist` and `old` hold the first config's render, and whose config is the second. */
function changed(before: object, after: object) {
  const config = tempFolder({ 'openclaw.config.json': { environments: before } });
  for (const out of ['dist', 'old']) expect(errorsOf(synth({ config, out: join(config, out) }))).toEqual([]);
  writeFiles(config, { 'openclaw.config.json': { environments: after } });
  return config;
}

const errorsOf = ({ findings }: { findings: readonly any[] }) =>
  findings.filter(({ severity }) => severity === 'error');
const effectsIn = (folder: string) => diff(join(folder, 'old'), join(folder, 'dist')).effects;

describe('a loss of data is written only with consent, and diff shows it first', () => {
  it.each<[string, object, object, RegExp]>([
    ['a pruned instance with its claim', one(UNRELEASED, PRUNE), prod(), /claim support-data with it.*prune to false/],
    [
      'a pruned instance that named its own claim',
      one(stored({ existingClaim: 'support-data' }), PRUNE),
      prod(),
      /claim support-data with it/,
    ],
    [
      "another namespace for Argo CD's Applications",
      one(UNRELEASED, PRUNE),
      one(UNRELEASED, PRUNE, { argocd: { ...argocd, namespace: 'cd' } }),
      /another Application.*support-data/,
    ],
    [
      'a renamed template of claims',
      holding(statefulSet),
      holding(JSON.parse(JSON.stringify(statefulSet).replace('"data"', '"files"'))),
      /the claims of its replicas behind/,
    ],
    [
      'a database that is replaced by force',
      holding(database()),
      holding(database({ [OPTIONS]: 'Force=true,Replace=true' })),
      /deletes the Cluster, with any data that it holds, and creates it again/,
    ],
    ['another prefix', one(UNRELEASED, PRUNE), one(UNRELEASED, PRUNE, PREFIXED), /another Application.*support-data/],
    [
      'another application',
      one(UNRELEASED, PRUNE),
      one(UNRELEASED, { application: 'own' }),
      /support-data.*sync first/,
    ],
    [
      'a move that would restore again',
      one({ restoreFrom: 'backups/a' }, PRUNE),
      one({ restoreFrom: 'backups/a' }, PRUNE, PREFIXED),
      /restores backups\/a over its data/,
    ],
    ['another destination', prod([], to({ name: 'east' })), prod([], to({ name: 'west' })), /cluster east.*in west/],
    ['a first destination', prod(), prod([], to({ name: 'west' })), /kubernetes\.default\.svc.*in west/],
    [
      'a mistyped movedFrom',
      one(),
      one({}, { ...RENAMED, movedFrom: 'agents/suport' }),
      /Did you mean agents\/support/,
    ],
    ['a rename', one(), one({}, { name: 'helper' }), /claim support-data.*movedFrom to agents\/support/],
    ['a restore over data', one({}, {}, BY_HAND), one({ restoreFrom: 'backups/a' }, {}, BY_HAND), /over its data/],
    ['a restore that races', one(), one({ restoreFrom: 'backups/a' }), /replaces its data.*new name/],
    [
      'a restore into a named claim',
      prod(),
      one({ ...stored({ existingClaim: 'old' }), restoreFrom: 'backups/a' }),
      /claim old/,
    ],
    ['an unmounted claim', one(mounting), one(), /Leaves the claim files behind/],
    [
      'a removed environment',
      { ...prod(), lab: environment([], BY_HAND) },
      prod(),
      /environment lab leaves Git.*put the environment back/,
    ],
    [
      'an environment that gives way to an unlike one',
      prod(),
      { lab: { ...environment([]), instances: [support()] } },
      /environment prod leaves/,
    ],
    ['an environment that is renamed and moved', prod(), { live: environment([], to({ name: 'west' })) }, /in west/],
    ['a removed schedule', one(backedUp()), one(), /no longer backed up.*schedule back/],
    ['a schedule that a rename drops', one(backedUp()), one({}, RENAMED), /no longer backed up/],
    [
      'a shorter retention',
      one(backedUp({ retentionDays: 90 })),
      one(backedUp()),
      /older than 7 days.*retentionDays to 90/,
    ],
    ['an object of an unknown kind', holding(database()), prod(), /The Cluster is deleted.*Prune=false,Delete=false/],
    ['such an object, under another prefix', holding(database()), holding(database(), PREFIXED), /another Application/],
    [
      'one that is kept from pruning, and not from the deletion of its Application',
      holding(database({ [OPTIONS]: 'Prune=false' })),
      holding(database({ [OPTIONS]: 'Prune=false' }), PREFIXED),
      /Delete=false/,
    ],
    ['one that only Flux would keep, under Argo CD', holding(database({ [FLUX]: 'disabled' })), prod(), /is deleted/],
    ['one without Argo CD', holding(database(), BY_HAND), prod([], BY_HAND), /fluxcd.io\/prune: disabled/],
    [
      'a kind that only shares a name with a harmless one',
      holding(object('example.com/v1', 'Service')),
      prod(),
      /any data/,
    ],
    ['a StatefulSet with claims', holding(statefulSet), prod(), /claims of its replicas behind/],
    [
      'an instance that Flux is told to prune',
      one(UNRELEASED, { annotations: { [FLUX]: 'enabled' } }, BY_HAND),
      prod([], BY_HAND),
      /claim support-data with it/,
    ],
  ])('%s', (_, before, after, says) => {
    const config = changed(before, after);
    const files = readTree(config);
    const errors = errorsOf(synth({ config }));
    expect(errors.map(({ message }) => message)).toEqual([expect.stringMatching(says)]);
    expect(errors[0].message).toMatch(/run synth once with --accept-data-loss\.$/);
    expect(readTree(config)).toEqual(files);

    const accepted = synth({ config, acceptDataLoss: true });
    expect(accepted.findings).toContainEqual(expect.objectContaining({ rule: errors[0].rule, severity: 'info' }));
    expect(synth({ config, check: true }).ok).toBe(true);
    const [first, ...others] = effectsIn(config);
    expect(first).toMatchObject({ kind: 'data', id: errors[0].rule, losesData: true });
    expect(errors[0].message).toContain(first!.message);
    expect(others.filter(({ losesData }) => losesData)).toEqual([]);
  });
});

describe('a change that loses nothing needs no consent', () => {
  it.each<[string, object, object]>([
    ['a retired instance', one(UNRELEASED), prod()],
    ['a retired instance without Argo CD', one(UNRELEASED, {}, BY_HAND), prod([], BY_HAND)],
    ['a removed policy of Gatekeeper', holding(object('constraints.gatekeeper.sh/v1beta1', 'Labels')), prod()],
    ['prune turned on', one(), one({}, PRUNE)],
    ['a pruned instance whose claim is released', one({}, PRUNE), prod()],
    [
      'an instance that the user has Flux keep',
      one(UNRELEASED, { ...PRUNE, annotations: { [FLUX]: 'disabled' } }, BY_HAND),
      prod([], BY_HAND),
    ],
    ['a rename under movedFrom, with its backups', one(backedUp()), one(backedUp(), RENAMED)],
    ['a protected instance under another prefix', one(UNRELEASED), one(UNRELEASED, {}, PREFIXED)],
    ['a StatefulSet that finds its claims again', holding(statefulSet), holding(statefulSet, PREFIXED)],
    ['argocd turned on', one(UNRELEASED, PRUNE, BY_HAND), one(UNRELEASED, PRUNE)],
    ["the name of Argo CD's own cluster", prod(), prod([], to({ name: 'in-cluster' }))],
    [
      'a slash after the server',
      prod([], to({ server: 'https://k.example.com' })),
      prod([], to({ server: 'https://k.example.com/' })),
    ],
    ['a renamed environment', one(UNRELEASED, PRUNE), { live: one(UNRELEASED, PRUNE).prod }],
    ['a removed environment with no agent', { ...prod(), lab: { argocd } }, prod()],
    ['a longer retention', one(backedUp()), one(backedUp({ retentionDays: 30 }))],
    ['a restore into a new instance', prod(), one({ restoreFrom: 'backups/a' })],
    [
      'a claim that another pod still mounts',
      prod([support(mounting), support(mounting, { name: 'b' })]),
      prod([support(), support(mounting, { name: 'b' })]),
    ],
    [
      'a restart of an agent with no volume',
      one(stored({ enabled: false })),
      one({ ...stored({ enabled: false }), skills: ['maps'] }),
    ],
    ['a removed ConfigMap', holding(object('v1', 'ConfigMap')), prod()],
    ['a protected database', holding(database({ [OPTIONS]: 'Prune=false,Delete=false' })), prod()],
    ['a database that Flux keeps', holding(database({ [FLUX]: 'disabled' }), BY_HAND), prod([], BY_HAND)],
  ])('%s', (_, before, after) => {
    const config = changed(before, after);
    expect(errorsOf(synth({ config }))).toEqual([]);
    expect(effectsIn(config).filter(({ losesData }) => losesData)).toEqual([]);
  });
});

it('the text of diff starts with a loss, however many agents share it, and does not say that nothing restarts', () => {
  const fleet = ['a', 'b'].map((name) => support({}, { name }));
  const exposed = support({}, { ...PRUNE, name: 'a' });
  const folder = changed(prod(fleet), prod([exposed, fleet[1]!], to({ name: 'west' })));
  synth({ config: folder, acceptDataLoss: true });
  const [headline] = run(folder, ['diff', 'old', 'dist']).stdout.split('\n');
  expect(headline).toMatch(/Worst \(data\): agents\/a, agents\/b and agents\/resident: Stays in the cluster/);
  expect(headline).not.toContain('Nothing restarts');
});

describe('consent', () => {
  const renamed = (more?: object) => changed(one(), one({}, { name: 'helper' }, more));

  it('is the flag of one run', () => {
    const folder = renamed();
    expect(
      [['synth'], ['synth', '--accept-data-loss'], ['synth', '--check']].map((words) => run(folder, words).status),
    ).toEqual([1, 0, 0]);
    writeFiles(folder, { 'openclaw.config.json': { environments: one({}, { name: 'third' }) } });
    expect(synth({ config: folder }).ok).toBe(false);
  });

  it('is not a waiver', () => {
    const config = renamed({ waive: [{ rule: 'instance-removed', reason: 'We rename a lot.' }] });
    expect(errorsOf(synth({ config }))).toMatchObject([{ rule: 'instance-removed' }]);
  });

  it('does not lift a guardrail', () => {
    const config = renamed({ guardrails: [{ name: 'keep', reason: 'Audit.', rules: ['instance-removed'] }] });
    expect(synth({ config, acceptDataLoss: true }).ok).toBe(false);
  });

  it('cannot stand for every render of --watch', () => {
    const { status, stderr } = run(renamed(), ['synth', '--watch', '--accept-data-loss']);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/--accept-data-loss.*cannot be used with.*--watch/)]);
  });

  it('is not asked for what only a misspelt key leaves out', () => {
    const config = changed(one(backedUp()), one({ backup: { schedul: '0 3 * * *' } }));
    expect(errorsOf(synth({ config }))).toMatchObject([{ rule: 'unknown-field' }]);
  });
});

describe("Flux's annotation", () => {
  const keptIn = (keys: object, more: object = {}) => {
    const { files } = renderEnv({ instances: [support({}, keys)], ...more });
    const documents = Object.values(files).flatMap((text) => text.split(/^---$/m));
    const kept = documents.filter((text) => text.includes(`${FLUX}: disabled`));
    return [...new Set(kept.map((text) => /^kind: (.*)$/m.exec(text)![1]))].sort();
  };
  const SETUP = ['CustomResourceDefinition', 'Namespace'];
  const ALL = [...SETUP, 'NetworkPolicy', 'OpenClawInstance'];

  it.each<[string, object, string[]]>([
    ['is on all that Argo CD would keep', {}, ALL],
    ['follows prune: true', PRUNE, SETUP],
    [
      "keeps the base policy of an instance that the user's own keeps",
      { ...PRUNE, annotations: { [FLUX]: 'disabled' } },
      ALL,
    ],
    ["does not overrule the user's own", { annotations: { [FLUX]: 'enabled' } }, [...SETUP, 'NetworkPolicy']],
  ])('%s', (_, keys, kinds) => expect(keptIn(keys)).toEqual(kinds));

  it('is not rendered under argocd', () => expect(keptIn({}, { argocd })).toEqual([]));

  it('is on no policy whose access has to go when it leaves Git', () => {
    const supplementalPolicies = [
      { name: 'portal', ingress: [{ from: [{ namespace: 'portal' }], ports: ['gateway'] }] },
    ];
    const { find } = renderEnv({ instances: [support({}, { supplementalPolicies })] });
    expect(find('NetworkPolicy', 'support.portal').metadata.annotations).not.toHaveProperty([FLUX]);
  });

  it('restarts no agent, and a render without it is not said to be safe from Flux', () => {
    const config = changed(one(UNRELEASED, {}, BY_HAND), prod([], BY_HAND));
    const old = Object.entries<string>(readTree(join(config, 'old')));
    writeFiles(
      join(config, 'old'),
      Object.fromEntries(old.map(([path, text]) => [path, text.replace(/^.*fluxcd.*\n/gm, '')])),
    );
    expect(new Set(effectsIn(config).map(({ kind }) => kind))).toEqual(new Set(['other']));
    expect(errorsOf(synth({ config, out: join(config, 'old') }))).toMatchObject([{ rule: 'volume-deleted' }]);
  });
});

describe('the AppProject', () => {
  const rendered = (more: object) => renderEnv(environment([], more));

  it('allows the kinds that lead to a pod, so that Argo CD shows it', () => {
    const { namespaceResourceWhitelist } = rendered({}).find('AppProject', 'openclaw-prod').spec;
    expect(namespaceResourceWhitelist.map(({ kind }: any) => kind)).toEqual(
      expect.arrayContaining(['StatefulSet', 'ReplicaSet', 'Pod']),
    );
  });

  it.each([
    [{ server: 'https://k.example.com/' }, { server: 'https://k.example.com' }, { server: 'https://k.example.com' }],
    [
      { server: 'https://[fd00::1]:6443' },
      { server: 'https://[fd00::1]:6443' },
      { server: 'https://\\[fd00::1\\]:6443' },
    ],
    [{ name: 'eu-*' }, { name: 'eu-*' }, { name: 'eu-\\*' }],
  ])('matches the destination %j, and no other', (written, inApplication, inProject) => {
    const { find } = rendered(to(written));
    expect(find('Application', 'openclaw.prod.ns.agents').spec.destination).toMatchObject(inApplication);
    expect(find('AppProject', 'openclaw-prod').spec.destinations).toContainEqual({ ...inProject, namespace: 'agents' });
  });
});
