import type { PathStep } from '../../data/findings/place';
import { isData, isList, valueAt } from '../../data/values';
import { hasType } from './keywords';
import { fieldOf, type Schema } from './schema';

// What a schema makes of a value when nothing is to be reported.

/** The schema of a value's field or item. */
export function schemaBelow(schema: Schema, step: PathStep): Schema | undefined {
  if (typeof step === 'number') return schema.items;
  const { additionalProperties: others } = schema;
  return fieldOf(schema, step) ?? (typeof others === 'object' ? others : undefined);
}

/** The value as the API server stores it. A default applies only below an object that is present. */
export function withDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (isList(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isData(value)) return value;
  const keys = new Set([...Object.keys(value), ...Object.keys(schema.properties ?? {})]);
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const [field, written] = [schemaBelow(schema, key), valueAt(value, [key])];
      const child = written === undefined ? field?.default : written;
      return child === undefined ? [] : [[key, withDefaults(child, field)]];
    }),
  );
}

/** Makes unvalidated data safe to read as the schema's type, by leaving out each field and item of another type. */
export function wellTyped(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (value === null || !hasType(value, schema.type)) return undefined;
  if (isList(value)) return value.map((item) => wellTyped(item, schema.items)).filter((item) => item !== undefined);
  if (!isData(value)) return value;
  const fields = Object.entries(value).map(([key, child]) => [key, wellTyped(child, schemaBelow(schema, key))]);
  return Object.fromEntries(fields.filter(([, child]) => child !== undefined));
}
