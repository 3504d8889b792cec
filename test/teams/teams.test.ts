import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { matchers } from '../../src/commands/testing/vitest';
import { render } from '../../src/index';
import { ROOT, tempFolder } from '../support/command';
import { renderEnv } from '../support/render';
import { errorsIn, helpdesk, object, PLATFORM, renderTeam, RESEARCH } from './support';

expect.extend(matchers);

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

  it('are an error where a file lists an instance, and so no longer closes the others', () => {
    const closing = { instanceDefaults: { egress: { https: 'none' } } };
    const withDefaults = (file, more = {}) => renderTeam(helpdesk(more), { 'teams/support/defaults.yaml': file });
    const listing = { ...closing, instances: [{ name: 'two' }] };
    expect(withDefaults(closing).objects).toDeny('support/helpdesk', '8.8.8.8', 443);
    expect(errorsIn(withDefaults(listing))).toEqual([
      expect.objectContaining({ rule: 'team-defaults', path: 'instanceDefaults.egress.https' }),
    ]);
    expect(withDefaults(listing, { egress: { https: 'public' } }).of('team-defaults')).toEqual([]);
  });

  it('are a warning where another instance misses one that does not decide access', () => {
    const file = { instanceDefaults: { spec: { image: { tag: '2026.7.1' } } }, ...helpdesk() };
    const result = renderTeam(file, { 'teams/support/b.yaml': { instances: [{ name: 'other' }] } });
    expect(result.of('team-defaults')).toEqual([
      expect.objectContaining({ severity: 'warning', message: expect.stringMatching(/^support\/other: /) }),
    ]);
  });

  it('are an error where two files give the whole team different values', () => {
    const conflicts = (first, second) =>
      renderTeam(helpdesk(), {
        'teams/support/b.yaml': { instanceDefaults: first },
        'teams/support/z.yaml': { instanceDefaults: second },
      }).of('team-defaults');
    const https = (value) => ({ egress: { https: value } });
    const policy = (name) => ({
      supplementalPolicies: [{ name, ingress: [{ from: [{ namespace: name }], ports: [1] }] }],
    });
    expect(conflicts(https('none'), https('public'))).toEqual([
      expect.objectContaining({ severity: 'error', message: expect.stringContaining('b.yaml') }),
    ]);
    expect([...conflicts(https('none'), https('none')), ...conflicts(policy('a'), policy('b'))]).toEqual([]);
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

it('is told of the addresses that a rule to anywhere opens, not of the other teams among them', () => {
  const defaults = { instanceDefaults: { spec: PLATFORM.instanceDefaults.spec } };
  expect(errorsIn(renderTeam(helpdesk({ egress: { dns: 'anywhere' } }), {}, defaults))).toMatchObject([
    { rule: 'team-ceiling', message: expect.stringMatching(/opens egress to any .*address.* on 53/) },
  ]);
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

it('takes a kind that the platform lists, an expectation about its whole namespace, and an agent config beside its files', () => {
  const file = {
    ...helpdesk({ files: { config: 'agent.json' } }),
    objects: [object('Cluster', 'support', 'postgresql.cnpg.io/v1')],
    expect: [{ from: { namespaces: ['support'] }, to: 'research/librarian', port: 'all', allowed: false }],
  };
  const teams = {
    ...PLATFORM.teams,
    support: { namespaces: ['support'], files: ['teams/support'], kinds: ['postgresql.cnpg.io/Cluster'] },
  };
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

describe('a file that the team loses in silence', () => {
  it.each(['', '# Nothing.\n', '---\n'])('is a warning when it is emptied to %j', (text) => {
    expect(renderTeam(helpdesk(), { 'teams/support/b.yaml': text }).of('empty-file')).toEqual([
      expect.objectContaining({ severity: 'warning', file: expect.stringMatching(/b\.yaml$/) }),
    ]);
  });

  it.each(['more.yml', 'more.json', 'more.YAML'])('is a warning when it is named %s beside *.yaml', (name) => {
    const more = { [`teams/support/${name}`]: JSON.stringify({ instances: [{ name: 'two' }] }) };
    expect(renderTeam(helpdesk(), more).of('no-such-file')).toEqual([
      expect.objectContaining({ severity: 'warning', file: expect.stringContaining(name) }),
    ]);
  });

  it('is not one that it reads by other means, or that holds something else', () => {
    const more = { 'teams/support/own.yml': object('ConfigMap', 'support'), 'teams/support/notes.json': { a: 1 } };
    expect(renderTeam({ ...helpdesk(), include: ['own.yml'] }, more).of('no-such-file')).toEqual([]);
  });
});

describe("another team's folder", () => {
  const overlaps = (files: Record<string, unknown>, a: string, b: string) => {
    const teams = { a: { namespaces: ['a'], files: [a] }, b: { namespaces: ['b'], files: [b] } };
    return renderEnv({ ...PLATFORM, teams }, files).of('team-overlap');
  };
  const reading = (workspace) => helpdesk({ files: { workspace } });

  it.each(['b/prompts', 'b', '.'])("is not read as the workspace %s, though it lies inside the team's own", (path) => {
    const files = { 't/a.yaml': reading(path), 't/b/t.yaml': helpdesk(), 't/b/prompts/SOUL.md': 'Of b.' };
    expect(overlaps(files, 't/a.yaml', 't/b/t.yaml')).toEqual([
      expect.objectContaining({ file: expect.stringMatching(/a\.yaml$/), path: 'instances[0].files.workspace' }),
    ]);
  });

  it('may be the same as its own, as long as no file is read for both', () => {
    const files = { 't/b.yaml': reading('b'), 't/a/SOUL.md': 'Of a.', 't/b/SOUL.md': 'Of b.' };
    expect(overlaps({ ...files, 't/a.yaml': reading('a') }, 't/a.yaml', 't/b.yaml')).toEqual([]);
    expect(overlaps({ ...files, 't/a.yaml': reading('b') }, 't/a.yaml', 't/b.yaml')).toHaveLength(1);
    expect(overlaps({ ...files, 't/a.yaml': reading('a') }, 't/*.yaml', 't/b.yaml')).toHaveLength(1);
  });
});
