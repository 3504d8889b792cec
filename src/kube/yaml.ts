import { cached, remembering } from '../data/memoize';
import { isList, type Data } from '../data/values';
import { blockText, inlineText, numberText } from './yaml-scalar';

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
  'endpointSelector',
  'policyTypes',
  'ingress',
  'from',
  'to',
  'port',
];

export const DOCUMENT_SEPARATOR = '---\n';

/** YAML allows a key of 1,024 characters, unless it is marked with a question mark. */
const MAX_IMPLICIT_KEY_LENGTH = 1000;

/** How a map with certain keys is written. A fleet repeats a few sets of keys, so each is sorted and quoted once. */
interface Layout {
  /** The layouts with one more key. */
  readonly wider: Map<string, Layout>;
  /** In order. A `label` is the key as written, with what goes between it and the value before. */
  entries: readonly { readonly key: string; readonly label: string }[] | undefined;
}

const newLayout = (): Layout => ({ wider: new Map(), entries: undefined });

const newLine = (depth: number): string => `\n${'  '.repeat(depth)}`;

function entriesOf(map: Data, line: string): NonNullable<Layout['entries']> {
  const keys = Object.keys(map).filter((key) => map[key] !== undefined);
  const ordered = [
    ...LEADING_KEYS.filter((key) => keys.includes(key)),
    ...keys.filter((key) => !LEADING_KEYS.includes(key)).sort(),
  ];
  return ordered.map((key, index) => {
    const written = inlineText(key);
    const label = Buffer.byteLength(written) > MAX_IMPLICIT_KEY_LENGTH ? `? ${written}${line}:` : `${written}:`;
    return { key, label: index === 0 ? label : line + label };
  });
}

/** Writes the values at one depth of indentation. */
class Level {
  private readonly line: string;
  private readonly noKeys = newLayout();
  private readonly text = remembering((value) => ` ${blockText(value, this.line) ?? inlineText(value)}`);
  private deeper: Level | undefined = undefined;

  constructor(private readonly depth: number) {
    this.line = newLine(depth);
  }

  /** `start` goes before the first entry of a map or a list. */
  write(value: unknown, start: string): string {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return ` ${numberText(value)}`;
    if (typeof value === 'boolean') return ` ${String(value)}`;
    if (typeof value !== 'object' || value === null) return ' null';
    const deeper = (this.deeper ??= new Level(this.depth + 1));
    let text = '';
    if (isList(value)) {
      for (const item of value) text += `${text === '' ? start : this.line}-${deeper.write(item, ' ')}`;
      return text || ' []';
    }
    for (const { key, label } of this.entriesOf(value as Data))
      text += label + deeper.write((value as Data)[key], deeper.line);
    return text === '' ? ' {}' : start + text;
  }

  private entriesOf(map: Data): NonNullable<Layout['entries']> {
    let layout = this.noKeys;
    for (const key in map) if (map[key] !== undefined) layout = cached(layout.wider, key, newLayout);
    return (layout.entries ??= entriesOf(map, this.line));
  }
}

/** Writes one YAML document at each call. The same data gives the same bytes, whatever the order of its keys. */
export function yamlWriter(): (document: Data) => string {
  const top = new Level(0);
  return (document) => `${top.write(document, '')}\n`;
}

export const toYaml = (document: Data): string => yamlWriter()(document);
