import type { Severity } from '../../../../data/findings/finding';
import type { Path } from '../../../../data/findings/place';
import { quote, series } from '../../../../data/findings/wording';
import { isLabelKey } from '../../../../kube/names';
import { amountOf } from '../../../../kube/schema/formats';
import { enumMessage } from '../../../../kube/schema/keywords';

// What the API server demands of a built-in kind, beyond the types that the instance's CRD checks.

export interface Refusal {
  readonly path: Path;
  /** Follows the path: what is wrong, and the fix. */
  readonly fault: string;

  readonly severity?: Severity;
}

export type Limit<T> = (value: T) => readonly Refusal[];

const NONE: readonly Refusal[] = [];

export const refuseIf = (condition: unknown, fault: string, ...path: Path): readonly Refusal[] =>
  condition ? [{ path, fault }] : NONE;

/** For what only some Kubernetes versions refuse. */
export const warnIf = (condition: unknown, fault: string, ...path: Path): readonly Refusal[] =>
  condition ? [{ path, fault, severity: 'warning' }] : NONE;

const below = (step: string | number, refusals: readonly Refusal[]): readonly Refusal[] =>
  refusals.length === 0 ? NONE : refusals.map((refusal) => ({ ...refusal, path: [step, ...refusal.path] }));

const joined = (first: readonly Refusal[], second: readonly Refusal[]): readonly Refusal[] =>
  second.length === 0 ? first : [...first, ...second];

/** Limits on the fields that are set, and then on the map as a whole. */
export function fields<T extends object>(
  limits: NoInfer<{ readonly [Key in keyof T]?: Limit<NonNullable<T[Key]>> }>,
  ...ofWhole: Limit<NoInfer<T>>[]
): Limit<T> {
  return (map) => {
    let refusals = NONE;
    for (const limit of ofWhole) refusals = joined(refusals, limit(map));
    for (const key in map) {
      if (!Object.hasOwn(limits, key)) continue;
      const value = map[key];
      if (value !== undefined && value !== null) refusals = joined(refusals, below(key, limits[key]?.(value) ?? NONE));
    }
    return refusals;
  };
}

export function each<T>(limit: Limit<NoInfer<T>>): Limit<readonly T[]> {
  return (items) => items.flatMap((item, index) => below(index, limit(item)));
}

export function both<T>(first: Limit<NoInfer<T>>, second: Limit<NoInfer<T>>): Limit<T> {
  return (value) => joined(first(value), second(value));
}

/** Go reads empty text as a field that is not set. */
export function oneOf(...allowed: string[]): Limit<string> {
  return (value) => {
    const fault = value === '' ? undefined : enumMessage(value, allowed);
    return refuseIf(fault, fault ?? '');
  };
}

export function matching(holds: RegExp | ((text: string) => boolean), what: string): Limit<string> {
  return (text) =>
    text === '' || (holds instanceof RegExp ? holds.test(text) : holds(text))
      ? NONE
      : [{ path: [], fault: `is ${quote(text)}. It must be ${what}.` }];
}

export function between(least: number, most = Infinity): Limit<number> {
  const range = most === Infinity ? `at least ${least}` : `from ${least} to ${most}`;
  return (value) => refuseIf(value < least || value > most, `is ${value}. It must be ${range}.`);
}

/** Fields that cannot be left out or empty. */
export function needs<T extends object>(...keys: NoInfer<keyof T & string>[]): Limit<T> {
  return (map) =>
    keys.flatMap((key) => refuseIf(Object.keys(map[key] ?? '').length === 0, 'is empty or missing. Set it.', key));
}

export function exactlyOne<T extends object>(...keys: NoInfer<keyof T & string>[]): Limit<T> {
  const fault = `needs exactly one of ${series(keys, 'and')}.`;
  return (map) => refuseIf(keys.filter((key) => map[key] !== undefined).length !== 1, fault);
}

/** A list in which no two items have the same values under these keys. */
export function distinct<T>(...keys: NoInfer<keyof T & string>[]): Limit<readonly T[]> {
  const fault = `has the same ${series(keys, 'and')} as an earlier item. Change or remove one.`;
  return (items) =>
    items.flatMap((item, index) =>
      refuseIf(
        keys.some((key) => item[key]) &&
          items.findIndex((other) => keys.every((key) => other[key] === item[key])) < index,
        fault,
        index,
      ),
    );
}

export const notBlank: Limit<string> = (text) => refuseIf(text === '', 'is empty. Fill it in, or remove it.');

export const notNegative: Limit<string | number> = (quantity) =>
  refuseIf(amountOf(quantity) < 0, `is ${quantity}. It cannot be negative.`);

export const userId = between(0, 2 ** 31 - 1);

export const labelKey = matching(isLabelKey, "a label's key, such as topology.kubernetes.io/zone");

export const isDataKey = (text: string): boolean => /^(?!\.$|\.\.)[\w.-]{1,253}$/.test(text);

export const dataKey = matching(isDataKey, 'a key of at most 253 letters, digits, dashes, dots and underscores');

export const relativePath = matching(
  (path) => !path.startsWith('/') && !path.split('/').includes('..'),
  'a relative path with no ".."',
);

export function when<T>(holds: (value: NoInfer<T>) => unknown, limit: Limit<NoInfer<T>>): Limit<T> {
  return (value) => (holds(value) ? limit(value) : NONE);
}

/** The operator builds nothing from a feature that is off. */
export function whenEnabled<T extends { readonly enabled?: boolean }>(
  limit: Limit<NoInfer<T>>,
  byDefault = false,
): Limit<T> {
  return when<T>(({ enabled = byDefault }) => enabled, limit);
}
