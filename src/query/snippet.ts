import type * as Yaml from 'yaml';
import { SCRIPT_EXTENSION } from '../config/load/files';
import { load } from '../config/load/on-demand';
import { printTypeScript } from '../config/print-typescript';

const SHORT_LISTS: readonly unknown[] = ['from', 'to', 'ports', 'policyTypes'];

/** Quoted wherever either version of YAML would read anything but text. */
export function asYaml(fields: object): string {
  const { Document, isScalar, isSeq, visit } = load('yaml') as typeof Yaml;
  const document = new Document(fields, { schema: 'yaml-1.1', compat: 'core', aliasDuplicateObjects: false });
  const isManifest = 'kind' in fields;
  visit(document, {
    Pair(_key, { key, value }) {
      if (!isManifest && isScalar(key) && isSeq(value) && SHORT_LISTS.includes(key.value)) value.flow = true;
    },
  });
  return document.toString({ lineWidth: 0 }).replace(/\[ (.*) \]$/gm, '[$1]');
}

/** One entry of a list, as lines to paste into a file of this name. With `key`, the list is written around it. */
export function entrySnippet(entry: object, key: string | undefined, file = ''): string {
  if (SCRIPT_EXTENSION.test(file))
    return `${key === undefined ? printTypeScript(entry) : `${key}: ${printTypeScript([entry])}`},\n`;
  if (!/\.json$/i.test(file)) return asYaml(key === undefined ? [entry] : { [key]: [entry] });
  return key === undefined ? `${JSON.stringify(entry)},\n` : `"${key}": [\n  ${JSON.stringify(entry)}\n],\n`;
}
