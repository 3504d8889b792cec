// Bundles the command into one file. Finding and compiling hundreds of modules would take longer than a render.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { noticesFor } from './notices';

const root = join(__dirname, '..');

/** Modules that cdk8s and others import at the top, and that a render never calls. */
const SELDOM_USED = /^(yaml|(node:)?(child_process|crypto|os))$/;

/** Stands a module of getters in for each, which loads the real module when one of its exports is first read. */
const loadOnFirstUse: Plugin = {
  name: 'load-on-first-use',
  setup(bundler) {
    bundler.onResolve({ filter: SELDOM_USED }, ({ path, namespace }) =>
      namespace === 'deferred' ? { path, external: true } : { path, namespace: 'deferred' },
    );
    bundler.onLoad({ filter: /./, namespace: 'deferred' }, async ({ path }) => {
      const names = Object.keys((await import(path)) as object).filter((name) => name !== 'default');
      const getter = `{ enumerable: true, get: () => require(${JSON.stringify(path)})[name] }`;
      return {
        contents: `exports.__esModule = true;
          for (const name of ${JSON.stringify(names)}) Object.defineProperty(exports, name, ${getter});`,
      };
    });
  },
};

/** cdk8s's wrapper around Helm loads child_process as it starts, and nothing here uses it. */
const withoutHelm: Plugin = {
  name: 'without-helm',
  setup(bundler) {
    bundler.onLoad({ filter: /cdk8s[\\/]lib[\\/]helm\.js$/ }, () => ({ contents: '' }));
  },
};

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
};

async function main(): Promise<void> {
  const [command, bin] = [join(root, 'lib/command.js'), join(root, 'lib/bin.js')];
  const { metafile } = await build({
    ...common,
    metafile: true,
    entryPoints: ['src/cli/main.ts'],
    outfile: command,
    mainFields: ['module', 'main'],
    plugins: [loadOnFirstUse, withoutHelm],
    // src/cli/launch.ts calls this function.
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
  });
  writeFileSync(
    join(root, 'lib/THIRD-PARTY-NOTICES.txt'),
    noticesFor(Object.keys(metafile.inputs).map((file) => join(root, file))),
  );
  const digest = createHash('sha256').update(readFileSync(command)).digest('hex').slice(0, 16);
  await build({
    ...common,
    entryPoints: ['src/cli/launch.ts'],
    outfile: bin,
    define: { BUNDLE_DIGEST: JSON.stringify(digest) },
    banner: { js: '#!/usr/bin/env node' },
  });
  chmodSync(bin, 0o755);
  const cache = join(root, 'lib/.cache');
  for (const name of existsSync(cache) ? readdirSync(cache) : []) if (!name.includes(digest)) rmSync(join(cache, name));
}

void main();
