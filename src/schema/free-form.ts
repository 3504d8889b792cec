import { LIMITS } from '../findings/limits';
import { describeType, isData, isList } from './data';
import { INVALID, type Walk } from './walk';

export const LONE_SURROGATE = /\p{Surrogate}/u;

/** Ends the whole walk: a value that holds itself would otherwise be reported along every path into it. */
export class TooDeep extends Error {}

/** A copy of a value that has no schema. It may be anything that JSON can hold, nulls included. */
export function checkFreeForm(value: unknown, walk: Walk): unknown {
  if (typeof value === 'string') {
    return LONE_SURROGATE.test(value)
      ? walk.fail('invalid-value', 'is not valid Unicode: it has half a surrogate pair.')
      : value;
  }
  if (value === null || value === undefined || typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (!isList(value) && !isData(value)) {
    return walk.fail('invalid-value', `is ${describeType(value)} that JSON cannot hold. Write plain data.`);
  }
  if (walk.path.length > LIMITS.depth) throw new TooDeep();
  const entries = Object.entries(value).map(([key, child]) => {
    const checkEntry = (): unknown => (checkFreeForm(key, walk) === INVALID ? INVALID : checkFreeForm(child, walk));
    return [key, walk.at(isList(value) ? Number(key) : key, checkEntry)] as const;
  });
  if (entries.some(([, child]) => child === INVALID)) return INVALID;
  return isList(value) ? entries.map(([, child]) => child ?? null) : Object.fromEntries(entries);
}
