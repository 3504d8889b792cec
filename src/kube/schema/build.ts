import type { ConstraintName } from './constraints';
import type { Schema } from './schema';

type Fields = Readonly<Record<string, Schema>>;

export function object(description: string, properties: Fields, more: Schema = {}): Schema {
  return { type: 'object', description, properties, ...more };
}

export function text(description: string, more: Schema = {}): Schema {
  return { type: 'string', description, ...more };
}

/** Text in a format that OpenAPI cannot state. */
export function formatted(description: string, constraint: ConstraintName, more: Schema = {}): Schema {
  return text(description, { constraint, ...more });
}

export function choice(description: string, values: readonly string[], byDefault?: string): Schema {
  return text(description, { enum: values, ...(byDefault !== undefined && { default: byDefault }) });
}

export function flag(description: string, byDefault?: boolean): Schema {
  return { type: 'boolean', description, ...(byDefault !== undefined && { default: byDefault }) };
}

export function int32(description: string, more: Schema = {}): Schema {
  return { type: 'integer', format: 'int32', description, ...more };
}

export function int64(description: string, more: Schema = {}): Schema {
  return { type: 'integer', format: 'int64', description, ...more };
}

export function portNumber(description: string, more: Schema = {}): Schema {
  return int32(description, { minimum: 1, maximum: 65535, ...more });
}

export function list(description: string, items: Schema, more: Schema = {}): Schema {
  return { type: 'array', description, items, ...more };
}

export function textList(description: string, constraint?: ConstraintName, more: Schema = {}): Schema {
  return list(description, { type: 'string', ...(constraint && { constraint }) }, more);
}

export function map(description: string, values: Schema, more: Schema = {}): Schema {
  return { type: 'object', description, additionalProperties: values, ...more };
}

export function labels(description: string, more: Schema = {}): Schema {
  return map(description, { type: 'string', constraint: 'labelValue' }, { keyConstraint: 'labelKey', ...more });
}

/** Controllers put templates of their own in annotations, so a `${NAME}` there may be meant. */
export function annotations(description: string): Schema {
  return map(description, { type: 'string' }, { keyConstraint: 'annotationKey', variables: 'suspect' });
}

/** Any JSON object, kept as it is written. */
export function freeForm(description: string): Schema {
  return { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true };
}

/** A shared schema, described for one place where it is used. */
export function whenAbsent(meaning: string, schema: Schema): Schema {
  return { ...schema, whenAbsent: meaning };
}

export function described(description: string, schema: Schema, more: Schema = {}): Schema {
  return { ...schema, description, ...more };
}

/** Marks a list whose items are told apart by some of their fields. */
export function keyedBy(...keys: string[]): Schema {
  return { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys };
}

/** Marks a list that holds no value twice. */
export const DISTINCT: Schema = { 'x-kubernetes-list-type': 'set' };

/** Leaves the content of a value for another schema to check later. */
export function deferred(schema: Schema): Schema {
  return { ...schema, deferred: true };
}
