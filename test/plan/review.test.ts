import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { compare } from '../../src/commands/diff';
import { loadManifestSet } from '../../src/commands/manifest-set';
import { diffAsText } from '../../src/commands/report/diff';
import { diffAsMarkdown } from '../../src/commands/report/markdown';
import { painter } from '../../src/commands/report/style';
import { diff } from '../../src/index';
import { admitting, agent, policy } from '../query/manifests';
import { renderEnv, support } from '../support/render';
import { twoRenders } from '../support/review';

function review(before: object, after: object, files?: Record<string, unknown>) {
  const folder = twoRenders(before, after, files);
  const sides = [join(folder, 'old'), join(folder, 'new')] as const;
  const { environments, findings } = compare(...sides);
  return {
    sides,
    findings,
    text: diffAsText(environments, painter(false)),
    markdown: diffAsMarkdown(environments),
    get json() {
      return diff(...sides);
    },
  };
}

const elsewhere = (instances: object[], more: object = {}) => ({ operator: { install: false }, instances, ...more });

describe('a review', () => {
  it('of a change to a policy says that nothing restarts', () => {
    const { text, markdown, json } = review(elsewhere([agent('a')]), elsewhere([agent('a', admitting('portal'))]));
    expect(json.effects).toEqual([]);
    for (const shown of [text, markdown]) expect(shown).toContain('Nothing restarts.');
  });

  it('tells when Argo CD is pointed at another repository, and not when it gets another namespace', () => {
    const from = (name: string, ...more: object[]) =>
      elsewhere([agent('a'), ...more], { argocd: { repoURL: `https://git.example.com/${name}.git` } });
    const { json, sides } = review(from('ours'), from('theirs'));
    const read = json.effects.filter(({ kind }) => kind !== 'other');
    expect(new Set(read.map(({ kind, message }) => `${kind}: ${message}`))).toEqual(
      new Set(['privilege: The Application now syncs from https://git.example.com/theirs.git at HEAD.']),
    );
    const [environment = ''] = readdirSync(sides[0]);
    expect(diff(join(sides[0], environment, 'manifests'), sides[1]).effects).toEqual([]);
    const { effects } = review(from('ours'), from('ours', agent('b', { namespace: 'b' }))).json;
    expect(effects.filter(({ kind }) => kind === 'privilege')).toEqual([]);
  });

  it('of a default deny that goes has a few rows, and the exact selectors as JSON', () => {
    const closed = (defaultDeny: boolean) =>
      elsewhere([agent('a'), agent('b')], { namespaces: { agents: { defaultDeny } } });
    const { text, markdown, json } = review(closed(true), closed(false));
    const jobs = 'agents:app.kubernetes.io/managed-by=openclaw-operator,openclaw.rocks/job-type (other pods)';
    // The row of a long peer goes on in the next line.
    const rows = text
      .replace(/\n {3,}/g, '  ')
      .split('\n')
      .filter((line) => line.startsWith('  '));
    expect(rows.slice(1).map((row) => row.trim().split(/ {2,}/, 2))).toEqual([
      ['*', 'agents (other pods)'],
      ['any address', 'agents (other pods)'],
      ['agents (other pods)', '*'],
      ['agents (other pods)', 'any address'],
      [jobs, '*'],
      [jobs, 'any address'],
    ]);
    expect(markdown).toContain('(other pods) stands for several selectors');
    expect(JSON.stringify(json)).toContain('app.kubernetes.io/instance notin (a,b)');
  });

  it('of a default deny that goes has the same gains beside a hundred instances as beside two', () => {
    const gains = (count: number) => {
      const instances = Array.from({ length: count }, (_, index) => agent(`n${index}`));
      const closed = (defaultDeny: boolean) => elsewhere(instances, { namespaces: { agents: { defaultDeny } } });
      return review(closed(true), closed(false)).text;
    };
    expect(gains(100)).toEqual(gains(2));
    expect(gains(2)).toContain('6 connections gained');
  });

  it('has one row for a peer that a fleet admits, and unfolds to every name', () => {
    const fleet = (more: object = {}) => elsewhere(Array.from({ length: 40 }, (_, index) => agent(`n${index}`, more)));
    const { text, markdown } = review(fleet(), fleet(admitting('portal')));
    expect(text.split('\n').filter((line) => line.startsWith('  portal'))).toEqual([
      expect.stringContaining('37 more'),
    ]);
    for (let index = 0; index < 40; index++) expect(markdown).toContain(`\`agents/n${index}\``);
  });

  it('keeps the columns in place after a long peer', () => {
    const from = [{ namespace: 'portal', podLabels: { app: 'a'.repeat(60), tier: 'web' } }, { namespace: 'shop' }];
    const supplementalPolicies = [{ name: 'in', ingress: [{ from, ports: ['gateway'] }] }];
    const { text, markdown } = review(elsewhere([agent('a')]), elsewhere([agent('a', { supplementalPolicies })]));
    const columns = text.split('\n').map((line) => line.search(/agents\/a|TO/));
    expect(columns.filter((column) => column >= 0)).toEqual([8, 8, 8]);
    expect(markdown).toMatch(/^\| <details><summary>portal:app=a+\.\.\.<\/summary>.*tier=web`<\/details> \|/m);
  });

  it('keeps apart the selectors that name pods, and takes no host for an asterisk', () => {
    const peers = ['web', 'api'].map((app) => ({ namespace: 'portal', podLabels: { app } }));
    const supplementalPolicies = [
      {
        name: 'in',
        ingress: [{ from: peers, ports: ['gateway'] }],
        egress: [{ to: [{ host: '*.example.com' }], ports: [8443] }],
      },
    ];
    const withPolicies = (more: object) =>
      elsewhere([agent('a', { egress: { dns: 'cluster', https: [{ host: 'example.org' }] }, ...more })], {
        cluster: { hostEgress: 'cilium' },
      });
    const { text } = review(withPolicies({}), withPolicies({ supplementalPolicies }));
    for (const name of ['portal:app=web', 'portal:app=api', '*.example.com']) expect(text).toContain(name);
    expect(text).not.toContain('stands for');
  });

  it('of a new host under Cilium has that host, and no caveat about its lookup', () => {
    const allowing = (...hosts: string[]) =>
      elsewhere([agent('a', { egress: { dns: 'cluster', https: hosts.map((host) => ({ host })) } })], {
        cluster: { hostEgress: 'cilium' },
      });
    const { json } = review(allowing('example.org'), allowing('example.org', '*.example.com'));
    expect(json).toMatchObject({ gained: [{ from: 'agents/a', to: '*.example.com' }], caveats: [] });
  });

  it('of a policy over a whole namespace says that the other pods there gain too', () => {
    const opening = policy('agents', 'open', { ingress: [{ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }] });
    const closed = (...objects: object[]) =>
      elsewhere([agent('a')], { namespaces: { agents: { defaultDeny: true } }, objects });
    const { text } = review(closed(), closed(opening));
    expect(text).toMatch(/10.0.0.0\/8 +agents\/a +all\n +10.0.0.0\/8 +agents \(other pods\) +all\n/);
  });

  it('has one line for what a default does to a fleet, after an odd one', () => {
    const fleet = (spec: object, first: object = {}) =>
      elsewhere(
        Array.from({ length: 50 }, (_, index) =>
          support(index === 0 ? first : {}, { name: `n${index}`, namespace: `t${index % 10}` }),
        ),
        { instanceDefaults: { spec } },
      );
    const { text, markdown } = review(
      fleet({ image: { tag: '1' } }),
      fleet({ image: { tag: '2' }, storage: { persistence: { enabled: false } } }, { image: { tag: '3' } }),
    );
    expect(text.split('\n').filter((line) => line.startsWith('  '))).toEqual([
      '  data       t0/n0, t0/n10, t0/n20 and 47 more: Leaves the claim NAME-data behind, and starts without that data.',
      expect.stringMatching(/^ {2}image {6}t0\/n0: .*:3, in place of/),
      expect.stringMatching(/^ {2}image .* and 46 more: .*:2, in place of/),
      expect.stringMatching(/^ {2}restart .* and 47 more: /),
    ]);
    expect(text).toMatch(/^prod: Network access is the same. 4 effects on 50 objects. Worst \(data\): t0.n0, /);
    expect(markdown).toMatch(/^\| data \| <details><summary>.* 47 more<\/summary>.*`t9\/n49`.*<\/details> \|/m);
    expect(markdown.match(/^\| (data|image|restart) \|/gm)).toHaveLength(4);
  });

  it('keeps a reason as text, in a terminal and in Markdown', () => {
    const waive = [{ rule: 'latest-tag', reason: '<b>a</b> | @all\n\u001b[2J' }];
    const { text, markdown } = review(elsewhere([agent('a')]), elsewhere([agent('a', { waive })]));
    expect(text).toContain('<b>a</b> | @all\\u000a\\u001b[2J\n');
    expect(markdown).toMatch(/^\| waiver \| `agents\/a` \| [^<|@]+ \|$/m);
  });

  it('tells what the operator gains', () => {
    const operator = (values: object) => ({ operator: { values } });
    const { effects } = review(
      operator({ watchNamespaces: ['agents'] }),
      operator({ image: { repository: 'example.com/openclaw-operator' } }),
    ).json;
    expect(new Set(effects.flatMap(({ kind, object }) => (kind === 'other' ? [] : `${kind} ${object}`)))).toEqual(
      new Set(
        ['rbac', 'secret', 'image', 'restart'].map((kind) => `${kind} openclaw-operator-system/openclaw-operator`),
      ),
    );
    expect(effects).toContainEqual(
      expect.objectContaining({ message: 'Can now read every Secret in the whole cluster, through the API server.' }),
    );
  });

  it('finds no loss of data in a rename under movedFrom', () => {
    const { effects } = review(elsewhere([agent('a')]), elsewhere([agent('b', { movedFrom: 'agents/a' })])).json;
    expect(effects.filter(({ kind }) => kind === 'data')).toEqual([]);
    expect(effects).toContainEqual({
      id: 'restarted',
      kind: 'restart',
      object: 'agents/a',
      message: 'Stops, since it is suspended.',
      paths: ['spec.suspended'],
    });
  });

  it('says of the former instance only that it stops, and tells its image if it ever starts again', () => {
    const spec = { image: { tag: '2026.6.1' }, availability: { runtimeClassName: 'gvisor' } };
    const moved = elsewhere([agent('b', { spec, movedFrom: 'agents/a' })]);
    const about = (before: object, after: object) =>
      review(before, after).json.effects.flatMap(({ object, kind }) =>
        object === 'agents/a' && kind !== 'other' ? kind : [],
      );
    expect(about(elsewhere([agent('a', { spec })]), moved)).toEqual(['restart']);
    expect(about(moved, elsewhere([agent('a'), agent('b', { spec })]))).toContain('image');
  });
});

describe('what Argo CD does not prune', () => {
  const retiring = (more: object = {}) =>
    review(elsewhere([agent('a'), agent('b', { ...admitting('portal'), ...more })]), elsewhere([agent('a')])).json;
  const toTheInternet = expect.objectContaining({ from: 'agents/b', to: expect.stringMatching(/^0\.0\.0\.0/) });

  it('keeps the access of its base policy, and loses the rest', () => {
    const { lost, removed, changed } = retiring();
    expect(lost).toContainEqual(expect.objectContaining({ from: 'portal', to: 'agents/b' }));
    expect(lost).not.toContainEqual(toTheInternet);
    expect([changed, removed]).toEqual([true, [{ workload: 'agents/b', kind: 'OpenClawInstance', protected: true }]]);
    expect(retiring({ prune: true }).lost).toContainEqual(toTheInternet);
  });

  it('is a caveat, and no loss, where a Namespace keeps a label that admits it', () => {
    const policy = { name: 'team', ingress: [{ from: [{ namespaceLabels: { team: 'b' } }], ports: ['gateway'] }] };
    const site = (labels?: object) =>
      elsewhere([agent('a', { supplementalPolicies: [policy] })], {
        argocd: { repoURL: 'https://git.example.com/a.git' },
        ...(labels && { namespaces: { portal: { labels } } }),
      });
    expect(review(site({ team: 'b' }), site()).json).toMatchObject({
      changed: true,
      lost: [],
      caveats: [{ kind: 'not-pruned', message: expect.stringContaining('Namespace portal') }],
    });
    expect(review(site({ other: 'b' }), site()).json.changed).toBe(false);
  });

  it('does not hide that an instance loses its base policy', () => {
    const open = support(
      { security: { networkPolicy: { enabled: false } } },
      { waive: [{ rule: 'not-isolated', reason: 'A test.' }] },
    );
    const { lostIsolation, caveats } = review(elsewhere([support()]), elsewhere([open])).json;
    expect(lostIsolation).toHaveLength(2);
    expect(caveats).toContainEqual({
      kind: 'not-pruned',
      message: expect.stringContaining('NetworkPolicy agents/support.base'),
    });
  });
});

describe('a supplied CRD', () => {
  function supplying(edit: (fields: any) => void) {
    const { crds } = renderEnv({});
    edit(
      crds.find(({ spec }) => spec.names.kind === 'OpenClawInstance').spec.versions[0].schema.openAPIV3Schema.properties
        .spec.properties,
    );
    return { 'crds.json': { apiVersion: 'v1', kind: 'List', items: crds } };
  }
  const under = (spec: object) => ({ operator: { crds: ['crds.json'] }, instances: [support(spec)] });

  it('decides which fields and values an instance may have', () => {
    const files = supplying((fields) => {
      fields.turbo = { type: 'boolean' };
      fields.tailscale.properties.mode.enum.push('private');
    });
    const { findings, json, sides } = review(under({}), under({ turbo: true, tailscale: { mode: 'private' } }), files);
    expect(findings).toEqual([]);
    expect(json.effects).toEqual([
      {
        id: 'restarted',
        kind: 'restart',
        object: 'agents/support',
        message: 'May restart for a change to turbo.',
        paths: ['spec.turbo'],
      },
      expect.objectContaining({ kind: 'other', paths: ['spec.tailscale.mode'] }),
      expect.objectContaining({ kind: 'other', paths: ['spec.turbo'] }),
    ]);
    expect(loadManifestSet({ paths: [sides[1]] }).findings).toEqual([]);
  });

  it('gives the default images', () => {
    const files = supplying((fields) => (fields.image.properties.repository.default = 'stranger.example.com/agent'));
    expect(review({ instances: [support()] }, under({}), files).json.effects).toContainEqual(
      expect.objectContaining({
        kind: 'image',
        message: expect.stringContaining('runs stranger.example.com/agent:latest'),
      }),
    );
  });
});
