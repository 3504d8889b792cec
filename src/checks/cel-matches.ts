import type * as Re2 from 're2js';
import { load } from '../config/load/on-demand';
import { remembering } from '../data/memoize';

import type * as Cel from '@marcbachmann/cel-js' with { 'resolution-mode': 'import' };

interface Call {
  readonly receiver: Cel.ASTNode;
  readonly args: readonly [Cel.ASTNode];
}

interface Checker {
  check(node: Cel.ASTNode, scope: unknown): unknown;
  getType(name: string): unknown;
}

interface Evaluator {
  run(node: Cel.ASTNode, scope: unknown): unknown;
}

const compiled = remembering((pattern) => (load('re2js') as typeof Re2).RE2JS.compile(pattern));

const matches = ({ receiver, args: [argument] }: Call): object => ({
  typeCheck(checker: Checker, _macro: unknown, scope: unknown): unknown {
    for (const operand of [receiver, argument]) checker.check(operand, scope);
    return checker.getType('bool');
  },
  evaluate(evaluator: Evaluator, _macro: unknown, scope: unknown): boolean {
    const [text, pattern] = [receiver, argument].map((operand) => evaluator.run(operand, scope));
    if (typeof text !== 'string' || typeof pattern !== 'string') throw new Error('matches takes only text');
    return compiled(pattern).test(text);
  },
});

/**
 * Makes `matches` take RE2, as the API server does. The library's own reads `[[:digit:]]` and `\z` as JavaScript does.
 * No function can replace it, but a macro of that name does, whatever receiver it is declared with.
 */
export const withRe2 = (environment: Cel.Environment): Cel.Environment =>
  environment.registerFunction('bytes.matches(ast): bool', matches);
