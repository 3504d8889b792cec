import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diff, reach, synth } from '../../src/index';
import { readTree, tempFolder } from '../support/command';
import { objectsIn } from '../support/render';
import { keepingAccess } from './upgrade';

// Each folder here is named for a release, and holds a config and the dist/ that this release rendered from it.
// They stand for what users have stored, so they are never updated.

const stored = (release: string) => readTree(join(__dirname, release));
const outputsIn = (tree: Record<string, string>) => Object.entries(tree).filter(([path]) => path.startsWith('dist/'));

/** The rendered objects, by environment, kind and name. */
function objectsOf(tree: Record<string, string>) {
  const entries = outputsIn(tree).flatMap(([path, text]) =>
    objectsIn(text)
      .filter((object) => object !== null)
      .map((object) => {
        const { namespace = '', name } = object.metadata;
        return [`${path.split('/')[1]} ${object.kind} ${namespace}/${name}`, object] as const;
      }),
  );
  return new Map(entries);
}

/** The part of an object that decides who has access, or that restarts a pod when it changes. */
const LIVE_PARTS = {
  OpenClawInstance: ({ spec }) => spec,
  OpenClawClusterDefaults: ({ spec }) => spec,
  ConfigMap: ({ data }) => data,
  NetworkPolicy: ({ spec }) => spec,
  CiliumNetworkPolicy: ({ spec }) => spec,
  Deployment: ({ spec }) => [spec.selector, spec.template],
};

describe.each([
  ['43425db', ['OpenClawInstance', 'OpenClawClusterDefaults', 'ConfigMap', 'NetworkPolicy', 'Deployment']],
  ['db10c8f', ['OpenClawInstance', 'NetworkPolicy', 'CiliumNetworkPolicy']],
])('what was stored with %s', (release, kinds) => {
  function upgraded(tree: Record<string, string>) {
    const folder = tempFolder(tree);
    const result = synth({ config: folder });
    expect(result.findings.filter(({ severity }) => severity === 'error')).toEqual([]);
    const changes = () => diff(join(__dirname, release, 'dist'), join(folder, 'dist'));
    return { result, changes, before: objectsOf(stored(release)), after: objectsOf(readTree(folder)) };
  }

  function expectSameLiveParts({ before, after }: ReturnType<typeof upgraded>, wanted: string) {
    const parts = (objects: typeof before) =>
      Object.fromEntries(
        [...objects].filter(([, { kind }]) => kind === wanted).map(([id, each]) => [id, LIVE_PARTS[wanted](each)]),
      );
    expect(parts(before)).not.toEqual({});
    expect(parts(after)).toEqual(parts(before));
  }

  const disturbing = ({ effects }: ReturnType<typeof diff>) =>
    effects.filter(({ kind }) => kind !== 'waiver' && kind !== 'other');

  describe('rendered anew as it is', () => {
    test('keeps every file, and every object under its name but the metrics policies that now admit nobody', () => {
      const { result, before, after } = upgraded(stored(release));
      expect(result.removed).toEqual([]);
      const gone = [...before.keys()].filter((id) => !after.has(id));
      expect(gone.filter((id) => !/ NetworkPolicy \S+\.metrics$/.test(id))).toEqual([]);
    });

    test.each(kinds.filter((kind) => !kind.endsWith('Policy')))('restarts nothing through a %s', (kind) => {
      expectSameLiveParts(upgraded(stored(release)), kind);
    });

    test('only takes access away, and a diff shows what goes and no restart', () => {
      const changes = upgraded(stored(release)).changes();
      expect(changes.gained).toEqual([]);
      expect(changes.lost).toContainEqual(expect.objectContaining({ to: expect.stringMatching(/^agents\//) }));
      expect(disturbing(changes)).toEqual([]);
    });
  });

  describe("rendered anew with the changelog's lines", () => {
    test('keeps every file, and every object under its name', () => {
      const { result, before, after } = upgraded(keepingAccess(stored(release)));
      expect(result.removed).toEqual([]);
      expect([...after.keys()]).toEqual(expect.arrayContaining([...before.keys()]));
    });

    test.each(kinds.filter((kind) => kind !== 'NetworkPolicy'))(
      'restarts nothing and changes no access through a %s',
      (kind) => {
        expectSameLiveParts(upgraded(keepingAccess(stored(release))), kind);
      },
    );

    test('shows no restart in a diff, and no change in access but IPv6 addresses that are not the internet', () => {
      const changes = upgraded(keepingAccess(stored(release))).changes();
      const NOT_THE_INTERNET = /^(::|2001::-2001:0:|2002::-2002:|4000::|fe00::|fec0::)/;
      expect(changes.gained).toEqual([]);
      expect(changes.lost.filter(({ to }) => !NOT_THE_INTERNET.test(to))).toEqual([]);
      expect(disturbing(changes)).toEqual([]);
    });
  });

  test('is known as rendered: each file is removed once the config no longer gives it', () => {
    const outputs = outputsIn(stored(release));
    const config = { environments: { other: { operator: { install: false } } } };
    const { removed } = synth({
      config: tempFolder({ ...Object.fromEntries(outputs), 'openclaw.config.json': config }),
      acceptDataLoss: true,
    });
    expect(removed.map((path) => `dist/${path}`).sort()).toEqual(outputs.map(([path]) => path).sort());
  });
});

test.each([
  ['43425db', 'portal:app=web', 'agents/support', 'gateway', true],
  ['43425db', 'ingress-nginx', 'agents/support', 'metrics', false],
  ['43425db', 'portal', 'lab/sandbox', 'metrics', true],
  ['db10c8f', 'portal', 'agents/helpdesk', 'gateway', true],
  ['db10c8f', 'portal', 'agents/support', 'gateway', false],
  ['db10c8f', 'sales/leads', 'crm.example.com', 443, true],
  ['db10c8f', 'agents/helpdesk', 'crm.example.com', 443, false],
])('in the dist/ of %s, whether %s reaches %s on %s is still %s', (release, from, to, port, allowed) => {
  expect(reach(from, to, port, { paths: [join(__dirname, release, 'dist/prod')] }).allowed).toBe(allowed);
});

test('the waivers and guardrails in the dist/ of db10c8f are still read', () => {
  const bare = outputsIn(stored('db10c8f'))
    .filter(([path]) => !path.endsWith('waivers.yaml'))
    .map(([path, text]) => [path, text.replace(/^# Waived: .*\n/gm, '')]);
  const [without, whole] = [join(tempFolder(Object.fromEntries(bare)), 'dist'), join(__dirname, 'db10c8f/dist')];
  const waivers = (before: string, after: string) =>
    diff(before, after).effects.flatMap(({ kind, message }) => (kind === 'waiver' ? message : []));

  for (const words of ['no-provider-key', 'It moves next quarter.'])
    expect(waivers(without, whole)).toContainEqual(expect.stringContaining(words));
  for (const guardrail of ['has-keys', 'no-metadata', 'no-secrets-in-git'])
    expect(waivers(whole, without)).toContainEqual(expect.stringContaining(guardrail));
});
