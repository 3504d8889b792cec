import { LIMITS } from '../../../data/findings/limits';
import { isData, setKey, type Data } from '../../../data/values';
import { DOCUMENT_SEPARATOR, yamlWriter } from '../../../kube/yaml';

// The inverse of our writer, since a general parser takes longer over a fleet's files than rendering them does.
// It judges nothing. What it reads counts only if the writer gives the same text back.

const COMMENTS = /^(#[ -~]*\n)+/;
const SEPARATOR = new RegExp(`^${DOCUMENT_SEPARATOR}`, 'm');
const KEY = /([\w./-]+):(?=[ \n])/y;
const NUMBER = /^-?\d+$/;
const WORDS = new Map<string, () => unknown>([
  ['true', () => true],
  ['false', () => false],
  ['null', () => null],
  ['[]', () => []],
  ['{}', () => ({})],
]);

class Cursor {
  private offset = 0;

  constructor(private readonly text: string) {}

  /** The value that starts here, and whose further lines have this indentation. */
  value(indent: string): unknown {
    if (indent.length > LIMITS.depth) throw new RangeError();
    const deeper = `${indent}  `;
    if (this.skip('- ')) {
      const list = [this.value(deeper)];
      while (this.skip(`${indent}- `)) list.push(this.value(deeper));
      return list;
    }
    let key = this.key();
    if (key === undefined) return this.scalar(indent);
    const map = {};
    while (key !== undefined) {
      setKey(map, key, this.skip(' ') || this.skip(`\n${deeper}`) ? this.value(deeper) : undefined);
      key = this.skip(indent) ? this.key() : undefined;
    }
    return map;
  }

  private scalar(indent: string): unknown {
    const line = this.line();
    if (line.startsWith('"')) return JSON.parse(line);
    if (!line.startsWith('|')) return NUMBER.test(line) ? Number(line) : (WORDS.get(line) ?? (() => line))();
    let block = '';
    while (this.skip(indent) || this.text[this.offset] === '\n') block += `${this.line()}\n`;
    return line === '|' ? block : block.slice(0, -1);
  }

  private key(): string | undefined {
    KEY.lastIndex = this.offset;
    const key = KEY.exec(this.text)?.[1];
    if (key !== undefined) this.offset = KEY.lastIndex;
    return key;
  }

  private line(): string {
    const start = this.offset;
    this.offset = this.text.indexOf('\n', start) + 1 || this.text.length;
    return this.text.slice(start, this.offset - 1);
  }

  private skip(start: string): boolean {
    const isThere = this.offset < this.text.length && this.text.startsWith(start, this.offset);
    if (isThere) this.offset += start.length;
    return isThere;
  }
}

/** Gives the documents of a file that is just as synth writes it, and undefined for any other. */
export type RenderedReader = (text: string) => Data[] | undefined;

export function renderedReader(): RenderedReader {
  const toYaml = yamlWriter();
  const read = (text: string): Data | undefined => {
    try {
      const value = new Cursor(text).value('');
      return isData(value) && toYaml(value) === text ? value : undefined;
    } catch {
      // Quoted text that is no JSON, or nesting that may be past the limit.
      return undefined;
    }
  };
  return (text) => {
    const comments = COMMENTS.exec(text)?.[0];
    if (comments === undefined) return undefined;
    const documents = text.slice(comments.length).split(SEPARATOR).map(read);
    return documents.every((document) => document !== undefined) ? documents : undefined;
  };
}
