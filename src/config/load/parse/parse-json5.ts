import type * as Babel from '@babel/parser';
import type { Node } from '@babel/types';
import type * as Json5 from 'json5';
import { errorMessage } from '../../../data/findings/command-error';
import { LIMITS } from '../../../data/findings/limits';
import type { Path, PathStep, Position } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import { load } from '../on-demand';
import type { ParsedDocument } from './document';
import { wholeNumberFault } from './scalars';
import { TOO_DEEP, Unreadable } from './unreadable';

const positionOf = ({ loc }: Node): Position => ({ line: loc?.start.line ?? 1, column: (loc?.start.column ?? 0) + 1 });

/** The keys or indexes of a node, each with where it is written and its value. */
function entriesOf(node: Node): [PathStep, Node, Node][] {
  if (node.type === 'ArrayExpression')
    return node.elements.flatMap((item, index) => (item ? [[index, item, item]] : []));
  return (node.type === 'ObjectExpression' ? node.properties : []).flatMap((property) => {
    if (property.type !== 'ObjectProperty') return [];
    const { key, value } = property;
    return [[key.type === 'Identifier' ? key.name : key.type === 'StringLiteral' ? key.value : '', key, value]];
  });
}

/** The JSON5 parser would keep the last of two equal keys and round a long ID, both in silence. */
function refuseLosses(node: Node, text: string, depth: number): void {
  if (depth > LIMITS.depth) throw new Unreadable('limit-exceeded', TOO_DEEP, positionOf(node));
  const number = node.type === 'UnaryExpression' ? node.argument : node;
  const fault =
    number.type === 'NumericLiteral' ? wholeNumberFault(text.slice(number.start ?? 0, number.end ?? 0)) : undefined;
  if (fault !== undefined) throw new Unreadable('parse-error', fault, positionOf(node));
  const seen = new Set<PathStep>();
  for (const [step, key, value] of entriesOf(node)) {
    if (seen.has(step))
      throw new Unreadable(
        'parse-error',
        `The key ${quote(String(step))} is a duplicate. Remove one, or join them.`,
        positionOf(key),
      );
    seen.add(step);
    refuseLosses(value, text, depth + 1);
  }
}

/** JSON5 is a part of JavaScript, whose parser gives the positions. */
export function parseJson5(file: string, text: string): ParsedDocument {
  let value: unknown;
  try {
    value = (load('json5') as typeof Json5).parse(text);
  } catch (error) {
    const { lineNumber: line = 1, columnNumber: column = 1 } = error as { lineNumber?: number; columnNumber?: number };
    const reason = errorMessage(error).replace(/^JSON5: | at \d+:\d+$/g, '');
    const message = `This is not valid JSON or JSON5: ${reason}. Check the quotes, commas and brackets up to here.`;
    throw new Unreadable('parse-error', message, { line, column });
  }
  const root = (load('@babel/parser') as typeof Babel).parseExpression(text, { errorRecovery: true }) as Node;
  refuseLosses(root, text, 0);
  const locate = ([step, ...rest]: Path, node = root): Position | undefined => {
    const [, key, child] = entriesOf(node).find(([written]) => written === step) ?? [];
    return key && child && (locate(rest, child) ?? positionOf(key));
  };
  return { value, source: { file, locate: (path) => locate(path) } };
}
