import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { InstanceSpec } from '../../../imports/openclaw';
import { subjectOf } from '../../manifest/objects';
import { readDocuments } from '../../manifest/read';
import { INSTANCE_KIND } from '../../openclaw/kinds';
import { isData, valueAt } from '../../schema/data';
import { DOCUMENT_SEPARATOR } from '../files';

/** The instances in files that are about to be replaced. Each is the last document of its file. */
export function previousSpecs(replacedTexts: readonly string[]): Map<string, InstanceSpec> {
  const specs = new Map<string, InstanceSpec>();
  for (const text of replacedTexts) {
    const last = text.slice(text.lastIndexOf(`\n${DOCUMENT_SEPARATOR}`) + 1);
    if (!last.includes(`\nkind: ${INSTANCE_KIND}\n`)) continue;
    // A file that was edited past reading says nothing about the cluster, and is replaced all the same.
    const [document] = readDocuments('previous.yaml', () => undefined, Buffer.from(last)) ?? [];
    const [id, spec] = [subjectOf(document?.value), valueAt(document?.value, ['spec'])];
    if (id !== undefined && isData(spec)) specs.set(id, spec);
  }
  return specs;
}

/** A folder's path from the root of the Git repository around it, if there is one. */
export function pathInRepository(folder: string, root = folder): string | undefined {
  if (existsSync(join(root, '.git'))) return relative(root, folder).replaceAll(sep, '/') || '.';
  return dirname(root) === root ? undefined : pathInRepository(folder, dirname(root));
}
