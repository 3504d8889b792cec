import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { relativePath } from '../../config/load/files';

/** A folder's path from the root of the Git repository around it, if there is one. */
export function pathInRepository(folder: string, root = folder): string | undefined {
  if (existsSync(join(root, '.git'))) return relativePath(root, folder) || '.';
  return dirname(root) === root ? undefined : pathInRepository(folder, dirname(root));
}
