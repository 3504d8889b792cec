import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { render } from '../../src/index';
import { ROOT, tempFolder } from '../support/command';
import { errorsIn, object, PLATFORM, renderTeam, RESEARCH } from './support';

expect.extend(matchers);

const helpdesk = (more: object = {}) => ({ instances: [{ name: 'helpdesk', ...more }] });

it('renders the example to its dist, with no warning', () => {
  expect(join(ROOT, 'examples/teams')).toMatchDist();
});

describe("a team's defaults", () => {
  const labelsOf = (result, name) => result.find('OpenClawInstance', name).metadata.labels;

  it("lie over the environment's, and give a team with one namespace that one", () => {
    const result = renderTeam({ instanceDefaults: { spec: { image: { tag: '2026.7.1' } } }, ...helpdesk() });
    expect(result.find('OpenClawInstance', 'helpdesk')).toMatchObject({
      metadata: { namespace: 'support' },
      spec: { image: { tag: '2026.7.1' }, envFrom: PLATFORM.instanceDefaults.spec.envFrom },
    });
    expect(result.find('OpenClawInstance', 'librarian').spec.image.tag).toBe('2026.6.1');
  });

  it('hold for their own file, or for the whole team in a file that lists no instance', () => {
    const result = renderTeam(
      { instanceDefaults: { labels: { file: 'a' } }, ...helpdesk() },
      {
        'teams/support/b.yaml': { instances: [{ name: 'other' }] },
        'teams/support/z.yaml': {
          instanceDefaults: { labels: { team: 's' } },
          objects: [object('ConfigMap', 'support')],
        },
      },
    );
    expect([labelsOf(result, 'helpdesk'), labelsOf(result, 'other')]).toEqual([
      { file: 'a', team: 's' },
      { team: 's' },
    ]);
  });

  it('are a warning where the team has no instance', () => {
    expect(renderTeam({ instanceDefaults: { prune: true } }).of('unused-instance-defaults')).toHaveLength(1);
  });
});

describe("a team's file cannot reach outside its namespaces", () => {
  const instance = (namespace) => object('OpenClawInstance', namespace, 'openclaw.rocks/v1alpha1', { spec: {} });

  it.each([
    ['an instance', helpdesk({ namespace: 'research' })],
    ['its defaults', { instanceDefaults: { namespace: 'ops' }, ...helpdesk() }],
    ['an object', { objects: [object('ConfigMap', 'research')] }],
    ['an instance among its objects', { objects: [instance('research')] }],
    [
      "its own Namespace's labels",
      { objects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'support', labels: { a: 'b' } } }] },
    ],
    ['a cluster-scoped kind', { objects: [object('ClusterRole', undefined, 'rbac.authorization.k8s.io/v1')] }],
    ['a custom one that claims a namespace', { objects: [object('ClusterIssuer', 'support', 'cert-manager.io/v1')] }],
    ['an Application', { objects: [object('Application', 'support', 'argoproj.io/v1alpha1')] }],
    ["another's application", helpdesk({ application: 'shared' })],
    ['a waiver', { waive: [{ rule: 'latest-tag', instance: 'research/librarian', reason: 'None.' }] }],
    [
      'an expectation about others',
      { expect: [{ from: 'ops', to: 'research/librarian', port: 'all', allowed: false }] },
    ],
  ])('by %s', (_route, file) => {
    const result = renderTeam(file);
    expect(result.of('outside-team')).toEqual([
      expect.objectContaining({ severity: 'error', file: expect.stringMatching(/support\/a\.yaml$/) }),
    ]);
    expect(result.files).toEqual({});
  });

  it('by the items of a kind that is no List, which would be applied in its place', () => {
    const result = renderTeam({
      objects: [object('ConfigMap', 'support', 'v1', { items: [object('Secret', 'ops')] })],
    });
    expect(errorsIn(result)).toEqual([expect.objectContaining({ path: 'objects[0].items' })]);
    expect(result.files).toEqual({});
  });

  it('by an included file, even with a waiver', () => {
    const file = { include: ['m/own.yaml'], waive: [{ rule: 'outside-team', reason: 'None.' }] };
    expect(
      renderTeam(file, { 'teams/support/m/own.yaml': object('ConfigMap', 'ops') }).of('outside-team'),
    ).toHaveLength(1);
  });

  it.each(['operator', 'guardrails', 'teams', 'namespaces', 'clusterDefaults'])('by the key %s', (key) => {
    expect(errorsIn(renderTeam({ [key]: {} }))).toEqual([expect.objectContaining({ rule: 'unknown-field' })]);
  });

  it.each([
    ['include', { include: ['../../private/own.yaml'] }],
    ['a linked include', { include: ['link/own.yaml'] }],
    ['files.config', helpdesk({ files: { config: '../../private/own.yaml' } })],
    ['files.workspace', helpdesk({ files: { workspace: 'link' } })],
    ['a link in a workspace', helpdesk({ files: { workspace: '.' } })],
  ])('by a path in %s', (_key, file) => {
    const directory = tempFolder({
      ...RESEARCH,
      'teams/support/a.yaml': file,
      'private/own.yaml': object('ConfigMap', 'support'),
    });
    symlinkSync(join(directory, 'private'), join(directory, 'teams/support/link'), 'junction');
    const result = render({ environments: { prod: PLATFORM } } as any, { directory });
    expect(errorsIn(result)).toEqual([
      expect.objectContaining({ message: expect.stringContaining('all that the files of the team support may read') }),
    ]);
  });

  it('by a waiver that names nobody', () => {
    const root = { spec: { security: { podSecurityContext: { runAsUser: 0 } } } };
    const result = renderTeam(
      { ...helpdesk(root), waive: [{ rule: 'runs-as-root', reason: 'It installs packages.' }] },
      { 'teams/research/a.yaml': { instances: [{ name: 'librarian', namespace: 'research', ...root }] } },
    );
    expect(result.of('runs-as-root').map(({ message }) => message.split(':')[0])).toEqual(['research/librarian']);
  });
});

it("can ask for another team's agent, which only that team can grant", () => {
  const asking = helpdesk({
    supplementalPolicies: [{ name: 'ask', egress: [{ to: [{ instance: 'research/librarian' }], ports: ['gateway'] }] }],
  });
  const supplementalPolicies = [
    { name: 'grant', ingress: [{ from: [{ instance: 'support/helpdesk' }], ports: ['gateway'] }] },
  ];
  const granted = {
    'teams/research/a.yaml': { instances: [{ name: 'librarian', namespace: 'research', supplementalPolicies }] },
  };
  expect(renderTeam(asking).of('refused-by-peer')).toHaveLength(1);
  expect(renderTeam(asking).objects).toDeny('support/helpdesk', 'research/librarian', 'gateway');
  expect(renderTeam(asking, granted).objects).toAllow('support/helpdesk', 'research/librarian', 'gateway');
});

it('takes a database Cluster, an expectation about its whole namespace, and an agent config beside its files', () => {
  const file = {
    ...helpdesk({ files: { config: 'agent.json' } }),
    objects: [object('Cluster', 'support', 'postgresql.cnpg.io/v1')],
    expect: [{ from: { namespaces: ['support'] }, to: 'research/librarian', port: 'all', allowed: false }],
  };
  const teams = { ...PLATFORM.teams, support: { namespaces: ['support'], files: ['teams/support'] } };
  expect(errorsIn(renderTeam(file, { 'teams/support/agent.json': { agents: {} } }, { teams }))).toEqual([]);
});

it('takes a manifest beside its files only if one of them includes it', () => {
  const beside = { 'teams/support/own.yaml': object('ConfigMap', 'support') };
  expect(renderTeam({ include: ['*.yaml'] }, beside).find('ConfigMap', 'own')).toBeDefined();
  expect(errorsIn(renderTeam(helpdesk(), beside))).toEqual([
    expect.objectContaining({ message: expect.stringContaining('no file of the team support includes it') }),
  ]);
});

it.each(['research', 'argocd', 'openclaw-operator-system', 'kube-system'])(
  'cannot be given the namespace %s',
  (name) => {
    const teams = { ...PLATFORM.teams, support: { ...PLATFORM.teams.support, namespaces: [name] } };
    expect(renderTeam({}, {}, { teams }).of('team-overlap')).toHaveLength(1);
  },
);

it('changes no byte outside its namespace and Applications, and opens nothing that is denied, without an error', () => {
  const guardrails = [
    { name: 'no-metadata', reason: 'Credentials.', deny: { to: { cidr: '169.254.0.0/16' }, port: 'all' } },
  ];
  /** Mostly what is allowed, so that many files render. */
  const usually = (fine, ...others) =>
    fc.oneof({ weight: 4, arbitrary: fc.constant(fine) }, fc.constantFrom(...others));
  const namespace = usually('support', 'research', 'ops', undefined);
  const cidr = usually('192.0.2.0/24', '169.254.169.254/32', '0.0.0.0/0');
  const egress = cidr.map((range) => [{ to: [{ ipBlock: { cidr: range } }] }]);
  const settings = {
    namespace,
    application: usually(undefined, 'own', 'shared'),
    policy: usually(undefined, 'operator', 'static'),
    egress: usually(undefined, { https: 'anywhere', dns: 'anywhere' }),
    prune: fc.boolean(),
    spec: fc.oneof(
      fc.constant({ selfConfigure: { enabled: false } }),
      egress.map((additionalEgress) => ({ security: { networkPolicy: { additionalEgress } } })),
      usually(true, false).map((enabled) => ({ security: { networkPolicy: { enabled } } })),
    ),
  };
  const objects = fc.oneof(
    fc.tuple(namespace, egress).map(([at, rules]) =>
      object('NetworkPolicy', at, 'networking.k8s.io/v1', {
        spec: { podSelector: {}, policyTypes: ['Egress'], egress: rules },
      }),
    ),
    fc
      .tuple(
        usually(
          ['ExternalSecret', 'external-secrets.io/v1'],
          ['Namespace', 'v1'],
          ['ClusterIssuer', 'cert-manager.io/v1'],
        ),
        namespace,
      )
      .map(([[kind, version], at]: any) => object(kind, at, version)),
  );
  const files = fc.record(
    {
      instanceDefaults: fc.record(settings, { requiredKeys: [] }),
      instances: fc.uniqueArray(
        fc.record({ name: fc.constantFrom('a', 'librarian'), ...settings }, { requiredKeys: ['name'] }),
        { selector: ({ name }) => name, minLength: 1 },
      ),
      objects: fc.array(objects, { maxLength: 1 }),
      waive: fc
        .subarray(['not-isolated', 'guardrail', 'outside-team', 'every-address'])
        .map((rules) => rules.map((rule) => ({ rule, reason: 'None.' }))),
    },
    { requiredKeys: ['instances'] },
  );
  const platform = { guardrails, operator: { install: false } };
  const outside = ({ files }) =>
    Object.entries(files).filter(([path]) => !/\/support\/|argocd\/(ns\.support|app\.own)\.yaml$/.test(path));
  const before = outside(renderTeam({}, {}, platform));
  let rendered = 0;
  fc.assert(
    fc.property(files, (file) => {
      const result = renderTeam(file, {}, platform);
      if (errorsIn(result).length > 0) return;
      rendered++;
      expect(outside(result)).toEqual(before);
      for (const { name } of file.instances) expect(result.objects).toDeny(`support/${name}`, '169.254.0.0/16', 'all');
    }),
    { seed: 1, numRuns: 120 },
  );
  expect(rendered).toBeGreaterThan(15);
});
