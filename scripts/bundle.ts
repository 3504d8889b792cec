// Bundles the command into one file. Finding and compiling hundreds of modules would take longer than a render.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const root = join(__dirname, '..');
const outfile = join(root, 'lib/bin.js');

buildSync({
  absWorkingDir: root,
  entryPoints: ['src/cli/main.ts'],
  outfile,
  banner: { js: '#!/usr/bin/env node' },
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  logLevel: 'warning',
});
chmodSync(outfile, 0o755);
