import type * as AjvModule from 'ajv';
import { load } from '../../../config/load/on-demand';
import type { Path } from '../../../data/findings/place';
import { LIMITS } from '../../../data/limits';
import { oncePer } from '../../../data/memoize';
import { isData, isList, listAt, textAt, valueAt, type Data } from '../../../data/values';
import { holdsVariable, INCLUDE_KEY } from '../../../operator/agent';

// Ajv takes seconds to compile an agent's whole schema, and refuses its nested $defs. So it is given one node at a
// time, as a config reaches it, and the steps from node to node are taken here.

export type Mismatch = { readonly path: Path; readonly value: unknown } & (
  | { readonly kind: 'unknown'; readonly known: readonly string[] }
  | { readonly kind: 'missing' }
  | { readonly kind: 'type'; readonly allowed: readonly unknown[] }
  | { readonly kind: 'choice'; readonly allowed: readonly unknown[] }
  | { readonly kind: 'other'; readonly message: string }
);

const STEPPING_KEYWORDS = new Set([
  ...['properties', 'patternProperties', 'additionalProperties', 'items', 'additionalItems', 'required'],
  ...['allOf', 'anyOf', 'oneOf', '$ref', '$defs', 'definitions', '$schema', '$id'],
]);

let ajv: AjvModule.Ajv | undefined;

const validatorOf = oncePer((node: Data): AjvModule.ValidateFunction => {
  const { Ajv } = load('ajv') as typeof AjvModule;
  ajv ??= new Ajv({ strict: false, validateSchema: false, validateFormats: false, meta: false });
  return ajv.compile(Object.fromEntries(Object.entries(node).filter(([keyword]) => !STEPPING_KEYWORDS.has(keyword))));
});

function ownMismatch(node: Data, value: unknown, path: Path): Mismatch | undefined {
  const validate = validatorOf(node);
  const error = validate(value) ? undefined : validate.errors?.[0];
  if (!error) return undefined;
  const { keyword, propertyName, message = 'is not valid' } = error;
  if (propertyName !== undefined)
    return { kind: 'other', path: [...path, propertyName], value, message: `is a key that ${message}` };
  if (keyword === 'type' && node.type) return { kind: 'type', path, value, allowed: [node.type].flat() };
  // The agent fills the variable in before it checks the text.
  if (holdsVariable(value)) return undefined;
  if (isList(node.enum) || 'const' in node)
    return { kind: 'choice', path, value, allowed: isList(node.enum) ? node.enum : [node.const] };
  return { kind: 'other', path, value, message };
}

/** The mismatches of the branch that the value was most likely meant for, or none if any branch takes it. */
function unionMismatches(branches: readonly Mismatch[][], value: unknown, path: Path): Mismatch[] {
  const isHere = (mismatch: Mismatch): boolean => mismatch.path.length === path.length;
  const shaped = branches.filter(
    (mismatches) => !mismatches.some((mismatch) => isHere(mismatch) && 'allowed' in mismatch),
  );
  // A wrong constant one step down, such as `source`, tells that another branch was meant.
  const weight = (mismatches: readonly Mismatch[]): number =>
    mismatches.length + 100 * mismatches.filter((f) => f.kind === 'choice' && f.path.length === path.length + 1).length;
  const [best] = shaped.sort((a, b) => weight(a) - weight(b));
  if (best) return best.map((mismatch) => (mismatch.kind === 'choice' ? joined(mismatch, shaped.flat()) : mismatch));
  const all = branches.flat();
  const first = all.find(({ kind }) => kind === 'choice') ?? all.find(({ kind }) => kind === 'type');
  return first && 'allowed' in first ? [joined({ ...first, value }, all)] : [];
}

/** The mismatch, widened to list what any of the branches allows at its path. */
function joined(mismatch: Extract<Mismatch, { allowed: unknown }>, others: readonly Mismatch[]): Mismatch {
  const alike = others.filter(({ kind, path }) => kind === mismatch.kind && path.join() === mismatch.path.join());
  return { ...mismatch, allowed: [...new Set(alike.flatMap((other) => ('allowed' in other ? other.allowed : [])))] };
}

function mapMismatches(node: Data, map: Data, path: Path, outer: readonly Data[]): Mismatch[] {
  const properties = isData(node.properties) ? node.properties : {};
  const patterns = Object.entries(isData(node.patternProperties) ? node.patternProperties : {});
  const present = Object.entries(map).flatMap(([key, value]): Mismatch[] => {
    if (key === INCLUDE_KEY) return [];
    const child =
      valueAt(properties, [key]) ??
      patterns.find(([pattern]) => new RegExp(pattern, 'u').test(key))?.[1] ??
      node.additionalProperties;
    return child === false
      ? [{ kind: 'unknown', path: [...path, key], value, known: Object.keys(properties) }]
      : mismatchesOf(child, value, [...path, key], outer);
  });
  // The schema describes a config whose defaults are filled in, so a required key with a default may be left out.
  const missing = listAt(node, ['required'])
    .map(String)
    .filter((key) => !Object.hasOwn(map, key) && valueAt(properties, [key, 'default']) === undefined)
    .map((key): Mismatch => ({ kind: 'missing', path: [...path, key], value: undefined }));
  return INCLUDE_KEY in map ? present : [...present, ...missing];
}

/** Follows a `$ref`. A plugin's schema is pasted in whole, so its `#` means the nearest enclosing node that has the target. */
function referenced(reference: string, outer: readonly Data[]): unknown {
  const pointer = reference.split('/').slice(1);
  const target = outer.map((node) => valueAt(node, pointer)).findLast((found) => found !== undefined);
  if (target === undefined || !reference.startsWith('#')) throw new Error(`its $ref ${reference} leads nowhere`);
  return target;
}

function mismatchesOf(node: unknown, value: unknown, path: Path, around: readonly Data[]): Mismatch[] {
  if (!isData(node) || around.length > LIMITS.depth) return [];
  // An included file may hold a value of any type.
  if (isData(value) && INCLUDE_KEY in value && Object.keys(value).length === 1) return [];
  const own = ownMismatch(node, value, path);
  if (own && 'allowed' in own) return [own];

  const outer = [...around, node];
  const against = (other: unknown): Mismatch[] => mismatchesOf(other, value, path, outer);
  const reference = textAt(node, ['$ref']);
  const itemAt = (index: number): unknown =>
    isList(node.items) ? (node.items[index] ?? node.additionalItems) : node.items;
  return [
    ...(own ? [own] : []),
    ...(isData(value) ? mapMismatches(node, value, path, outer) : []),
    ...(isList(value)
      ? value.flatMap((item, index) => mismatchesOf(itemAt(index), item, [...path, index], outer))
      : []),
    ...(reference === undefined ? [] : against(referenced(reference, outer))),
    ...listAt(node, ['allOf']).flatMap(against),
    ...['anyOf', 'oneOf'].flatMap((keyword) => unionMismatches(listAt(node, [keyword]).map(against), value, path)),
  ];
}

/** What the agent would refuse in a config, as far as its JSON Schema tells. Throws if the schema is broken. */
export function schemaMismatches(schema: Data, config: Data): Mismatch[] {
  return mismatchesOf(schema, config, [], []);
}
