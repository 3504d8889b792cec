import { findNodeAtLocation, parseTree, printParseErrorCode, visit, type Node } from 'jsonc-parser';
import { LIMITS } from '../../../data/findings/limits';
import type { Path, Position } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import { setKey } from '../../../data/values';
import type { ParsedDocument } from './document';
import { lineIndex } from './lines';
import { wholeNumberFault } from './scalars';
import { syntaxError, TOO_DEEP, Unreadable } from './unreadable';

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

/** `JSON.parse` would keep the last of two equal keys and round a long ID, both in silence. */
function valueOf(text: string): unknown {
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
    if (open.push(container) > LIMITS.depth) throw new Unreadable('limit-exceeded', TOO_DEEP, lineIndex(text)(offset));
  };
  const refuse = (message: string, offset: number): never => {
    throw syntaxError(message, text, offset);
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
          refuse(`The key ${quote(name)} is a duplicate. Remove one, or join them.`, offset);
        key = name;
      },
      onLiteralValue: (value: unknown, offset, length) => {
        const fault = typeof value === 'number' ? wholeNumberFault(text.slice(offset, offset + length)) : undefined;
        if (fault !== undefined) refuse(fault, offset);
        add(value);
      },
      onError: (code, offset) => {
        const reason = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, ' $&')
          .toLowerCase();
        refuse(`This is not valid JSON: ${reason}. Check the quotes, commas and brackets up to here.`, offset);
      },
    },
    OPTIONS,
  );
  return root[0];
}

/** Takes comments and trailing commas too, as editors write them. */
export function parseJson(file: string, text: string): ParsedDocument[] {
  const positionAt = lineIndex(text);
  let tree: Node | undefined;
  const locate = (path: Path): Position | undefined => {
    tree ??= parseTree(text, [], OPTIONS);
    if (!tree || path.length === 0) return undefined;
    const node = findNodeAtLocation(tree, [...path]);
    if (!node) return locate(path.slice(0, -1));
    return positionAt((node.parent?.type === 'property' ? node.parent : node).offset);
  };
  return [{ value: valueOf(text), source: { file, locate } }];
}
