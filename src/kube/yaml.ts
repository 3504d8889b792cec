import { cached, remembering } from '../data/memoize';
import { isList, type Data } from '../data/values';

// Written here because cdk8s's writer corrupts some strings, and the general libraries take several times as long.

/** Argo CD skips any file that holds this text, and then prunes the file's objects. */
export const ARGOCD_SKIP_MARKER = '+argocd:skip-file-rendering';

/** Text that no YAML version takes for anything else: no leading digit, and no colon or hash that could end it. */
const PLAIN = /^(?:[A-Za-z/]|--[a-z])(?:[\w./@=+()',;-]|:(?=[^ ])| (?=[^ #]))*$/;
/** Matching `PLAIN` uses stack for each character, so a text of many megabytes would overflow it. */
const MAX_PLAIN_LENGTH = 2 ** 20;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$/i;
/** Text that starts with a digit and that YAML does not take for a number: a quantity, a duration or a CIDR. */
const PLAIN_WITH_DIGIT = /^(?:[1-9]\d*(?:[KMGT]i|[mhs])|\d+\.\d+\.\d+\.\d+\/\d+)$/;

/** Characters that JSON leaves bare and that YAML forbids, takes for a line end, or hides from a reviewer. */
const NEEDS_ESCAPE = /[\u007f-\u00a0\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;
// eslint-disable-next-line no-control-regex -- control characters are what it looks for
const UNSAFE_IN_BLOCK = /^\s|[ \t](?:\n|$)|\n\n$|[\u0000-\u0008\u000b-\u001f]/;

export const unicodeEscape = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text on one line that reads back the same under YAML 1.1 and 1.2. */
export function inlineText(text: string): string {
  const isPlain =
    text.length <= MAX_PLAIN_LENGTH && (PLAIN.test(text) ? !KEYWORD.test(text) : PLAIN_WITH_DIGIT.test(text));
  if (isPlain && !text.includes(ARGOCD_SKIP_MARKER)) return text;
  return JSON.stringify(text)
    .replace(NEEDS_ESCAPE, unicodeEscape)
    .replaceAll(ARGOCD_SKIP_MARKER, unicodeEscape('+') + ARGOCD_SKIP_MARKER.slice(1));
}

/** Text of several lines as a literal block, so that a diff shows the line that changed. Undefined for one line, and where that is unsafe. */
export function blockText(text: string, newLine: string): string | undefined {
  if (!text.includes('\n')) return undefined;
  if (UNSAFE_IN_BLOCK.test(text) || text.search(NEEDS_ESCAPE) >= 0 || text.includes(ARGOCD_SKIP_MARKER))
    return undefined;
  const endsLine = text.endsWith('\n');
  // An empty line gets no indentation.
  return (endsLine ? '|' : '|-') + `\n${endsLine ? text.slice(0, -1) : text}`.replace(/\n(?!\n)/g, newLine);
}

/** YAML 1.1 takes an exponent for a number only after a decimal point. */
export function numberText(value: number): string {
  if (Number.isSafeInteger(value)) return String(value);
  const text = Number.isInteger(value) ? value.toExponential() : String(value);
  return text.replace(/^(-?\d+)e/, '$1.0e');
}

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
  /** The layouts of maps that have one more key, by that key. */
  readonly wider: Map<string, Layout>;
  /** The keys in the order of writing. A `label` is the key with its colon, after a line break unless it is the first. */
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
