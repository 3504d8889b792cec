// The package's `bin`. It runs the bundled command from V8's code cache, since compiling it costs as much as a
// small render. Node has this built in only from version 22.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** A digest of the bundle, set when it is built. V8 itself compares only the length of the source. */
declare const BUNDLE_DIGEST: string;

const bundle = join(__dirname, 'command.js');

// The cache holds the functions that ran, so each subcommand has its own.
const subcommand = /^[a-z]{1,10}$/.exec(process.argv[2] ?? '')?.[0] ?? 'other';
const cacheFile = join(__dirname, '.cache', `${subcommand}-${BUNDLE_DIGEST}-${process.versions.v8}-${process.arch}`);

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function saveCache(data: Buffer): void {
  try {
    mkdirSync(dirname(cacheFile), { recursive: true });
    writeFileSync(`${cacheFile}.${process.pid}`, data);
    renameSync(`${cacheFile}.${process.pid}`, cacheFile);
  } catch {
    // A read-only install is slower to start, and otherwise the same.
  }
}

const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData: readCache() });
if (script.cachedDataRejected !== false) {
  process.once('exit', (code) => {
    if (code === 0) saveCache(script.createCachedData());
  });
}
(script.runInThisContext() as (load: NodeJS.Require, file: string, folder: string) => void)(require, bundle, __dirname);
