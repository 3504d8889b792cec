import { mapChildren, type Schema } from '../../src/kube/schema/schema';

/** Every schema with a `typeName` at or below the roots. */
export function namedSchemas(roots: Iterable<Schema>): Map<string, Schema> {
  const found = new Map<string, Schema>();
  const visit = (schema: Schema): Schema => {
    if (schema.typeName !== undefined) {
      if (found.has(schema.typeName)) return schema;
      found.set(schema.typeName, schema);
    } else if (schema.tsType !== undefined) {
      return schema;
    }
    return mapChildren(schema, visit);
  };
  for (const root of roots) visit(root);
  return found;
}

function docComment({ description, default: byDefault }: Schema, pad: string): string {
  const lines = [description, byDefault === undefined ? undefined : `@default ${JSON.stringify(byDefault)}`]
    .filter((line) => line !== undefined)
    .map((line) => line.replaceAll('*/', '*\\/'));
  if (lines.length < 2) return lines.map((line) => `${pad}/** ${line} */\n`).join('');
  return `${pad}/**\n${lines.map((line) => `${pad} * ${line}\n`).join('')}${pad} */\n`;
}

function fieldsType({ properties = {}, required = [] }: Schema, pad: string): string {
  const inner = `${pad}  `;
  const fields = Object.entries(properties).map(
    ([name, field]) =>
      `${docComment(field, inner)}${inner}readonly ${name}${required.includes(name) ? '' : '?'}: ${typeOf(field, inner)};\n`,
  );
  return `{\n${fields.join('')}${pad}}`;
}

function listType({ items = {}, minItems = 0 }: Schema, pad: string): string {
  const item = typeOf(items, pad);
  const many = /^[\w.]+$/.test(item) ? `${item}[]` : `(${item})[]`;
  return minItems > 0 ? `readonly [${item}, ...${many}]` : `readonly ${many}`;
}

function structureOf(schema: Schema, pad: string): string {
  if (schema.tsType !== undefined) return schema.tsType;
  if (schema.anyOf) return [...new Set(schema.anyOf.map((branch) => typeOf(branch, pad)))].join(' | ');
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.properties) return fieldsType(schema, pad);
  if (schema.type === 'array') return listType(schema, pad);
  if (schema.type !== 'object') return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
  const values = typeof schema.additionalProperties === 'object' ? typeOf(schema.additionalProperties, pad) : 'unknown';
  return `Readonly<Record<string, ${values}>>`;
}

function typeOf(schema: Schema, pad: string): string {
  return schema.typeName ?? structureOf(schema, pad);
}

/**
 * A module that declares the named types at and below the roots, with their descriptions as hover text.
 * `elsewhere` lists, by module, the names to import in place of declaring them.
 */
export function typeModule(
  roots: Iterable<Schema>,
  elsewhere: Readonly<Record<string, Iterable<string>>> = {},
): string {
  const modules = Object.entries(elsewhere).map(([path, names]) => ({ path, names: [...names].sort() }));
  const body = [...namedSchemas(roots)]
    .filter(([name]) => !modules.some(({ names }) => names.includes(name)))
    .map(([name, schema]) => {
      const structure = structureOf(schema, '');
      const declaration = schema.properties ? `interface ${name} ${structure}` : `type ${name} = ${structure};`;
      return `${docComment({ ...schema, default: undefined }, '')}export ${declaration}\n`;
    })
    .join('\n');
  const code = body.replace(/\/\*\*[^]*?\*\/|"[^"\n]*"/g, '');
  const imports = modules.map(({ path, names }) => {
    const used = names.filter((name) => new RegExp(`\\b${name}\\b`).test(code));
    return used.length > 0 ? `import type { ${used.join(', ')} } from '${path}';\n` : '';
  });
  return imports.length > 0 ? `${imports.join('')}\n${body}` : body;
}
