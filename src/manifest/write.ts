import { compareText } from '../net/names';
import { isList, type Data } from '../schema/data';
import { blockText, inlineText, numberText } from './write-scalar';

// Written here because cdk8s's writer corrupts some strings, and the general libraries take several times as long.

/** Keys that come first, in this order, because a reader looks for them first. All others follow by code unit. */
const LEADING_KEYS = [
  'apiVersion',
  'kind',
  'metadata',
  'name',
  'namespace',
  'namespaceSelector',
  'podSelector',
  'policyTypes',
  'ingress',
  'from',
  'to',
  'port',
];
const RANKS = new Map(LEADING_KEYS.map((key, rank) => [key, rank]));

/** YAML allows a key of 1,024 characters, unless it is marked with a question mark. */
const MAX_IMPLICIT_KEY_LENGTH = 1000;

function compareKeys(a: string, b: string): number {
  return (RANKS.get(a) ?? RANKS.size) - (RANKS.get(b) ?? RANKS.size) || compareText(a, b);
}

function scalar(value: unknown, pad: string): string {
  if (typeof value === 'string') return (value.includes('\n') ? blockText(value, pad) : undefined) ?? inlineText(value);
  if (typeof value === 'number') return numberText(value);
  return typeof value === 'boolean' ? String(value) : 'null';
}

/** A map or a list with no indentation on its first line. Empty text if it has no entries. */
function collection(value: object, pad: string): string {
  const inner = `${pad}  `;
  let text = '';
  if (isList(value)) {
    for (const item of value) text += `${text === '' ? '' : pad}-${child(item, ' ', inner)}`;
    return text;
  }
  for (const key of Object.keys(value).sort(compareKeys)) {
    const item = (value as Data)[key];
    if (item === undefined) continue;
    const name = inlineText(key);
    const label = Buffer.byteLength(name) > MAX_IMPLICIT_KEY_LENGTH ? `? ${name}\n${pad}` : name;
    text += `${text === '' ? '' : pad}${label}:${child(item, `\n${inner}`, inner)}`;
  }
  return text;
}

function child(value: unknown, beforeCollection: string, pad: string): string {
  if (typeof value !== 'object' || value === null) return ` ${scalar(value, pad)}\n`;
  const entries = collection(value, pad);
  if (entries === '') return isList(value) ? ' []\n' : ' {}\n';
  return beforeCollection + entries;
}

/** One YAML document. The same data gives the same bytes, whatever the order of its keys. */
export function toYaml(document: Data): string {
  return collection(document, '') || '{}\n';
}
