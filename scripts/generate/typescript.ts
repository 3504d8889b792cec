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

/** Where a module's types stand. `whenAbsent` is what leaving a field out means, unless its schema says. */
interface Context {
  readonly pad: string;
  readonly whenAbsent: string;
}

function defaultOf({ default: value, whenAbsent }: Schema, context: Context): string {
  return `@default ${value === undefined || whenAbsent ? `- ${whenAbsent ?? context.whenAbsent}` : JSON.stringify(value)}`;
}

function docComment(pad: string, description: string | undefined, tag?: string): string {
  const lines = [description, tag].filter((line) => line !== undefined).map((line) => line.replaceAll('*/', '*\\/'));
  if (lines.length < 2) return lines.map((line) => `${pad}/** ${line} */\n`).join('');
  return `${pad}/**\n${lines.map((line) => `${pad} * ${line}\n`).join('')}${pad} */\n`;
}

function fieldsType({ properties = {}, required = [] }: Schema, context: Context): string {
  const pad = `${context.pad}  `;
  const fields = Object.entries(properties).map(([name, field]) => {
    const isOptional = !required.includes(name);
    const comment = docComment(pad, field.description, isOptional ? defaultOf(field, context) : undefined);
    return `${comment}${pad}readonly ${name}${isOptional ? '?' : ''}: ${typeOf(field, { ...context, pad })};\n`;
  });
  return `{\n${fields.join('')}${context.pad}}`;
}

function listType({ items = {}, minItems = 0 }: Schema, context: Context): string {
  const item = typeOf(items, context);
  const many = /^[\w.]+$/.test(item) ? `${item}[]` : `(${item})[]`;
  return minItems > 0 ? `readonly [${item}, ...${many}]` : `readonly ${many}`;
}

function structureOf(schema: Schema, context: Context): string {
  if (schema.tsType !== undefined) return schema.tsType;
  if (schema.anyOf) return [...new Set(schema.anyOf.map((branch) => typeOf(branch, context)))].join(' | ');
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.properties) return fieldsType(schema, context);
  if (schema.type === 'array') return listType(schema, context);
  if (schema.type !== 'object') return schema.type === 'integer' ? 'number' : (schema.type ?? 'unknown');
  const values =
    typeof schema.additionalProperties === 'object' ? typeOf(schema.additionalProperties, context) : 'unknown';
  return `Readonly<Record<string, ${values}>>`;
}

function typeOf(schema: Schema, context: Context): string {
  return schema.typeName ?? structureOf(schema, context);
}

/**
 * A module that declares the named types at and below the roots, with their descriptions as hover text.
 * `elsewhere` lists, by module, the names to import in place of declaring them.
 */
export function typeModule(
  roots: Iterable<Schema>,
  whenAbsent: string,
  elsewhere: Readonly<Record<string, Iterable<string>>> = {},
): string {
  const modules = Object.entries(elsewhere).map(([path, names]) => ({ path, names: [...names].sort() }));
  const body = [...namedSchemas(roots)]
    .filter(([name]) => !modules.some(({ names }) => names.includes(name)))
    .map(([name, schema]) => {
      const structure = structureOf(schema, { pad: '', whenAbsent });
      const declaration = schema.properties ? `interface ${name} ${structure}` : `type ${name} = ${structure};`;
      return `${docComment('', schema.description)}export ${declaration}\n`;
    })
    .join('\n');
  const code = body.replace(/\/\*\*[^]*?\*\/|"[^"\n]*"/g, '');
  const imports = modules.map(({ path, names }) => {
    const used = names.filter((name) => new RegExp(`\\b${name}\\b`).test(code));
    return used.length > 0 ? `import type { ${used.join(', ')} } from '${path}';\n` : '';
  });
  return imports.length > 0 ? `${imports.join('')}\n${body}` : body;
}
