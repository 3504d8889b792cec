import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { NetworkPolicyIpBlock } from 'cdk8s-plus-28';
import { describe, expect, it } from 'vitest';
import { loadManifestSet } from '../../src/commands/manifest-set';
import { access, diff, synth } from '../../src/index';
import AWKWARD from '../support/awkward-strings.json';
import { tempFolder, writeFiles } from '../support/command';
import { objectsIn, renderEnv, support } from '../support/render';
import { twoRenders } from '../support/review';

const SUPPORT = 'prod/manifests/workloads/agents/support.yaml';
const waiver = (more: object = {}) => ({ rule: 'latest-tag', reason: 'It is a sandbox.', ...more });
const environment = (more: object = {}, instance: object = {}) => ({
  operator: { install: false },
  instances: [support({ image: { tag: 'latest' } }, instance)],
  ...more,
});

function effects(before: object, after: object, files?: Record<string, unknown>) {
  const folder = twoRenders(before, after, files);
  return diff(join(folder, 'old'), join(folder, 'new')).effects;
}

function changedFiles(before: object, after: object) {
  const [was, is] = [before, after].map((each) => renderEnv(each).files);
  return Object.keys(is!).filter((path) => is![path] !== was![path]);
}

describe('a new waiver', () => {
  const guardrail = { name: 'no-web', reason: 'Policy.', deny: { to: { cidr: '203.0.113.0/24' }, port: 22 } };
  const map = { objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'notes', namespace: 'agents' } }] };

  it.each([
    [
      environment(),
      environment({}, { waive: [waiver()] }),
      'agents/support',
      'Waives latest-tag: It is a sandbox.',
      SUPPORT,
    ],
    [
      environment(),
      environment({ waive: [waiver({ instance: 'agents/support', path: 'spec.image' })] }),
      'agents/support',
      'Waives latest-tag at spec.image: It is a sandbox.',
      SUPPORT,
    ],
    [
      environment(map),
      environment({ ...map, waive: [waiver({ object: 'agents/notes' })] }),
      'agents/notes',
      'Waives latest-tag: It is a sandbox.',
      'prod/manifests/workloads/agents/configmap.notes.yaml',
    ],
    [
      environment(),
      environment({ waive: [waiver()] }),
      'prod',
      'Waives latest-tag in the whole environment: It is a sandbox.',
      'prod/waivers.yaml',
    ],
    [
      environment(),
      environment({ waive: [waiver({ instance: 'agents/gone' })] }),
      'agents/gone',
      'Waives latest-tag: It is a sandbox.',
      'prod/waivers.yaml',
    ],
    [
      environment({ guardrails: [guardrail] }),
      environment({ guardrails: [{ ...guardrail, except: [{ instance: 'agents/support', reason: 'It browses.' }] }] }),
      'agents/support',
      'Is excepted from the guardrail no-web: It browses.',
      SUPPORT,
    ],
  ])('is the only effect, and changes one file and no object (%#)', (before, after, object, message, file) => {
    expect(effects(before, after)).toEqual([{ id: 'waived', paths: [], kind: 'waiver', object, message }]);
    expect(effects(after, before)).toEqual([]);
    expect(changedFiles(before, after)).toEqual([file]);
    expect(renderEnv(after).objects).toEqual(renderEnv(before).objects);
  });

  it('is one with a new reason, and not one that is only written elsewhere', () => {
    const own = environment({}, { waive: [waiver()] });
    expect(effects(own, environment({ waive: [waiver({ instance: 'agents/support' })] }))).toEqual([]);
    expect(effects(own, environment({}, { waive: [waiver({ reason: 'Another.' })] }))).toHaveLength(1);
  });

  it("of a team is recorded in that team's files alone", () => {
    const teams = environment({ teams: { a: { namespaces: ['a'], files: ['a.json'] } } });
    const render = (waive: object[]) =>
      renderEnv(teams, { 'a.json': { instances: [support({ image: { tag: 'latest' } }, { namespace: 'a' })], waive } })
        .files;
    const [plain, waived] = [render([]), render([waiver(), waiver({ instance: 'a/gone' })])];
    expect(Object.keys(waived).filter((path) => waived[path] !== plain[path])).toEqual([
      'prod/manifests/workloads/a/support.yaml',
    ]);
  });

  it('keeps its reason as text, which hides the file from nobody', () => {
    const reasons = [...AWKWARD, 'a\n---\nkind: Secret', 'a\u2028b\u0085c\u007f', '+argocd:skip-file-rendering'].map(
      (text) => `Why: ${text}.`,
    );
    const [before, after] = [environment(), environment({}, { waive: reasons.map((reason) => waiver({ reason })) })];
    const messages = effects(before, after).map(({ message }) => message);
    expect(new Set(messages)).toEqual(new Set(reasons.map((reason) => `Waives latest-tag: ${reason}`)));
    const text = renderEnv(after).files[SUPPORT]!;
    expect(objectsIn(text)).toEqual(objectsIn(renderEnv(before).files[SUPPORT]!));
    expect(text).not.toMatch(/\+argocd:|[\u007f-\u009f\u2028\u2029]/);
  });
});

describe('a guardrail', () => {
  const guarded = (demand?: object) =>
    environment({ guardrails: demand ? [{ name: 'strict', reason: 'Policy.', ...demand }] : [] });
  const deny = (cidr: string) => ({ deny: { to: { cidr }, port: 22 } });
  const changes = (key: string) => `The guardrail strict changes its ${key}, and may allow what it forbade.`;

  it.each([
    [deny('203.0.113.0/24'), undefined, 'No longer has the guardrail strict.'],
    [deny('203.0.113.0/24'), deny('203.0.113.0/25'), changes('deny')],
    [{ require: 'has(object.spec.image)' }, { require: 'true' }, changes('require')],
    [{ require: 'has(object.spec.image)' }, deny('203.0.113.0/24'), changes('require')],
    [
      { rules: ['plain-text-secret', 'seeded-once'] },
      { rules: ['seeded-once'] },
      'The guardrail strict no longer enforces plain-text-secret.',
    ],
  ])('that goes from %j to %j is the only effect', (before, after, message) => {
    expect(effects(guarded(before), guarded(after))).toEqual([
      { id: 'waived', paths: [], kind: 'waiver', object: 'prod', message },
    ]);
    expect(renderEnv(guarded(after)).objects).toEqual(renderEnv(guarded(before)).objects);
  });

  it.each([
    [
      { hosts: ['*.example.com', 'b.example.org'] },
      ['The guardrail strict now also allows *.example.com and b.example.org.'],
    ],
    [{ rules: ['seeded-once'] }, ['The guardrail strict no longer limits hosts.']],
    [{ hosts: [] }, []],
  ])('whose hosts become %j is loosened as %j', (after, messages) => {
    const closed = (demand: object) => ({ ...guarded(demand), instanceDefaults: { egress: { https: 'none' } } });
    expect(effects(closed({ hosts: ['a.example.com'] }), closed(after)).map(({ message }) => message)).toEqual(
      messages,
    );
  });

  it.each([
    [undefined, deny('203.0.113.0/24')],
    [{ rules: ['seeded-once'] }, { rules: ['plain-text-secret', 'seeded-once'] }],
    [deny('203.0.113.0/24'), { deny: { port: 22, to: { cidr: '203.0.113.0/24' } }, reason: 'Another.' }],
  ])('that goes from %j to %j is no effect', (before, after) => {
    expect(effects(guarded(before), guarded(after))).toEqual([]);
  });

  it('that names the rule which took over a former one still enforces that', () => {
    const folder = twoRenders(guarded({ rules: ['seeded-once'] }), guarded({ rules: ['seeded-once'] }));
    const text = readFileSync(join(folder, 'old/prod/waivers.yaml'), 'utf8');
    const naming = (id: string) => text.replace('seeded-once', id);
    writeFiles(folder, { 'old/prod/waivers.yaml': naming('no-dns'), 'new/prod/waivers.yaml': naming('no-egress') });
    expect(diff(join(folder, 'old'), join(folder, 'new')).effects).toEqual([]);
  });

  it('is recorded with a construct as the peer that it stands for', () => {
    const to = NetworkPolicyIpBlock.ipv4(Testing.chart(), 'Office', '203.0.113.0/24');
    const { files } = renderEnv(guarded({ deny: { to, port: 22 } }));
    expect(files['prod/waivers.yaml']).toContain('"deny":{"to":{"ipBlock":{"cidr":"203.0.113.0/24"}},"port":22}');
  });

  it('keeps its expression as text', () => {
    const require = "object.metadata.name != '''\n---\nkind: Secret\u2028+argocd:skip-file-rendering'''";
    const text = renderEnv(guarded({ require })).files['prod/waivers.yaml']!;
    expect(text).not.toMatch(/^[^#\n]|\+argocd:|\u2028/m);
    expect(effects(guarded({ require }), guarded())).toHaveLength(1);
  });
});

describe('an expectation', () => {
  const denial = { from: { namespaces: ['portal'] }, to: 'agents/support', port: 'all', allowed: false };
  const expecting = (...entries: object[]) => environment({ expect: entries });
  const message = 'No longer expects that {"namespaces":["portal"]} to agents/support on port all is denied.';

  it.each([[[]], [[{ ...denial, port: 'gateway' }]]])('that goes, for %j, is the only effect', (after) => {
    expect(effects(expecting(denial), expecting(...after))).toEqual([
      { id: 'waived', paths: [], kind: 'waiver', object: 'prod', message },
    ]);
    expect(changedFiles(expecting(...after), expecting(denial))).toEqual(['prod/waivers.yaml']);
  });

  it('that is new or rewritten is no effect', () => {
    const from = { namespace: 'portal', podLabels: { app: 'web' } };
    const rewritten = { ...denial, from: { podLabels: from.podLabels, namespace: from.namespace } };
    expect(effects(expecting({ ...denial, from }), expecting(denial, rewritten))).toEqual([]);
  });

  it("of a team is recorded in that team's files", () => {
    const teams = environment({ teams: { a: { namespaces: ['a'], files: ['a.json'] } } });
    const file = { instances: [support({}, { namespace: 'a' })], expect: [{ ...denial, to: 'a/support' }] };
    const { files } = renderEnv(teams, { 'a.json': file });
    expect(Object.keys(files).filter((path) => files[path]!.includes('# Expected: '))).toEqual([
      'prod/manifests/workloads/a/support.yaml',
    ]);
  });
});

describe('waivers.yaml', () => {
  const config = (more?: object) => ({ 'openclaw.config.json': { environments: { prod: environment(more) } } });

  it('is drift until it is rendered, is read in silence, and goes with its last waiver', () => {
    const folder = tempFolder(config());
    const out = synth({ config: folder }).out;
    const plain = access({ paths: [out] });
    writeFiles(folder, config({ waive: [waiver()] }));
    expect(synth({ config: folder, check: true })).toMatchObject({ ok: false, added: ['prod/waivers.yaml'] });
    synth({ config: folder });
    expect(synth({ config: folder, check: true }).ok).toBe(true);
    expect(access({ paths: [out] })).toEqual(plain);
    expect(loadManifestSet({ paths: [out] }).passedOver).toEqual([]);
    writeFiles(folder, config());
    expect(synth({ config: folder }).removed).toEqual(['prod/waivers.yaml']);
    expect(existsSync(join(out, 'prod/waivers.yaml'))).toBe(false);
  });

  it("is left alone if it is the user's own", () => {
    const folder = tempFolder({ ...config(), 'dist/prod/waivers.yaml': 'mine: true\n' });
    expect(synth({ config: folder }).ok).toBe(true);
    writeFiles(folder, config({ waive: [waiver()] }));
    expect(synth({ config: folder }).ok).toBe(false);
    expect(readFileSync(join(folder, 'dist/prod/waivers.yaml'), 'utf8')).toBe('mine: true\n');
  });
});
