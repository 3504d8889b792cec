import { LIMITS } from '../../data/findings/limits';
import { grouped } from '../../data/findings/wording';
import { describeType, isData, isList, setKey, type Data } from '../../data/values';
import { INVALID, type Walk } from './walk';

export const LONE_SURROGATE = /\p{Surrogate}/u;

/** Ends the whole walk: a value that holds itself would otherwise be reported along every path into it. */
export class PastLimit extends Error {}

/** For all but a list and a map. */
export function checkScalar(value: unknown, walk: Walk): unknown {
  if (typeof value === 'string') {
    return LONE_SURROGATE.test(value)
      ? walk.fail('invalid-value', 'is not valid Unicode: it has half a surrogate pair.')
      : value;
  }
  if (value === null || value === undefined || typeof value === 'boolean' || Number.isFinite(value)) return value;
  return walk.fail('invalid-value', `is ${describeType(value)} that JSON cannot hold. Write plain data.`);
}

/** A copy of a value that has no schema. It may be anything that JSON can hold, nulls included. */
export function checkFreeForm(value: unknown, walk: Walk, seen = { values: 0 }): unknown {
  if (!isList(value) && !isData(value)) return checkScalar(value, walk);
  if (walk.path.length > LIMITS.depth)
    throw new PastLimit(`nests more than ${LIMITS.depth} deep, or holds itself. Flatten it.`);
  const keys = Object.keys(value);
  // A construct's props pass no reader that would have refused this.
  if ((seen.values += keys.length) > LIMITS.aliasValues)
    throw new PastLimit(`expands past ${grouped(LIMITS.aliasValues)} values, more than a cluster stores. Shorten it.`);
  const faultsBefore = walk.faults;
  const copy: unknown[] | Record<string, unknown> = isList(value) ? [] : {};
  for (const key of keys) {
    walk.path.push(isList(value) ? Number(key) : key);
    const child = checkScalar(key, walk) === INVALID ? INVALID : checkFreeForm((value as Data)[key], walk, seen);
    walk.path.pop();
    if (Array.isArray(copy)) copy.push(child ?? null);
    else setKey(copy, key, child);
  }
  return walk.faults > faultsBefore ? INVALID : copy;
}
