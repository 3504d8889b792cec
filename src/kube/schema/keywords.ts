import { didYouMean } from '../../data/findings/suggest';
import { counted, quote, series } from '../../data/findings/wording';
import { describeType, isData, isList, valueAt } from '../../data/values';
import { schemaAt, type Schema } from './schema';
import { INVALID } from './walk';

// Each function says what is wrong with one value, in words that follow its path, or nothing if it is fine.

const INT32_LIMIT = 2 ** 31;
const TYPE_WORDS = {
  object: 'a map',
  array: 'a list',
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
};

export function hasType(value: unknown, type: Schema['type']): boolean {
  if (type === 'object') return isData(value);
  if (type === 'array') return isList(value);
  if (type === 'integer') return Number.isSafeInteger(value);
  if (type === 'number') return Number.isFinite(value);
  return type === undefined || typeof value === type;
}

function typeFix(value: unknown, types: readonly Schema['type'][]): string {
  const isScalar = typeof value === 'number' || typeof value === 'boolean';
  if (isScalar && types.includes('string')) return ' Put it in quotes.';
  if (typeof value === 'string' && /^(true|false)$/i.test(value) && types.includes('boolean'))
    return ' Remove the quotes.';
  if (typeof value === 'string' && /^-?\d+$/.test(value) && types.includes('integer')) return ' Remove the quotes.';
  if (types.includes('array')) return ' Put a dash before each item, or brackets around them.';
  return isList(value) && types.includes('object') ? ' Remove the dashes before its keys.' : '';
}

/** Never quotes the value, which may be a secret. */
export function typeFault(value: unknown, types: readonly Schema['type'][]): string {
  const wanted = [...new Set(types)].flatMap((type) => (type ? [TYPE_WORDS[type]] : []));
  return `is ${describeType(value)}, and must be ${series(wanted, 'or')}.${typeFix(value, types)}`;
}

export function enumFault(value: unknown, allowed: readonly unknown[], fix?: string): string | undefined {
  if (allowed.includes(value)) return undefined;
  const words = allowed.map(String);
  return `is ${quote(String(value))}. ${fix ?? `It must be ${series(words, 'or')}.`}${didYouMean(String(value), words)}`;
}

export function numberFault(value: number, { minimum, maximum, format }: Schema): string | undefined {
  const least = minimum ?? (format === 'int32' ? -INT32_LIMIT : -Infinity);
  const most = maximum ?? (format === 'int32' ? INT32_LIMIT - 1 : Infinity);
  if (value < least) return `is ${value}. It must be at least ${least}.`;
  return value > most ? `is ${value}. It must be at most ${most}.` : undefined;
}

function sizeFault(size: number, unit: string, schema: Schema, least = 0, most = Infinity): string | undefined {
  if (size > most) return `has ${counted(size, unit)}. It may have at most ${most}.`;
  if (size >= least) return undefined;
  return `${size === 0 ? 'is empty' : 'is too short'}. ${schema.emptyFix ?? `It needs at least ${counted(least, unit)}.`}`;
}

const patterns = new Map<string, RegExp | undefined>();

/** What JavaScript would take without a word, and read otherwise than Go does. */
const GO_ONLY = /\[:\^?[a-z]+:\]|(?<!\\)(\\\\)*\\([AazpPQ]|x\{)/;

/** Undefined for a pattern in a Go syntax that JavaScript lacks. */
export function compiledPattern(pattern: string): RegExp | undefined {
  if (!patterns.has(pattern)) {
    try {
      patterns.set(pattern, GO_ONLY.test(pattern) ? undefined : new RegExp(pattern));
    } catch {
      patterns.set(pattern, undefined);
    }
  }
  return patterns.get(pattern);
}

export function textFault(value: string, schema: Schema): string | undefined {
  const { minLength, maxLength, pattern } = schema;
  if (pattern !== undefined && compiledPattern(pattern)?.test(value) === false) {
    return `is ${quote(value)}, which does not match ${pattern}.`;
  }
  if (minLength === undefined && maxLength === undefined) return undefined;
  return sizeFault(Array.from(value).length, 'character', schema, minLength, maxLength);
}

export function mapFault(size: number, schema: Schema): string | undefined {
  return sizeFault(size, 'key', schema, schema.minProperties, schema.maxProperties);
}

export function listFault(size: number, schema: Schema): string | undefined {
  return sizeFault(size, 'item', schema, schema.minItems, schema.maxItems);
}

/** Each item that repeats an earlier one, in a list that is a set or is keyed. */
export function repeatFaults(items: readonly unknown[], schema: Schema): { index: number; fault: string }[] {
  const keys = schema['x-kubernetes-list-map-keys'];
  if (items.length < 2 || (!keys && schema['x-kubernetes-list-type'] !== 'set')) return [];
  const keyValues = (item: unknown): unknown =>
    keys?.map((key) => valueAt(item, [key]) ?? schemaAt(schema.items, [key])?.default) ?? item;
  const firstSeen = new Map<string, number>();
  return items.flatMap((item, index) => {
    if (item === INVALID) return [];
    const identity = JSON.stringify(keyValues(item));
    const first = firstSeen.get(identity);
    if (first === undefined) firstSeen.set(identity, index);
    const what = keys ? `has the same ${series(keys, 'and')} as` : 'repeats';
    return first === undefined ? [] : [{ index, fault: `${what} item ${first}. Remove one of them.` }];
  });
}
