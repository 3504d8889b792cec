import type * as Json5 from 'json5';
import { findNodeAtLocation, parseTree, printParseErrorCode, visit, type Node } from 'jsonc-parser';
import { errorMessage } from '../../../data/findings/command-error';
import type { Path, Position } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import { LIMITS } from '../../../data/limits';
import { setKey } from '../../../data/values';
import { load } from '../on-demand';
import { TOO_DEEP } from './expansion';
import { hasTooManyDigits, TOO_MANY_DIGITS } from './scalars';
import { lineIndex, ParseError, syntaxError, type ParsedDocument } from './text';

type PositionAt = (offset: number) => Position;

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };
const SYNTAX_FIX = 'Check the quotes, commas and brackets up to here.';

/** `JSON.parse` would keep the last of two equal keys and round a long ID, both in silence. */
function valueOf(text: string, positionAt: PositionAt): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Record<string, unknown>)[] = [root];
  let key = '';
  const add = (value: unknown): void => {
    const parent = open.at(-1) ?? root;
    if (Array.isArray(parent)) parent.push(value);
    else setKey(parent, key, value);
  };
  const begin = (container: unknown[] | Record<string, unknown>, offset: number): void => {
    add(container);
    if (open.push(container) > LIMITS.depth) throw new ParseError(TOO_DEEP, positionAt(offset), 'limit-exceeded');
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => begin({}, offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty: (name, offset) => {
        if (Object.hasOwn(open.at(-1) ?? root, name))
          throw new ParseError(`The key ${quote(name)} is a duplicate. Remove one, or join them.`, positionAt(offset));
        key = name;
      },
      onLiteralValue: (value: unknown, offset, length) => {
        if (typeof value === 'number' && hasTooManyDigits(text.slice(offset, offset + length)))
          throw new ParseError(TOO_MANY_DIGITS, positionAt(offset));
        add(value);
      },
      onError: (code, offset) => {
        const reason = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw syntaxError(`This is not valid JSON: ${reason.toLowerCase()}. ${SYNTAX_FIX}`, text, offset);
      },
    },
    OPTIONS,
  );
  return root[0];
}

/** Takes comments and trailing commas too, as editors write them. */
export function parseJson(file: string, text: string, positionAt = lineIndex(text)): ParsedDocument {
  let tree: Node | undefined;
  const locate = (path: Path): Position | undefined => {
    tree ??= parseTree(text, [], OPTIONS);
    if (!tree || path.length === 0) return undefined;
    const node = findNodeAtLocation(tree, [...path]);
    if (!node) return locate(path.slice(0, -1));
    return positionAt((node.parent?.type === 'property' ? node.parent : node).offset);
  };
  return { value: valueOf(text, positionAt), source: { file, locate } };
}

/** A comment, a text in either kind of quotes, a punctuation mark, or a bare word or number. */
const JSON5_TOKEN = /\/\/.*|\/\*[^]*?\*\/|(["'])(?:\\[^]|[^\\])*?\1|[{}[\]:,]|[^\s{}[\]:,/]+/g;

/**
 * The JSON5 parser gives no positions, and passes a repeated key and a long ID. So the file's outline is also parsed
 * as JSON, with one token on each line. A line there leads back to a token of the file.
 */
export function parseJson5(file: string, text: string): ParsedDocument {
  const json5 = load('json5') as typeof Json5;
  let value: unknown;
  try {
    value = json5.parse(text);
  } catch (error) {
    const { lineNumber: line, columnNumber: column } = error as { lineNumber: number; columnNumber: number };
    const reason = errorMessage(error).replace(/^JSON5: | at \d+:\d+$/g, '');
    throw new ParseError(`This is not valid JSON or JSON5: ${reason}. ${SYNTAX_FIX}`, { line, column });
  }
  const tokens = [...text.matchAll(JSON5_TOKEN)].filter(([token]) => !token.startsWith('/'));
  const asJson = ([token]: RegExpExecArray, index: number): string => {
    if (tokens[index + 1]?.[0] === ':') return JSON.stringify(Object.keys(json5.parse<object>(`{${token}:0}`))[0]);
    if (/^[{}[\]:,]$/.test(token)) return token;
    return hasTooManyDigits(token) ? String(BigInt(token.replace(/^[-+]/, ''))) : 'null';
  };
  const outline = tokens.map(asJson).join('\n');
  const [inOutline, inText] = [lineIndex(outline), lineIndex(text)];
  const positionAt: PositionAt = (offset) => inText(tokens[inOutline(offset).line - 1]?.index ?? 0);
  return { value, source: parseJson(file, outline, positionAt).source };
}
