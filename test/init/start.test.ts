import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { engines } from '../../package.json';
import { scaffold, workflow, WORKFLOW_FILE } from '../../src/commands/init/scaffold';
import { synth } from '../../src/index';
import { NEWEST_KNOWN_VERSION } from '../../src/operator/versions';
import { BIN, readTree, run, tempFolder, writeFiles } from '../support/command';
import { policy } from '../support/policies';
import { renderEnv } from '../support/render';
import { initIn, instance } from './migration';

const SCAFFOLD = [
  '.gitattributes',
  WORKFLOW_FILE,
  '.gitignore',
  'package.json',
  'test/render.test.ts',
  'tsconfig.json',
];

function repository(origin: string) {
  const folder = tempFolder();
  execFileSync('git', ['init', '-q'], { cwd: folder });
  execFileSync('git', ['remote', 'add', 'origin', origin], { cwd: folder });
  return folder;
}

const environmentIn = (folder: string) =>
  parse(readFileSync(join(folder, 'openclaw.config.yaml'), 'utf8')).environments.prod;

describe('in an empty folder with nothing installed', () => {
  it('gives the same render from either format, with no finding', () => {
    const renders = ['ts', 'yaml'].map((format) => {
      const folder = tempFolder();
      expect(run(folder, ['init', '--format', format])).toMatchObject({ status: 0, stdout: '' });
      expect(Object.keys(readTree(folder)).sort()).toEqual([...SCAFFOLD, `openclaw.config.${format}`].sort());
      expect(synth({ config: folder, strict: true })).toMatchObject({ ok: true, findings: [] });
      return readTree(join(folder, 'dist'));
    });
    expect(renders[0]).toHaveProperty(['prod/manifests/workloads/agents/assistant.yaml']);
    expect(renders[0]).toEqual(renders[1]);
  });

  it('starts on the newest release', () => {
    const folder = tempFolder();
    initIn(folder);
    expect(environmentIn(folder).operator.version).toBe(NEWEST_KNOWN_VERSION);
  });

  it('asks for a Node that this package runs on', () => {
    const folder = tempFolder();
    initIn(folder);
    expect(JSON.parse(readTree(folder)['package.json']).engines).toEqual(engines);
  });

  it('relies on the defaults, so that naming a back end is enough to limit the hosts', () => {
    const folder = tempFolder();
    expect(run(folder, ['init', '--format', 'yaml']).stderr).toContain('set cluster.hostEgress');
    const prod = environmentIn(folder);
    expect([prod.instanceDefaults, prod.instances[0].egress]).toEqual([undefined, undefined]);
    const config = { raw: { agents: { defaults: { model: { primary: 'anthropic/claude-sonnet-4-6' } } } } };
    const instances = prod.instances.map((each) => ({ ...each, spec: { ...each.spec, config } }));

    const result = renderEnv({ ...prod, cluster: { hostEgress: 'cilium' }, instances });

    expect(JSON.stringify(result.find('CiliumNetworkPolicy'))).toContain('api.anthropic.com');
  });

  it('makes the folder that is named, and takes the flags into the config', () => {
    const folder = tempFolder();
    const flags = [
      '--env',
      'eu',
      '--release',
      'claw',
      '--namespace',
      'ops',
      '--repo-url',
      'git@git.example.com:a/b.git',
    ];
    expect(run(folder, ['init', 'a/b', ...flags]).status).toBe(0);
    expect(synth({ config: join(folder, 'a/b'), strict: true }).ok).toBe(true);
    const dist = readTree(join(folder, 'a/b/dist/eu'));
    expect(dist['manifests/platform/operator/deployment.yaml']).toContain(
      'name: claw-openclaw-operator\n  namespace: ops',
    );
    expect(dist['argocd/project.yaml']).toContain('git@git.example.com:a/b.git');
  });

  it('renders for a release whose CRDs are not built in, and says what that leaves out', () => {
    const folder = tempFolder();
    expect(run(folder, ['init', '--operator-version', 'v0.37.0']).stderr).toContain('install: false');
    expect(synth({ config: folder }).ok).toBe(true);
  });

  it.each([
    ['--env', '../up'],
    ['--namespace', 'Not A Name'],
    ['--release', 'a b'],
    ['--operator-version', 'newest'],
    ['--repo-url', 'nowhere'],
    ['--manifests', 'missing/'],
  ])('writes nothing for %s %s', (...flag) => {
    const folder = tempFolder();
    expect(run(folder, ['init', ...flag])).toMatchObject({ status: 1, stdout: expect.stringContaining('error') });
    expect(readTree(folder)).toEqual({});
  });
});

describe('the Git origin', () => {
  it.each([
    ['https://me:made-up-token@git.example.com/a.git', { repoURL: 'https://git.example.com/a.git' }],
    ['https://made-up-token@git.example.com/a.git', { repoURL: 'https://git.example.com/a.git' }],
    ['ssh://git@git.example.com/a.git', { repoURL: 'ssh://git@git.example.com/a.git' }],
    ['/srv/git/a.git', undefined],
  ])('%s becomes %j', (origin, argocd) => {
    const folder = repository(origin);
    expect(initIn(folder).errors).toEqual([]);
    expect(environmentIn(folder).argocd).toEqual(argocd);
  });

  it('leads Argo CD and the workflow to a folder below the root', () => {
    const folder = repository('https://git.example.com/a.git');
    expect(run(folder, ['init', 'infra/agents', '--format', 'yaml']).stderr).toContain("repository's root");
    const project = join(folder, 'infra/agents');
    expect(environmentIn(project).argocd.path).toBe('infra/agents/dist');
    expect(readTree(project)[WORKFLOW_FILE]).toContain('working-directory: infra/agents');
    expect(synth({ config: project, strict: true }).ok).toBe(true);
  });
});

describe('files that are there already', () => {
  it('are kept, each with what to add', () => {
    const before = {
      ...Object.fromEntries(SCAFFOLD.map((path) => [path, 'mine\n'])),
      '.gitignore': 'node_modules\ndist\n',
    };
    const folder = tempFolder(before);
    const { status, stderr } = run(folder, ['init']);
    expect(status).toBe(0);
    expect(readTree(folder)).toMatchObject(before);
    for (const path of SCAFFOLD) expect(stderr).toContain(`kept  ${path}`);
    for (const advice of ['Remove dist from it', '/dist/** text eol=lf', 'synth --check --strict', 'toMatchDist'])
      expect(stderr).toContain(advice);
    expect(stderr).not.toContain('/node_modules/');
  });

  it("get an npm pkg set line that adds the missing scripts, and leaves the user's own", () => {
    const folder = tempFolder({ 'package.json': { scripts: { test: 'jest' } } });
    const { stderr } = run(folder, ['init']);
    const [line] = /npm pkg set .*/.exec(stderr)!;
    expect(stderr).toContain('Make its test script run this too: vitest run');
    expect(spawnSync(line, { cwd: folder, shell: true }).status).toBe(0);
    expect(JSON.parse(readTree(folder)['package.json']).scripts).toEqual({
      test: 'jest',
      synth: 'cdk8s-openclaw synth',
      check: 'cdk8s-openclaw synth --check',
    });
  });

  it.each(['openclaw.config.json', 'openclaw.config.yml', 'openclaw.config.mts'])(
    'include %s, so no second config is written',
    (name) => {
      const folder = tempFolder({ [name]: '{}' });
      expect(run(folder, ['init', '--env', 'eu']).stderr).toContain('were not applied');
      expect(Object.keys(readTree(folder)).sort()).toEqual([...SCAFFOLD, name].sort());
    },
  );

  it('include a link that leads nowhere, which is not written through', () => {
    const [folder, elsewhere] = [tempFolder(), tempFolder()];
    symlinkSync(join(elsewhere, 'target'), join(folder, '.gitignore'));
    expect(run(folder, ['init']).stderr).toContain('kept  .gitignore');
    expect(readTree(elsewhere)).toEqual({});
  });

  it('stop it with a plain message when the folder is a file', () => {
    const { status, stderr } = run(tempFolder({ infra: '' }), ['init', 'infra']);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/^error: Cannot write infra.*\n$/) });
  });
});

it.each([
  ['passes when access changed', { ingress: [{}] }, 0, 'Gained'],
  ['fails when the manifests have errors', { ingress: [{ form: [] }] }, 1, 'Not compared'],
])("the workflow's last step fills the summary, and %s", (_when, spec, exit, words) => {
  const folder = repository('https://git.example.com/a.git');
  for (const files of [{ 'dist/a.yaml': instance() }, { 'dist/b.yaml': policy(spec) }]) {
    writeFiles(folder, files);
    execFileSync('git', ['add', '.'], { cwd: folder });
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Render'], {
      cwd: folder,
    });
  }
  const script = parse(workflow()).jobs.render.steps.at(-1).run.replace('npx --no -- cdk8s-openclaw', '"$NODE" "$BIN"');
  const env = { ...process.env, NODE: process.execPath, BIN, GITHUB_STEP_SUMMARY: join(folder, 'summary') };

  expect(spawnSync('sh', ['-ec', script], { cwd: folder, env }).status).toBe(exit);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toContain(words);
});

describe('the step that installs this package', () => {
  const listed = { 'infra/package.json': { devDependencies: { 'cdk8s-openclaw': 'file:a.tgz' } } };
  const installedIn = (folder: string) => ({ [`${folder}/node_modules/cdk8s-openclaw/package.json`]: {} });

  it.each([
    ['names its source, if package.json does not', installedIn('infra'), 'npm install --save-dev TARBALL_OR_GIT_URL'],
    ['is plain, if it is listed and not installed', listed, 'npm install'],
    ['is left out, if it is installed', { ...listed, ...installedIn('infra') }, undefined],
    ['is left out, if a workspace has installed it', { ...listed, ...installedIn('.') }, undefined],
  ])('%s', (_what, files, step) => {
    const { stderr } = run(tempFolder(files), ['init', 'infra'], { NODE_PATH: '' });
    expect(/^ {2}(npm install.*?)( +#.*)?$/m.exec(stderr)?.[1]).toBe(step);
  });
});

it('writes a test that imports what it calls', () => {
  const { text } = scaffold('').find(({ path }) => path === 'test/render.test.ts')!;
  expect(text).toContain("import { expect, test } from 'vitest';");
});
