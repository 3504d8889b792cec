// Bundles the command into one file. Finding and compiling hundreds of modules would take longer than a render.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { noticesFor } from './notices';

const ROOT = join(__dirname, '..');
const BIN = join(ROOT, 'lib/bin.js');

/** All that the bundle is made from. npm records the packages that are really installed in the last of these. */
const SOURCES = [
  'src',
  'imports/*.ts',
  'scripts/{bundle,notices}.ts',
  '{package,package-lock,tsconfig}.json',
  'node_modules/.package-lock.json',
];

/** Goes by content, since a checkout or a copy can leave a changed file with any date. */
function digestOfSources(): string {
  const hash = createHash('sha256');
  for (const file of globSync(SOURCES, { cwd: ROOT, dot: true }).sort()) {
    hash.update(`\0${file}\0`).update(readFileSync(join(ROOT, file)));
  }
  return hash.digest('hex');
}

async function bundle(footer: string): Promise<void> {
  const { build } = await import('esbuild');
  const { metafile, outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['src/commands/cli/main.ts'],
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    banner: { js: '#!/usr/bin/env node' },
    footer: { js: footer },
    logLevel: 'warning',
    metafile: true,
    write: false,
  });
  mkdirSync(join(ROOT, 'lib'), { recursive: true });
  const inputs = Object.keys(metafile.inputs).map((file) => join(ROOT, file));
  writeFileSync(join(ROOT, 'lib/THIRD-PARTY-NOTICES.txt'), noticesFor(inputs));
  // Renamed into place, so that a command which starts meanwhile reads a whole file.
  const draft = `${BIN}.${process.pid}`;
  writeFileSync(draft, outputFiles.map(({ text }) => text).join(''), { mode: 0o755 });
  renameSync(draft, BIN);
}

const footer = `// Built from sources with the digest ${digestOfSources()}`;
if (!existsSync(BIN) || !readFileSync(BIN, 'latin1').endsWith(`${footer}\n`)) void bundle(footer);
