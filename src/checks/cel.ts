import { load } from '../config/load/on-demand';
import { errorMessage } from '../data/findings/command-error';
import { isData, isList } from '../data/values';
import { amountOf, QUANTITY } from '../kube/schema/formats';
import { withRe2 } from './cel-matches';

import type * as Cel from '@marcbachmann/cel-js' with { 'resolution-mode': 'import' };

/** Whether an expression holds for a value, or why that cannot be said. */
export type Predicate = (value: unknown) => boolean | { readonly fault: string };

class Quantity {
  constructor(readonly amount: number) {}
}

function quantity(text: string): Quantity {
  if (!QUANTITY.test(text)) throw new Error('a text is not a quantity');
  return new Quantity(amountOf(text));
}

/** CEL as Kubernetes sets it up, as far as the library goes: with optional fields, `quantity` and `replace`. */
function environmentWith(variable: string): Cel.Environment {
  const { Environment } = load('@marcbachmann/cel-js') as typeof Cel;
  return withRe2(new Environment({ enableOptionalTypes: true }))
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

const faultOf = (error: unknown): { fault: string } => ({ fault: errorMessage(error).split('\n')[0] ?? '' });

/** An expression over one variable, or what is wrong with it whatever the value. */
export function compileCel(expression: string, variable: 'object' | 'self'): Predicate | { readonly fault: string } {
  const environment = environmentWith(variable);
  const { error } = environment.check(expression);
  if (error) return faultOf(error);
  const program = environment.parse(expression);
  return (value) => {
    try {
      const result: unknown = program({ [variable]: asCelValue(value) });
      return typeof result === 'boolean' ? result : { fault: 'It is neither true nor false' };
    } catch (thrown) {
      return faultOf(thrown);
    }
  };
}
