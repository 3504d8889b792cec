import type * as Re2 from 're2js';
import { load } from '../config/load/on-demand';
import { errorMessage } from '../data/findings/command-error';
import { remembering } from '../data/memoize';
import { isData, isList } from '../data/values';
import { amountOf, QUANTITY } from '../kube/schema/formats';

import type * as Cel from '@marcbachmann/cel-js' with { 'resolution-mode': 'import' };

/** Why an expression is neither true nor false. */
interface Undecided {
  readonly reason: string;
}

type Predicate = (value: unknown) => boolean | Undecided;

class Quantity {
  constructor(readonly amount: number) {}
}

function quantity(text: string): Quantity {
  if (!QUANTITY.test(text)) throw new Error('a text is not a quantity');
  return new Quantity(amountOf(text));
}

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

/**
 * A `matches` that takes RE2, as the API server's does. The library's own reads `[[:digit:]]` and `\z` as JavaScript does.
 * No function can replace it, but a macro of that name does, whatever receiver it is declared with.
 */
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

/** CEL as Kubernetes sets it up, as far as the library goes: with optional fields, `quantity` and `replace`. */
function environmentWith(variable: string): Cel.Environment {
  const { Environment } = load('@marcbachmann/cel-js') as typeof Cel;
  return new Environment({ enableOptionalTypes: true })
    .registerFunction('bytes.matches(ast): bool', matches)
    .registerVariable(variable, 'dyn')
    .registerType('Quantity', Quantity)
    .registerFunction('quantity(string): Quantity', quantity)
    .registerOperator('Quantity == Quantity', (a: Quantity, b: Quantity) => a.amount === b.amount)
    .registerFunction('Quantity.isLessThan(Quantity): bool', (a: Quantity, b: Quantity) => a.amount < b.amount)
    .registerFunction('Quantity.isGreaterThan(Quantity): bool', (a: Quantity, b: Quantity) => a.amount > b.amount)
    .registerFunction('Quantity.compareTo(Quantity): int', (a: Quantity, b: Quantity) =>
      BigInt(Math.sign(a.amount - b.amount)),
    )
    .registerFunction('string.replace(string, string): string', (text: string, from: string, to: string) =>
      text.split(from).join(to),
    );
}

/** The API server hands CEL a whole number as an int, and no field that is unset. */
function asCelValue(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (isList(value)) return value.map(asCelValue);
  if (!isData(value)) return value;
  return new Map(
    Object.entries(value).flatMap(([key, child]) => (child === undefined ? [] : [[key, asCelValue(child)] as const])),
  );
}

const undecidedBy = (error: unknown): Undecided => ({ reason: errorMessage(error).split('\n')[0] ?? '' });

/** An expression over one variable, or what is wrong with it whatever the value. */
export function compileCel(expression: string, variable: 'object' | 'self'): Predicate | Undecided {
  const environment = environmentWith(variable);
  const { error } = environment.check(expression);
  if (error) return undecidedBy(error);
  const program = environment.parse(expression);
  return (value) => {
    try {
      const result: unknown = program({ [variable]: asCelValue(value) });
      return typeof result === 'boolean' ? result : { reason: 'It is neither true nor false' };
    } catch (thrown) {
      return undecidedBy(thrown);
    }
  };
}
