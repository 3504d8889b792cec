import { quote, series } from '../../data/findings/wording';
import { isDataKey, isLabelKey } from '../names';
import { amountOf } from './formats';
import type { Schema, ValueCheck } from './schema';

// Builders for what the API server demands of a built-in kind, beyond the types that a CRD checks.
// These schemas state no types and leave most fields out, so they are only for values that have been validated.

/** Some fields of a map, and checks of the map as a whole. */
export function partial<T>(fields: { readonly [Key in keyof T]?: Schema }, ...checks: ValueCheck<T>[]): Schema {
  const properties = fields as Record<string, Schema>;
  const required = Object.keys(properties).filter((key) => properties[key]?.whenNull === 'error');
  return { properties, required, additionalProperties: true, checks };
}

/** Marks a field of `partial` that cannot be left out or empty. */
export const NEEDED: Schema = { whenNull: 'error', minLength: 1, minItems: 1, items: {}, emptyFix: 'Set it.' };

export const needed = (schema: Schema): Schema => ({ ...NEEDED, ...schema });

/** A map with fields that cannot be left out or empty. */
export const needs = (...keys: string[]): Schema => partial(Object.fromEntries(keys.map((key) => [key, NEEDED])));

export const NOT_BLANK: Schema = { minLength: 1, emptyFix: 'Fill it in, or remove it.' };

/** Empty text passes too, since Go reads it as a field that is not set. */
export const oneOf = (...words: string[]): Schema => ({ enum: ['', ...words] });

/** Text that passes a test, or is empty. */
export function textThatIs(what: string, holds: RegExp | ((text: string) => boolean)): Schema {
  const check: ValueCheck<string> = (text, flag) => {
    if (text !== '' && !(holds instanceof RegExp ? holds.test(text) : holds(text)))
      flag([], `is ${quote(text)}. It must be ${what}.`);
  };
  return { checks: [check] };
}

export function exactlyOne<T>(...keys: (keyof T & string)[]): ValueCheck<T> {
  return (map, flag) => {
    if (keys.filter((key) => map[key] !== undefined).length !== 1)
      flag([], `needs exactly one of ${series(keys, 'and')}.`);
  };
}

const notNegative: ValueCheck<string | number> = (quantity, flag) => {
  if (amountOf(quantity) < 0) flag([], `is ${quantity}. It cannot be negative.`);
};

export const AMOUNT: Schema = { checks: [notNegative] };
export const USER_ID: Schema = { minimum: 0, maximum: 2 ** 31 - 1 };
export const LABEL_KEY = textThatIs("a label's key, such as topology.kubernetes.io/zone", isLabelKey);
export const DATA_KEY = textThatIs('a key of at most 253 letters, digits, dashes, dots and underscores', isDataKey);
export const RELATIVE_PATH = textThatIs(
  'a relative path with no ".."',
  (path) => !path.startsWith('/') && !path.split('/').includes('..'),
);
