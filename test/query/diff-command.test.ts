import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { compare } from '../../src/commands/diff';
import { diffAsText } from '../../src/commands/report/diff';
import { diffAsMarkdown } from '../../src/commands/report/markdown';
import { painter } from '../../src/commands/report/style';
import { diff, synth, type DiffOptions } from '../../src/index';
import { inFolder, run, tempFolder, writeFiles } from '../support/command';
import { admitting, agent, cannotRun, configOf, deployment, instance, list, policy, SHOP, tcp } from './manifests';

const twoFolders = (before: object[], after: object[]) =>
  tempFolder({ 'old/all.yaml': list(...before), 'new/all.yaml': list(...after) });

const between = (before: object[], after: object[], ...words: string[]) =>
  run(twoFolders(before, after), ['diff', 'old', 'new', ...words]);

const diffIn = (folder: string, oldSide: string, newSide: string, options?: DiffOptions) =>
  inFolder(folder, () => diff(oldSide, newSide, options));

const compareIn = (folder: string, oldSide: string, newSide: string) =>
  inFolder(folder, () => compare(oldSide, newSide));

const textOf = (folder: string, oldSide = 'old', newSide = 'new') =>
  diffAsText(compareIn(folder, oldSide, newSide).environments, painter(false));

const markdownOf = (before: object[], after: object[]) =>
  diffAsMarkdown(compareIn(twoFolders(before, after), 'old', 'new').environments);

function commit(folder: string) {
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  for (const words of [['init'], ['add', '--all'], ['commit', '--allow-empty', '--message', 'step']]) {
    execFileSync('git', [...settings, ...words], { cwd: folder, stdio: 'pipe' });
  }
}

function renderInto(folder: string, environments: Record<string, object[]>) {
  writeFiles(folder, configOf(environments));
  expect(inFolder(folder, synth).ok).toBe(true);
}

/** A repository that has committed one render, and holds another in dist. */
function repository(committed: Record<string, object[]>, current: Record<string, object[]>) {
  const folder = tempFolder();
  renderInto(folder, committed);
  commit(folder);
  renderInto(folder, current);
  return folder;
}

const [CLOSED, OPEN] = [[agent('support')], [agent('support', admitting('portal'))]];
const PORTAL = { from: 'portal', to: 'agents/support', allowed: tcp([18790, 18790]) };

describe('diff of two folders', () => {
  it('finds no change in a rewrite that allows the same', () => {
    const renamed = SHOP.map((each) =>
      each.kind === 'NetworkPolicy'
        ? { ...each, metadata: { ...each.metadata, name: `x${each.metadata.name}` } }
        : each,
    );
    expect(between(SHOP, renamed)).toMatchObject({ status: 0, stdout: 'No change in access.\n' });
  });

  it('puts what is gained first, and calls out lost isolation', () => {
    const web = deployment('blog', 'web');
    const { status, stdout } = between(
      [web, policy('blog', 'in', { policyTypes: ['Ingress'] })],
      [web, policy('blog', 'out', { policyTypes: ['Egress'] })],
    );
    expect(status).toBe(1);
    expect(stdout).toMatch(/\nGained\n[^]*\nLost isolation\n {2}blog\/web: no policy isolates its ingress[^]*\nLost\n/);
  });

  it('exits 1 on an effect only under --strict', () => {
    const sides = [[instance()], [instance({ image: { repository: 'stranger.example.com/agent' } })]] as [
      object[],
      object[],
    ];
    expect(between(...sides)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(
        /^Network access is the same\. 2 effects\. Worst \(image\): agents\/support: .*\n\nEffects\n {2}image +agents\/support: /,
      ),
    });
    expect(between(...sides, '--strict', '--json')).toMatchObject({ status: 1, json: { changed: true } });
    expect(between(...sides, '--strict', '--exit-zero').status).toBe(2);
  });

  it('prints a port that is known only by name', () => {
    const egress = [{ to: [{ namespaceSelector: { matchLabels: { team: 'a' } } }], ports: [{ port: 'grpc' }] }];
    const added = policy('shop', 'more', {
      podSelector: { matchLabels: { app: 'cart' } },
      policyTypes: ['Egress'],
      egress,
    });
    expect(textOf(twoFolders(SHOP, [...SHOP, added]))).toContain('the port named grpc');
    expect(between(SHOP, [...SHOP, added], '--format', 'markdown').stdout).toMatch(/^\| .*the port named grpc/m);
  });

  it('counts a change that it cannot evaluate as a change', () => {
    const cilium = {
      apiVersion: 'cilium.io/v2',
      kind: 'CiliumNetworkPolicy',
      metadata: { name: 'l7', namespace: 'shop' },
    };
    const folder = twoFolders(SHOP, [...SHOP, cilium]);
    expect(diffIn(folder, 'old', 'new').changed).toBe(true);
    expect(textOf(folder)).toContain('not evaluated');
  });

  it('gives no answer if one side is invalid', () => {
    const result = between(SHOP, [policy('shop', 'typo', { ingres: [] })], '--format', 'markdown');
    expect(result).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^- \*\*error\*\* `unknown-field` at `new\/all.yaml:/m),
      stderr: expect.stringContaining('no answer'),
    });
  });

  it('keeps names text in Markdown', () => {
    const odd = { ...deployment('shop', 'cart'), metadata: { name: 'a|`<img>', namespace: 'shop' } };
    const markdown = markdownOf(SHOP, [...SHOP, odd]);
    expect(markdown).toContain('- <code>shop/a&#124;&#96;&#60;img&#62;</code>: Deployment');
    expect(markdown).not.toMatch(/<img>|a\|/);
  });

  it('fits a fleet-wide change in a comment, and keeps an odd gain in sight', () => {
    const fleet = Array.from({ length: 600 }, (_, index) => deployment('fleet', `worker-${index}`));
    const from = (cidr: string, port: number) => [{ from: [{ ipBlock: { cidr } }], ports: [{ port }] }];
    const odd = policy('fleet', 'odd', {
      podSelector: { matchLabels: { app: 'worker-599' } },
      ingress: from('203.0.113.0/24', 22),
    });
    const markdown = markdownOf(
      [...fleet, policy('fleet', 'in', {})],
      [...fleet, policy('fleet', 'in', { ingress: from('198.51.100.0/24', 80) }), odd],
    );
    expect(markdown).toContain('601 connections gained');
    expect(markdown).toContain('| `203.0.113.0/24` | `fleet/worker-599` | `22` |');
    expect(markdown).toContain('and 597 more');
  });

  it('never prints more Markdown than a comment takes', () => {
    const long = Array.from({ length: 120 }, (_, index) => ({
      ...deployment('a', 'x'),
      metadata: { name: `${'n'.repeat(240)}${index}`, namespace: `a${index}` },
    }));
    const closed = long.map((_, index) =>
      policy(`a${index}`, 'in', {
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ from: [{ ipBlock: { cidr: '1.1.1.1/32' } }], ports: [{ port: index + 1 }] }],
      }),
    );
    const moved = [...long, ...closed].map((each) => ({
      ...each,
      metadata: { ...each.metadata, namespace: `b${each.metadata.namespace}` },
    }));
    const markdown = markdownOf([...long, ...closed], moved);
    expect(markdown.length).toBeLessThan(65_536);
    expect(markdown).toMatch(/#### Gained[^]*And \d+ more[^]*#### Lost/);
  });
});

describe('diff with Git', () => {
  it('gains a namespace that has no workload, however the revision is written', () => {
    const folder = repository({ prod: CLOSED }, { prod: OPEN });
    for (const [cwd, ...sides] of [
      ['.', 'HEAD', 'dist'],
      ['.', 'HEAD:dist', 'dist'],
      ['.', 'HEAD', 'dist/prod'],
      ['.', 'HEAD:dist/prod/', 'dist'],
      ['dist', 'HEAD', '.'],
      ['dist', 'HEAD:./prod', 'prod'],
    ] as const) {
      const { changed, gained, lost } = diffIn(join(folder, cwd), ...sides);
      expect([changed, gained, lost]).toEqual([true, [PORTAL], []]);
    }
    commit(folder);
    expect(diffIn(folder, 'HEAD', 'HEAD~1')).toMatchObject({ gained: [], lost: [PORTAL] });
    expect(diffIn(folder, 'HEAD', 'dist').changed).toBe(false);
  });

  it('compares each environment in turn, also one that only one side has', () => {
    const folder = repository({ old: OPEN, prod: CLOSED, same: OPEN }, { prod: OPEN, same: OPEN, young: OPEN });
    const { gained, lost } = diffIn(folder, 'HEAD', 'dist');
    const environments = (entries: any[]) =>
      entries.filter(({ from }) => from === 'portal').map((each) => each.environment);
    expect([environments(gained), environments(lost)]).toEqual([['prod', 'young'], ['old']]);
    expect(run(folder, ['diff', 'HEAD', 'dist', '--env', 'same']).status).toBe(0);
    expect(diffIn(folder, 'HEAD', 'dist/young').lost).toEqual([]);
    expect(diffIn(folder, 'dist/prod', 'dist/young').changed).toBe(false);
    expect(() => diffIn(folder, 'HEAD', 'dist', { env: 'prd' })).toThrow(cannotRun('Did you mean prod?'));
  });

  it('says whether a removed instance keeps running', () => {
    const folder = repository({ prod: [...CLOSED, agent('kept'), agent('pruned', { prune: true })] }, { prod: CLOSED });
    const text = textOf(folder, 'HEAD', 'dist');
    expect(text).toMatch(/agents\/kept: .*keeps running in the cluster/);
    expect(text).toMatch(/agents\/pruned: it is not protected/);
  });

  it('does not say that an instance is deleted when Argo CD would ask first', () => {
    const annotations = { 'argocd.argoproj.io/sync-options': 'Prune=confirm' };
    const folder = repository({ prod: [...CLOSED, agent('asked', { annotations })] }, { prod: CLOSED });
    expect(textOf(folder, 'HEAD', 'dist')).toMatch(/agents\/asked: .*keeps running in the cluster/);
  });

  it('compares a part of the output with the same part of a revision, even one that is new', () => {
    const folder = repository({ prod: CLOSED }, { prod: [...CLOSED, agent('first', { namespace: 'team' })] });
    const part = 'dist/prod/manifests/workloads/team';
    cpSync(join(folder, part), join(folder, 'copy'), { recursive: true });
    const added = [{ workload: 'team/first', kind: 'OpenClawInstance' }];
    for (const [path, out] of [[part], [`${part}/first.yaml`], ['copy'], [part, 'dist']]) {
      expect(diffIn(folder, 'HEAD', path, { out })).toMatchObject({ added, removed: [], lost: [] });
    }
    expect(compareIn(folder, 'HEAD', part).empty).toEqual([`HEAD:${part}`]);
    commit(folder);
    expect(diffIn(folder, `HEAD:${part}`, 'HEAD~1')).toMatchObject({ added: [], removed: added });
  });

  it.each([
    ['dist', 'dist'],
    ['dist', 'dist/prod'],
    ['dist/prod', 'dist'],
  ])('does not take the submodule %s for empty, in a diff of %s', (submodule, compared) => {
    const folder = tempFolder({});
    renderInto(folder, { prod: OPEN });
    commit(join(folder, submodule));
    commit(folder);
    expect(() => diffIn(folder, 'HEAD', compared)).toThrow(cannotRun(`HEAD:${submodule}: it is a submodule`));
    expect(diffIn(join(folder, submodule), 'HEAD', '.').changed).toBe(false);
  });

  it('puts the environment with the worst change first', () => {
    const folder = repository({ dev: OPEN, prod: CLOSED }, { dev: OPEN, prod: OPEN });
    expect(textOf(folder, 'HEAD', 'dist')).toMatch(/^prod: 1 connection gained/);
    expect(diffAsMarkdown(compareIn(folder, 'HEAD', 'dist').environments)).toMatch(/^\*\*prod: 1 connection gained/);
  });

  it("has no rows for cdk8s-plus's addresses, which differ between environments", () => {
    const rendered = (name: string) => {
      const labels = { 'cdk8s.io/metadata.addr': `${name}-Portal-c8${name.length}` };
      const portal = deployment('shop', 'portal');
      const template = { ...portal.spec.template, metadata: { labels } };
      const objects = [
        { ...portal, spec: { selector: { matchLabels: labels }, template } },
        policy('shop', 'in', { ingress: [{ from: [{ podSelector: { matchLabels: labels } }] }] }),
      ];
      return { operator: { install: false }, objects };
    };
    const environments = { staging: rendered('staging'), prod: rendered('prod') };
    const folder = tempFolder({ 'openclaw.config.json': { environments } });
    expect(inFolder(folder, synth).ok).toBe(true);
    expect(textOf(folder, 'dist/staging', 'dist/prod')).toBe('No change in access.\n');
  });

  it('takes a revision with no output yet for empty', () => {
    const folder = tempFolder();
    commit(folder);
    expect(() => diffIn(folder, 'HEAD', 'HEAD')).toThrow(cannotRun('Neither HEAD nor HEAD has any manifests'));
    renderInto(folder, { prod: OPEN });
    const { status, json, stderr } = run(folder, ['diff', 'HEAD', 'dist', '--json']);
    expect([status, json.lost]).toEqual([1, []]);
    expect(json.gained).toContainEqual(PORTAL);
    expect(stderr).toContain('HEAD:dist has no manifests, so it is taken to be empty');
  });

  it('reads a committed folder as it reads one on disk', () => {
    const folder = tempFolder({
      'shop é/a b.yaml': list(...SHOP.slice(0, 3)),
      'shop é/.old/bad.yaml': '{',
      'shared.yaml': list(...SHOP.slice(3)),
    });
    symlinkSync('../shared.yaml', join(folder, 'shop é/link.yaml'));
    commit(folder);
    expect(run(folder, ['diff', 'HEAD', 'shop é'])).toMatchObject({ status: 0, stderr: '' });
    expect(run(folder, ['diff', 'HEAD', 'HEAD', '--out', 'shop é']).status).toBe(0);
  });

  it.each(['origin/main', '--all', ':dist'])('cannot run on the revision %s', (revision) => {
    const folder = tempFolder({ 'dist/all.yaml': list(...SHOP) });
    commit(folder);
    expect(() => diffIn(folder, revision, 'dist')).toThrow(
      cannotRun(`${revision} is neither a path nor a Git revision`),
    );
  });
});

it('says to run synth when there is no output folder to compare with', () => {
  const folder = tempFolder({ 'old.yaml': list(...SHOP) });
  commit(folder);
  expect(() => diffIn(folder, 'old.yaml', 'dist')).toThrow(cannotRun('dist does not exist. Run synth first'));
});

it('says that a new repository has no commit to compare with', () => {
  const folder = tempFolder({ 'dist/a.json': {} });
  execFileSync('git', ['init', '--quiet'], { cwd: folder });
  expect(() => diffIn(folder, 'HEAD', 'dist')).toThrow(cannotRun('no commit yet'));
});
