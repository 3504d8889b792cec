import { beforeAll, describe, expect, it } from 'vitest';
import { EXAMPLE_ENVIRONMENTS, exampleFiles } from '../support/example';
import { objectsIn, renderEnv, support } from '../support/render';
import { sharedJson, sharedLines } from '../support/shared';
import { APPLY_MODES, namespaceObject, thirdPartyCrds, useCluster, type ApplyMode } from './support/cluster';
import { CHART_CASES, chartCase, inApplyOrder, isCrd, nameOf, renderedFiles } from './support/inputs';
import { lostFields } from './support/lost-fields';

const cluster = useCluster();

beforeAll(async () => {
  await cluster.install(thirdPartyCrds('applications', 'appprojects', 'servicemonitors'));
  await cluster.api.put([namespaceObject('argocd')]);
});

const AT_THE_KEY_LIMIT = ['k'.repeat(1022), 'k'.repeat(1023), '<'.repeat(170), '<'.repeat(171)];
const AWKWARD: string[] = [...sharedJson('reference/awkward-strings.json'), ...AT_THE_KEY_LIMIT];
const CRDS = inApplyOrder(renderedFiles({})).setup.flatMap(objectsIn).filter(isCrd);

const withRaw = (raw: object) => ({ operator: { install: false }, instances: [support({ config: { raw } })] });

const isWarnedOf = (raw: object) => renderEnv(withRaw(raw)).of('text-not-applied').length > 0;

const isInstance = ({ kind }: any) => kind === 'OpenClawInstance';

const revisions = (objects: any[]) =>
  objects.map((object) => [nameOf(object), object.metadata.generation ?? object.metadata.resourceVersion]);

/** Kubernetes stores a probe's delay of 0 as no delay. */
const isStoredAsUnset = (loss: string) => loss.endsWith('.initialDelaySeconds: 0 became undefined');

/** Applies the files twice and removes their objects again, all but the CRDs and Namespaces. Returns what was stored. */
async function expectToConverge(files: Record<string, string>, mode: ApplyMode) {
  const { setup, rest } = inApplyOrder(files);
  const [lasting, passing] = [setup.flatMap(objectsIn), rest.flatMap(objectsIn)];
  const written = [...lasting, ...passing];
  try {
    if (lasting.some(isCrd)) {
      cluster.apply(setup, mode);
      await cluster.waitFor(lasting.filter(isCrd));
    }
    cluster.apply([...setup, ...rest], mode);
    const first = await cluster.api.read(written);
    cluster.apply([...setup, ...rest], mode);
    const second = await cluster.api.read(written);

    const losses = written.flatMap((object, index) => lostFields(object, second[index], nameOf(object)));
    expect.soft(losses.filter((loss) => !isStoredAsUnset(loss))).toEqual([]);
    expect.soft(revisions(second)).toEqual(revisions(first));
    return second;
  } finally {
    await cluster.api.remove(passing);
  }
}

describe.each(APPLY_MODES)('a strict %s apply keeps every field, and a second one changes nothing', (mode) => {
  // Each mode creates the CRDs itself, in its first test.
  beforeAll(() => cluster.uninstall(CRDS));

  async function storedSpecs(instances: object[]) {
    await cluster.install(CRDS);
    const waive = [{ rule: 'terminal-without-login', reason: 'Only what the server stores is compared.' }];
    const stored = await expectToConverge(renderedFiles({ operator: { install: false }, instances, waive }), mode);
    return stored.filter(isInstance).map(({ spec }) => spec);
  }

  it.each(EXAMPLE_ENVIRONMENTS)('for %s of the example', async (environment) => {
    await expectToConverge(exampleFiles(environment), mode);
  });

  it.each(CHART_CASES)('for the chart case %s', async (name) => {
    await expectToConverge(renderedFiles(chartCase(name).environment), mode);
  });

  describe.each(['v0.38.3', 'metrics-ingress'])('for the policy cases of %s', (file) => {
    it.each(['static', 'operator'])('in %s mode', async (policy) => {
      const cases = sharedLines('reference/policies', `${file}.jsonl`);
      const instances = cases
        .map(({ case: name, instance }) => ({ name, namespace: 'agents', policy, spec: instance.spec }))
        // The built-in release cannot act on that field, so operator mode refuses it.
        .filter(({ spec }) => policy === 'static' || !spec.networking?.metricsIngress);
      expect(instances.length).toBeGreaterThan(20);
      expect(await storedSpecs(instances)).toHaveLength(instances.length);
    });
  });

  it('for awkward strings, as values and as keys', async () => {
    const strings = AWKWARD.filter((text) => mode === 'client-side' || !isWarnedOf({ text }));
    const keys = strings.filter((text) => mode === 'client-side' || !isWarnedOf({ [text]: 0 }));
    const raw = { values: strings, keys: Object.fromEntries(keys.map((text, index) => [text, index])) };
    // An instance takes 50 files.
    const workspaces = Array.from({ length: Math.ceil(strings.length / 50) }, (_, page) => ({
      initialFiles: Object.fromEntries(strings.slice(page * 50, page * 50 + 50).map((text, at) => [`${at}.md`, text])),
    }));
    const fileNames = strings.filter((text) => /^[\w-][\w.-]{0,60}$/.test(text)).slice(0, 50);
    workspaces.push({ initialFiles: Object.fromEntries(fileNames.map((name) => [name, name])) });

    const specs = await storedSpecs(
      workspaces.map((workspace, index) => support({ config: { raw }, workspace }, { name: `awkward-${index}` })),
    );

    expect(specs.map(({ config }) => config.raw)).toEqual(workspaces.map(() => raw));
    expect(specs.map(({ workspace }) => workspace.initialFiles)).toEqual(workspaces.map((each) => each.initialFiles));
  });

  it('for empty values in config.raw', async () => {
    const raw = { list: [], map: {}, text: '', zero: 0, off: false };
    const [spec] = await storedSpecs([support({ config: { raw } })]);
    expect(spec.config.raw).toEqual(raw);
  });
});

describe('where kubectl itself loses something', () => {
  beforeAll(async () => {
    await cluster.install(CRDS);
    await cluster.api.put([namespaceObject('agents')]);
  });

  async function storedRaw(raw: object, mode: ApplyMode) {
    const { rest } = inApplyOrder(renderedFiles(withRaw(raw)));
    const objects = rest.flatMap(objectsIn);
    try {
      cluster.apply(rest, mode);
      return (await cluster.api.read(objects)).find(isInstance).spec.config.raw;
    } finally {
      await cluster.api.remove(objects);
    }
  }

  const nulls = { top: null, nested: { key: null, list: [null, { key: null }] } };

  it('a server-side apply keeps the nulls of config.raw', async () => {
    const stored = await expectToConverge(renderedFiles(withRaw(nulls)), 'server-side');
    expect(stored.find(isInstance).spec.config.raw).toEqual(nulls);
  });

  it('a client-side apply keeps them all with kubectl 1.29, and drops each key that is null with 1.34', async () => {
    expect(await storedRaw(nulls, 'client-side')).toBeOneOf([nulls, { nested: { list: [null, {}] } }]);
  });

  it('a server-side apply refuses or changes each string that check warns of', async () => {
    const warned = AWKWARD.flatMap((text) => [{ text }, { [text]: 0 }]).filter(isWarnedOf);
    expect(warned.length).toBeGreaterThan(2);
    for (const raw of warned) {
      const outcome = await storedRaw(raw, 'server-side').catch(String);
      if (typeof outcome === 'string') expect(outcome).toContain('error converting YAML to JSON');
      else expect(outcome).not.toEqual(raw);
    }
  });
});
