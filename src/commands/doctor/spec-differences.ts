import { isDeepStrictEqual } from 'node:util';
import type { Path } from '../../data/findings/place';
import { distinct } from '../../data/groups';
import { isData, isList, valueAt } from '../../data/values';
import { amountOf } from '../../kube/schema/formats';
import { schemaAt, type Schema } from '../../kube/schema/schema';

/** The schema of one entry of a map. Undefined where the API server would prune that entry. */
function entrySchema(schema: Schema, key: string): Schema | undefined {
  const { additionalProperties: others, 'x-kubernetes-preserve-unknown-fields': keepsAll } = schema;
  if (typeof others === 'object') return schemaAt(schema, [key]) ?? others;
  return schemaAt(schema, [key]) ?? (others || keepsAll ? { 'x-kubernetes-preserve-unknown-fields': true } : undefined);
}

/** The fields of a value that a CRD with this schema drops. */
export function prunedPaths(value: unknown, schema: Schema, path: Path = []): Path[] {
  const { items } = schema;
  if (isList(value)) return items ? value.flatMap((item, index) => prunedPaths(item, items, [...path, index])) : [];
  return Object.entries(isData(value) ? value : {}).flatMap(([key, child]) => {
    const field = entrySchema(schema, key);
    return field ? prunedPaths(child, field, [...path, key]) : [[...path, key]];
  });
}

/** The operator writes a quantity back in its shortest form: `1` for `1000m`, and `0` for none. */
const amountOrZero = (quantity: unknown): number =>
  typeof quantity === 'string' || typeof quantity === 'number' ? amountOf(quantity) : 0;

function isSameScalar(written: unknown, live: unknown, schema: Schema): boolean {
  if (schema['x-kubernetes-int-or-string'] && schema.pattern)
    return Object.is(amountOrZero(written), amountOrZero(live));
  // The operator's update leaves out false, 0 and empty text.
  return written === live || (live === undefined && !written);
}

/** Where a live spec means something else than the written one. Defaults and empty maps that it gained do not count. */
export function differingPaths(writtenValue: unknown, liveValue: unknown, schema: Schema, path: Path = []): Path[] {
  const [written, live] = [writtenValue ?? schema.default, liveValue ?? schema.default];
  if (isDeepStrictEqual(written, live)) return [];
  const { properties, additionalProperties, items } = schema;
  if (items) {
    const [first = [], second = []] = [written, live].map((list) => (isList(list) ? list : []));
    if (first.length !== second.length) return [path];
    return first.flatMap((item, index) => differingPaths(item, second[index], items, [...path, index]));
  }
  const isSelector = schema['x-kubernetes-map-type'] === 'atomic';
  if (properties && !(isSelector && (written === undefined || live === undefined))) {
    return distinct([written, live].flatMap((map) => Object.keys(map ?? {}))).flatMap((key) =>
      differingPaths(valueAt(written, [key]), valueAt(live, [key]), entrySchema(schema, key) ?? {}, [...path, key]),
    );
  }
  if (additionalProperties || schema['x-kubernetes-preserve-unknown-fields']) {
    return differingEntries(written ?? {}, live ?? {}, additionalProperties, path);
  }
  return isSameScalar(written, live, schema) ? [] : [path];
}

/** In a map of the user's own keys, an entry that is false or empty is an entry like any other. */
function differingEntries(written: unknown, live: unknown, values: Schema | boolean | undefined, path: Path): Path[] {
  if (!isData(written) || !isData(live)) return isDeepStrictEqual(written, live) ? [] : [path];
  return distinct([...Object.keys(written), ...Object.keys(live)]).flatMap((key) => {
    const [first, second] = [valueAt(written, [key]), valueAt(live, [key])];
    return typeof values === 'object' && first !== undefined && second !== undefined
      ? differingPaths(first, second, values, [...path, key])
      : differingEntries(first, second, undefined, [...path, key]);
  });
}
