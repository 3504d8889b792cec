import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { name as PACKAGE_NAME } from '../../../package.json';
import { listsThisPackage } from './scaffold';
import { existingText } from './write-files';

/** The command, if any, after which the test and the workflow in a folder find this package. */
export function installStep(folder: string): string | undefined {
  const manifest = resolve(folder, 'package.json');
  // The workflow's `npm ci` installs only what is listed, whatever is in node_modules now.
  if (!listsThisPackage(existingText(manifest) ?? ''))
    return `npm install --save-dev TARBALL_OR_GIT_URL   # of ${PACKAGE_NAME}, for the test and the workflow`;
  // In a workspace, it is installed further up.
  const searched = createRequire(manifest).resolve.paths(PACKAGE_NAME) ?? [];
  return searched.some((modules) => existsSync(join(modules, PACKAGE_NAME))) ? undefined : 'npm install';
}
