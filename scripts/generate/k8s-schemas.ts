import { compareText } from '../../src/data/values';
import type { Schema } from '../../src/kube/schema/schema';
import { INT64_FIELDS, MARKERS, OPAQUE_TYPES, OPTIONAL_FIELDS, ROOT_TYPES } from './k8s-markers';
import { readKubernetesTypes, type FieldType } from './k8s-sources';

/** The schema of each Kubernetes type, each after those that it refers to. */
export function buildKubernetesSchemas(): ReadonlyMap<string, Schema> {
  const types = readKubernetesTypes();
  const schemas = new Map<string, Schema>();

  function fieldSchema(type: FieldType, field: string): Schema {
    if (typeof type === 'object') {
      const element = fieldSchema(type.of, field);
      if (type.kind === 'map') return { type: 'object', additionalProperties: element };
      return { type: 'array', items: element, 'x-kubernetes-list-type': 'atomic' };
    }
    if (type === 'string' || type === 'boolean') return { type };
    if (type === 'number') return { type: 'integer', format: INT64_FIELDS.has(field) ? 'int64' : 'int32' };
    return OPAQUE_TYPES[type] ?? schemas.get(type) ?? addType(type);
  }

  function addType(typeName: string): Schema {
    const fields = types.get(typeName)?.toSorted((a, b) => compareText(a.name, b.name));
    if (!fields?.length) throw new Error(`No package defines the Kubernetes type ${typeName}.`);
    const properties = fields.map(({ name, type }): [string, Schema] => {
      const marker = MARKERS[`${typeName}.${name}`];
      return [name, marker ? { ...fieldSchema(type, name), ...marker } : fieldSchema(type, name)];
    });
    const required = fields
      .filter(({ name, optional }) => !optional && !OPTIONAL_FIELDS.has(`${typeName}.${name}`))
      .map(({ name }) => name);
    const schema: Schema = {
      typeName,
      type: 'object',
      ...(required.length > 0 && { required }),
      ...MARKERS[typeName],
      properties: Object.fromEntries(properties),
    };
    schemas.set(typeName, schema);
    return schema;
  }

  for (const name of [...ROOT_TYPES, 'Condition']) fieldSchema(name, '');
  return schemas;
}

/** A module with one constant a type, in which a type that is used twice is one object. */
export function kubernetesSchemaModule(schemas: ReadonlyMap<string, Schema>): string {
  const reference = (_key: string, value: Schema): unknown => (value.typeName ? `<<${value.typeName}>>` : value);
  const source = (value: unknown): string => JSON.stringify(value, reference).replace(/"<<(\w+)>>"/g, '$1');
  const lines = (record: object, pad: string): string =>
    Object.entries(record)
      .map(([key, value]) => `${pad}${JSON.stringify(key)}: ${source(value)},\n`)
      .join('');
  const constants = [...schemas].map(
    ([name, { properties = {}, ...keywords }]) =>
      `export const ${name}: Schema = {\n${lines(keywords, '  ')}  "properties": {\n${lines(properties, '    ')}  },\n};\n`,
  );
  return ["import type { Schema } from '../src/kube/schema/schema';\n", ...constants].join('\n');
}
