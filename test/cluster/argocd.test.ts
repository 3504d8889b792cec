import { beforeAll, describe, expect, it } from 'vitest';
import { tempFolder } from '../support/command';
import { objectsIn, support } from '../support/render';
import { namespaceObject, thirdPartyCrds, upstreamCrds, useCluster } from './support/cluster';
import { EXAMPLE_ENVIRONMENTS, exampleFiles } from '../support/example';
import { nameOf, renderedFiles } from './support/inputs';
import { lostFields } from './support/lost-fields';
import { followManual } from './support/manual';

const cluster = useCluster();

beforeAll(async () => {
  await cluster.install(thirdPartyCrds('applications', 'appprojects'));
  await cluster.api.put([namespaceObject('argocd')]);
});

const below = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

/** Names that could be taken for a folder or a file of ours, and every setting that adds to an Application. */
const demanding = () =>
  renderedFiles({
    argocd: { repoURL: 'git@git.example.com:infra.git' },
    clusterDefaults: { env: [{ name: 'TZ', value: 'UTC' }] },
    instances: [
      support({ autoUpdate: { enabled: true }, image: { tag: '2026.6.1' } }),
      support({ selfConfigure: { enabled: true, allowedActions: ['skills', 'envVars'] } }, { name: 'kustomization' }),
      support({ restoreFrom: 'backups/agents/old' }, { name: 'moved', application: 'agents' }),
      support({}, { namespace: 'agents-2', prune: true }),
      support({}, { namespace: 'platform', policy: 'operator' }),
    ],
  });

const RENDERS: [string, () => Record<string, string>][] = [
  ...EXAMPLE_ENVIRONMENTS.map((name): (typeof RENDERS)[number] => [
    `${name} of the example`,
    () => below(`dist/${name}`, exampleFiles(name)),
  ]),
  ['a render with write-backs and awkward names', () => below('dist', demanding())],
];

/** Whether Argo CD's directory source would read the file. */
function reads({ spec: { source } }: any, file: string) {
  expect(Object.keys(source.directory), 'include and exclude are not modelled here').toEqual(['recurse']);
  if (!file.startsWith(`${source.path}/`) || !/\.(ya?ml|json)$/.test(file)) return false;
  return source.directory.recurse || !file.slice(source.path.length + 1).includes('/');
}

describe.each(RENDERS)('%s', (_, load) => {
  const files = load();
  const texts = Object.entries(files).flatMap(([path, text]) => (path.split('/')[2] === 'argocd' ? [text] : []));
  const written = texts.flatMap(objectsIn);
  const applications = written.filter(({ kind }) => kind === 'Application');

  it("has a project and Applications that Argo CD's CRDs take whole", async () => {
    cluster.apply(texts);
    const live = await cluster.api.read(written);
    expect(new Set(live.map(({ kind }) => kind))).toEqual(new Set(['AppProject', 'Application']));
    expect(written.flatMap((object, index) => lostFields(object, live[index], nameOf(object)))).toEqual([]);
  });

  it('has each manifest in exactly one Application, and no Application without a file', () => {
    const paths = Object.keys(files);
    const readers = (path: string) => applications.filter((each) => reads(each, path)).length;
    expect(paths.filter((path) => readers(path) !== (path.endsWith('/waivers.yaml') ? 0 : 1))).toEqual([]);
    expect(applications.filter((each) => !paths.some((path) => reads(each, path))).map(nameOf)).toEqual([]);
  });
});

it('would refuse a misspelt field of an Application', () => {
  const text = demanding()['prod/argocd/root.yaml']!;
  expect(() => cluster.apply([text.replace('selfHeal', 'selfheal')])).toThrow(/selfheal/);
});

it("after the manual's bootstrap, a field that leaves Git leaves its Application", async () => {
  const render = (spec: object) => {
    const files = below(
      'dist',
      renderedFiles({ argocd: { repoURL: 'git@git.example.com:infra.git' }, instances: [support(spec)] }),
    );
    const objects = Object.entries(files).flatMap(([path, text]) => (path.includes('/argocd/') ? objectsIn(text) : []));
    return { folder: tempFolder(files), objects };
  };
  const [before, after] = [render({ restoreFrom: 'backups/old' }), render({})];
  const application = after.objects.find(({ metadata }) => metadata.finalizers);
  const ignored = async () => (await cluster.api.find(application)).spec.ignoreDifferences;
  if (await cluster.api.find(application)) await cluster.api.patch(application, { metadata: { finalizers: null } });
  await cluster.api.remove(after.objects);

  followManual(cluster, 'Bootstrap', before.folder);
  // These two are Argo CD's syncs.
  await cluster.api.put(before.objects);
  expect(await ignored()).toHaveLength(1);
  await cluster.api.put(after.objects);

  expect(await ignored()).toBeUndefined();
});

describe("the dry run that Argo CD's diff makes", () => {
  const render = (instance: object) =>
    Object.values(
      renderedFiles({
        argocd: { repoURL: 'git@git.example.com:infra.git' },
        operator: { install: false },
        instances: [instance],
      }),
    ).flatMap(objectsIn);
  const isInstance = ({ kind }: any) => kind === 'OpenClawInstance';

  /** The JSON pointers at which applying an object would change the live one. */
  async function drift(object: any) {
    const path = await cluster.api.pathOf(object);
    const query = '?dryRun=All&force=true&fieldManager=argocd-controller';
    const predicted = await cluster.api.must('PATCH', path + query, object, 'application/apply-patch+yaml');
    const [live] = await cluster.api.read([object]);
    for (const each of [predicted, live]) delete each.metadata.managedFields;
    return lostFields(predicted, live).map((line) => line.split(':')[0]!.replaceAll('.', '/'));
  }

  beforeAll(async () => {
    await cluster.install(upstreamCrds());
    await cluster.api.put([namespaceObject('agents')]);
  });

  it('differs after a write-back only where the Application ignores it', async () => {
    const objects = render(
      support({ restoreFrom: 'backups/old', autoUpdate: { enabled: true }, image: { tag: '2026.6.1' } }),
    );
    const instance = objects.find(isInstance);
    await cluster.api.put([instance]);
    await cluster.api.patch(instance, { spec: { restoreFrom: null, image: { tag: '2026.7.0' } } });
    const [{ jsonPointers }] = objects.find(({ metadata }) => metadata.name === 'openclaw.prod.ns.agents').spec
      .ignoreDifferences;
    expect((await drift(instance)).sort()).toEqual([...jsonPointers].sort());
  });

  it('is refused for a map that was emptied, and not for one that was removed', async () => {
    const having = (spec: object) => render(support(spec, { name: 'emptied' })).find(isInstance);
    await cluster.api.put([having({ podAnnotations: { a: 'b' } })]);
    await expect(drift(having({ podAnnotations: {} }))).rejects.toThrow(/podAnnotations.*null/);
    await expect(drift(having({}))).resolves.toContain('/metadata/generation');
  });
});
