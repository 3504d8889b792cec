import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { check, reach, synth, type QueryOptions } from '../../src/index';
import { inFolder, run, tempFolder, writeFiles } from '../support/command';
import { admitting, agent, cannotRun, configOf, instance, list, policy, SHOP } from './manifests';

const PORTAL = ['portal', 'agents/support', 'gateway'] as const;
const CART = ['shop/frontend', 'shop/cart', '8080'] as const;

const reachIn = (folder: string, question: readonly [string, string, string], options?: QueryOptions) =>
  inFolder(folder, () => reach(...question, options));

describe('reach, on a config', () => {
  it('names the policy, the rule, the field and its line', () => {
    const config = configOf({ prod: [agent('support', admitting('portal'))] })['openclaw.config.json'];
    const text = stringify(config);
    const { status, json } = run(tempFolder({ 'openclaw.config.yaml': text }), ['reach', ...PORTAL, '--json']);
    expect(status).toBe(0);
    expect(json.sides[1].allowedBy).toEqual([
      {
        policy: 'agents/support.portal',
        rule: 'ingress[0]',
        field: 'supplementalPolicies[portal].ingress[0]',
        file: 'openclaw.config.yaml',
        line: text.split('\n').findIndex((line) => line.includes('- from:')) + 1,
      },
    ]);
  });

  it('says to replace an empty list of policies, as init writes it, and not to add a second', () => {
    const notes = (more: object) => reachIn(tempFolder(configOf({ prod: [agent('support', more)] })), PORTAL).notes;
    expect(notes({ supplementalPolicies: [] })).toEqual([expect.stringContaining('in its place')]);
    expect(notes({})).toEqual([]);
  });

  it('exits 1 and names the side that blocks, though an expectation is broken', () => {
    const broken = { expect: [{ from: 'portal', to: 'agents/support', port: 'gateway', allowed: true }] };
    const { status, stdout } = run(tempFolder(configOf({ prod: [agent('support')] }, broken)), ['reach', ...PORTAL]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/^denied: portal -> agents\/support on gateway/);
    expect(stdout).toContain('Ingress to agents/support blocks it');
  });

  it('takes names from cluster, also for a rendered folder with --config', () => {
    const cluster = { prometheus: { namespace: 'monitoring' } };
    const folder = tempFolder(configOf({ prod: [agent('support', admitting('monitoring'))] }, { cluster }));
    const question = ['prometheus', 'agents/support', 'gateway'] as const;
    inFolder(folder, synth);
    expect(reachIn(folder, question).allowed).toBe(true);
    expect(reachIn(folder, question, { paths: ['dist'] }).allowed).toBe(false);
    expect(run(folder, ['reach', ...question, 'dist', '--config', 'openclaw.config.json']).status).toBe(0);
  });

  it.each([
    ['other.yaml', stringify],
    ['other.json', JSON.stringify],
    ['other.ts', (config: unknown) => `export default ${JSON.stringify(config)};`],
  ])('takes the path %s for the config that it is', (name, write) => {
    const config = configOf({ prod: [agent('support', admitting('portal'))] })['openclaw.config.json'];
    expect(reachIn(tempFolder({ [name]: write(config) }), PORTAL, { paths: [name] }).allowed).toBe(true);
  });

  it('refuses two configs', () => {
    const folder = tempFolder({ 'a.json': { environments: {} }, 'b.json': { environments: {} } });
    expect(() => reachIn(folder, PORTAL, { paths: ['a.json'], config: 'b.json' })).toThrow(cannotRun('each a config'));
  });

  it('gives findings and no answer for a misspelt field', () => {
    const folder = tempFolder(configOf({ prod: [agent('support', { egres: {} })] }));
    const { status, json } = run(folder, ['reach', ...PORTAL, '--json']);
    expect(status).toBe(1);
    expect(json).toEqual({ findings: [expect.objectContaining({ rule: 'unknown-field' })] });
  });

  const yaml = (lines: string[]) =>
    `environments:\n  prod:\n    instances:\n${['a', 'b']
      .map((name, index) => stringify(agent(name)) + (lines[index] ?? ''))
      .map((text) => `      -\n${text.replace(/^(?=.)/gm, '        ')}`)
      .join('')}`;
  const json = (lines: string[]) =>
    `{"environments": {"prod": {"instances": [${['a', 'b']
      .map((name, index) => `{${lines[index] ?? ''}${JSON.stringify(agent(name)).slice(1)}`)
      .join()}]}}}`;

  it.each([
    ['yaml', yaml],
    ['json', json],
    ['ts', (lines: string[]) => `export default ${json(lines)};`],
  ])('suggests lines that allow the connection when pasted into a .%s config', (extension, configWith) => {
    const file = `openclaw.config.${extension}`;
    const folder = tempFolder({ [file]: configWith([]) });
    const question = ['agents/a', 'agents/b', 'gateway'] as const;
    const denied = reachIn(folder, question);
    expect(denied.blockedBy).toEqual(['egress', 'ingress']);
    writeFiles(folder, { [file]: configWith(denied.remedies.map(({ lines }) => lines)) });
    expect(reachIn(folder, question).allowed).toBe(true);
    expect(inFolder(folder, check).ok).toBe(true);
  });

  it('suggests a name that the instance does not use yet', () => {
    const taken = {
      supplementalPolicies: [{ name: 'from-portal', ingress: [{ from: [{ namespace: 'x' }], ports: ['gateway'] }] }],
    };
    const { remedies } = reachIn(tempFolder(configOf({ prod: [agent('support', taken)] })), PORTAL);
    expect(remedies[0].supplementalPolicy.name).toBe('from-portal-2');
  });

  it('suggests a manifest for an included instance, which has no supplemental policies', () => {
    const folder = tempFolder({ ...configOf({ prod: [] }, { include: ['old'] }), 'old/support.yaml': instance() });
    writeFiles(folder, { 'old/added.yaml': reachIn(folder, PORTAL).remedies[0].lines });
    expect(reachIn(folder, PORTAL).allowed).toBe(true);
  });
});

describe('the manifests that are read', () => {
  it('never mixes environments', () => {
    const folder = tempFolder(configOf({ prod: [agent('support')], staging: [agent('support', admitting('portal'))] }));
    inFolder(folder, synth);
    for (const paths of [[], ['dist']]) {
      expect(() => reachIn(folder, PORTAL, { paths })).toThrow(cannotRun('--env'));
      expect(reachIn(folder, PORTAL, { paths, env: 'prod' }).allowed).toBe(false);
      expect(reachIn(folder, PORTAL, { paths, env: 'staging' }).allowed).toBe(true);
      expect(() => reachIn(folder, PORTAL, { paths, env: 'stagin' })).toThrow(cannotRun('Did you mean staging?'));
    }
    writeFiles(folder, { 'dist/staging/manifests/open.yaml': policy('agents', 'open', { ingress: [{}] }) });
    expect(run(folder, ['reach', ...PORTAL, 'dist', '--env', 'prod']).status).toBe(1);
  });

  it('passes over what is no manifest, with a note, and skips dot-folders and node_modules', () => {
    const folder = tempFolder({
      'deep/er/shop.yml': list(...SHOP),
      'values.yaml': 'enabled: yes\n',
      'kustomization.yaml': { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources: [] },
      '.cache/bad.yaml': '{',
      'node_modules/bad.yaml': '{',
    });
    expect(run(folder, ['reach', ...CART, '.'])).toMatchObject({
      status: 0,
      stderr: 'Passed over, as not Kubernetes objects: kustomization.yaml and values.yaml.\n',
    });
  });

  it.each([
    ['parse-error', '{'],
    ['unknown-field', policy('shop', 'typo', { ingress: [{ form: [] }] })],
    ['wrong-api-version', { ...policy('shop', 'old', {}), apiVersion: 'extensions/v1beta1' }],
    ['wrong-api-version', { ...SHOP[0], apiVersion: 'extensions/v1beta1' }],
    ['missing-field', { ...policy('shop', 'bare', {}), apiVersion: undefined }],
    ['invalid-value', policy('shop', 'deny', { ingress: [{}] })],
    ['invalid-value', instance({ security: { networkPolicy: { allowedIngressCIDRs: ['10.0.0.0/99'] } } })],
  ])('gives no answer beside a file with a %s', (rule, content) => {
    const folder = tempFolder({ 'a.yaml': list(...SHOP), 'b.yaml': content });
    expect(() => reachIn(folder, CART, { paths: ['.'] })).toThrow(
      expect.objectContaining({ findings: [expect.objectContaining({ rule, file: 'b.yaml' })] }),
    );
  });

  it('answers for an instance with a field of a newer release, and warns', () => {
    const folder = tempFolder({ 'a.yaml': instance({ hologram: true }) });
    const { status, stderr } = run(folder, ['reach', 'agents', 'agents/support', 'gateway', 'a.yaml']);
    expect(status).toBe(0);
    expect(stderr).toContain('spec.hologram');
  });

  it.each([
    [{ paths: ['missing'] }, 'There is no missing'],
    [{ paths: ['empty'] }, 'no Kubernetes object in empty'],
    [{ paths: ['a.yaml'], env: 'prod' }, 'There is no environment prod'],
  ])('cannot run on %j', (options, message) => {
    const folder = tempFolder({ 'a.yaml': list(...SHOP), 'empty/notes.txt': '' });
    expect(() => reachIn(folder, CART, options)).toThrow(cannotRun(message));
  });

  it('exits 2, with nothing on standard output, for a question that cannot be asked', () => {
    expect(run(tempFolder({ 'a.yaml': list(...SHOP) }), ['reach', 'shop', 'shop/cart', 'htp', 'a.yaml'])).toMatchObject(
      {
        status: 2,
        stdout: '',
        stderr: expect.stringContaining('Did you mean http?'),
      },
    );
  });
});
