import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { exports as packageExports } from '../../package.json';
import { WORKFLOW_FILE } from '../../src/commands/init/scaffold';
import { readTree, ROOT } from '../support/command';
import { copyCheckout, expectTestToFollow, INSTALL_TIMEOUT, pack, scratchSpace, shell } from './packing';

const newFolder = scratchSpace();

describe.each([
  ['a tarball', 'yaml', async () => pack(newFolder('packed'))],
  ['a Git URL', 'ts', async () => `git+${pathToFileURL(await copyCheckout(newFolder('remote')))}`],
])('installed from %s', (_source, format, locate) => {
  const project = newFolder(format);
  const installed = join(project, 'node_modules/cdk8s-openclaw');
  let advice: string;

  beforeAll(async () => {
    await shell(project, `npm install --save-dev "${await locate()}"`);
    advice = (await shell(project, `npx cdk8s-openclaw init --format ${format}`)).stderr;
  }, INSTALL_TIMEOUT);

  it('renders straight after init, with no finding', async () => {
    const { stdout, stderr } = await shell(project, 'npx cdk8s-openclaw synth');
    expect([stdout, stderr]).toEqual(['', expect.stringMatching(/^dist: \d+ files added\.\n$/)]);
    await shell(project, 'npx --no -- cdk8s-openclaw synth --check');
  });

  it(
    'passes its workflow after the printed steps, and has a test that fails on a change until it is updated',
    { timeout: INSTALL_TIMEOUT },
    async () => {
      const steps = advice.match(/npm (pkg set|install) .*/g)!;
      expect(steps).toHaveLength(2);
      for (const step of steps) await shell(project, step);
      const { steps: ciSteps } = parse(readFileSync(join(project, WORKFLOW_FILE), 'utf8')).jobs.render;
      const checks = ciSteps.filter((step) => step.run && !step.if && step.run !== 'npm ci');
      expect(checks).toHaveLength(3);
      for (const { run } of checks) await shell(project, run, { CI: 'true' });

      await expectTestToFollow(join(project, `openclaw.config.${format}`), 'npm test');
    },
  );

  it('holds only what it needs', () => {
    const files = Object.keys(readTree(installed)).filter((path) => !/^(node_modules|argocd)\//.test(path));
    const hasSource = (path: string) => sources.has(`${/^lib\/(.*)\.js$/.exec(path)?.[1]}.ts`);
    const sources = new Set(
      ['src', 'imports'].flatMap((top) => Object.keys(readTree(join(ROOT, top))).map((path) => `${top}/${path}`)),
    );
    const declarations = Object.values(packageExports).flatMap((target: any) => target.types?.slice(2) ?? []);
    expect(files.filter((path) => !hasSource(path) && path !== 'README.md').sort()).toEqual(
      [
        'CHANGELOG.md',
        'LICENSE',
        'imports/config.schema.json',
        'lib/THIRD-PARTY-NOTICES.txt',
        'lib/bin.js',
        'package.json',
        ...declarations,
      ].sort(),
    );
    expect(files.filter((path) => /^lib\/src\/commands\/(cli|init)\//.test(path))).toEqual([]);
  });

  it('carries the licences of what the command bundles', () => {
    const notices = readFileSync(join(installed, 'lib/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['cdk8s', 'constructs', 'commander', 'js-yaml']) expect(notices).toContain(`== ${name} `);
    expect(notices).toContain(readFileSync(join(ROOT, 'node_modules/commander/LICENSE'), 'utf8').trim());
  });

  it("shares the user's cdk8s and constructs", () => {
    const paths = readdirSync(join(project, 'node_modules'), { recursive: true, encoding: 'utf8' });
    const copies = paths.filter((path) => /(^|node_modules[\\/])(cdk8s|constructs)$/.test(path));
    expect(copies.sort()).toEqual(['cdk8s', 'constructs']);
  });
});
