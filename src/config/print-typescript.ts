import { isData, isList, type Data } from '../data/values';

const LINE_WIDTH = 100;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
/** What an editor would hide, reorder or take for a line end, and half a surrogate pair. */
const INVISIBLE = /[^\P{C}\n]|[^\P{Z} ]/gu;
const NAMED_ESCAPES: Readonly<Record<string, string>> = { '\t': '\\t', '\r': '\\r' };

const escape = (character: string): string =>
  NAMED_ESCAPES[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;

function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&').replace(INVISIBLE, escape).replaceAll('\n', '\\n')}'`;
}

/** Text of several lines keeps them, unless one ends in a space, which an editor would trim. */
function literal(text: string): string {
  if (!text.trim().includes('\n') || text.includes(' \n')) return quoted(text);
  return `\`${text.replace(/[`\\]|\$(?=\{)/g, '\\$&').replace(INVISIBLE, escape)}\``;
}

/** A bare `__proto__` would set the prototype, even in quotes. */
function propertyName(key: string): string {
  if (key === '__proto__') return `[${quoted(key)}]`;
  return IDENTIFIER.test(key) ? key : quoted(key);
}

/** Data as a TypeScript expression. `pad` is the indentation of the line on which it starts. */
export function printTypeScript(value: unknown, pad = ''): string {
  if (typeof value === 'string') return literal(value);
  const inner = `${pad}  `;
  const fits = (line: string): boolean => !line.includes('\n') && pad.length + line.length <= LINE_WIDTH;
  const lines = (items: readonly string[]): string => `\n${items.map((item) => `${inner}${item},\n`).join('')}${pad}`;
  if (isList(value)) {
    const items = value.map((item) => printTypeScript(item, inner));
    return `[${fits(items.join(', ')) ? items.join(', ') : lines(items)}]`;
  }
  if (!isData(value)) return String(value);
  const items = entriesOf(value).map(({ key, value: item, commentLines }) =>
    [...commentLines.map((line) => `// ${line}`), `${propertyName(key)}: ${printTypeScript(item, inner)}`].join(
      `\n${inner}`,
    ),
  );
  if (items.length === 0) return '{}';
  return `{${fits(items.join(', ')) ? ` ${items.join(', ')} ` : lines(items)}}`;
}

/** A value in a config that is about to be written, with a comment above its key. */
class Commented {
  constructor(
    readonly comment: string,
    readonly value: unknown,
  ) {}
}

export const commented = (comment: string, value: unknown): Commented | undefined =>
  value === undefined ? undefined : new Commented(comment, value);

interface Entry {
  readonly key: string;
  readonly value: unknown;
  readonly commentLines: readonly string[];
}

/** The entries of a map that have a value. */
export function entriesOf(map: Data): Entry[] {
  return Object.entries(map).flatMap<Entry>(([key, value]) => {
    if (value instanceof Commented) return { key, value: value.value, commentLines: value.comment.split('\n') };
    return value === undefined ? [] : { key, value, commentLines: [] };
  });
}
