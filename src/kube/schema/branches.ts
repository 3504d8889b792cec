import { series } from '../../data/findings/wording';
import { oncePer } from '../../data/memoize';
import { isData, type Data } from '../../data/values';
import { hasType } from './keywords';
import { fieldOf, type Schema } from './schema';

/** The branches of a union, with those of unions inside it. */
export function branchesOf(schema: Schema): readonly Schema[] {
  return schema.anyOf?.flatMap(branchesOf) ?? [schema];
}

/** Two for each key that the branch knows, and one if none of its required keys is missing. */
function fit(value: Data, branch: Schema): number {
  let matching = 0;
  for (const key in value) if (fieldOf(branch, key)) matching++;
  return matching * 2 + (branch.required?.some((key) => !(key in value)) ? 0 : 1);
}

/** Keys of the other shapes become known here, so that a mix of two shapes gets a message that says so. */
function withRivalKeys(chosen: Schema, shapes: readonly Schema[], value: Data): Schema {
  const own = Object.keys(value).filter((key) => fieldOf(chosen, key));
  const allKeys = Object.assign({}, ...shapes.map((shape) => shape.properties)) as Record<string, Schema>;
  if (own.length === 0) return { ...chosen, properties: allKeys };
  const companions = Object.keys(chosen.properties ?? {}).filter((key) => !own.includes(key));
  const instead = companions.length > 0 ? `To narrow this one, write ${series(companions, 'or')}.` : 'Remove it.';
  const fix = `It cannot stand beside ${series(own, 'and')}. ${instead} As an item of its own it would add access.`;
  return { ...chosen, nonFields: Object.fromEntries(Object.keys(allKeys).map((key) => [key, fix])) };
}

const flattened = oncePer(branchesOf);
const shapesOf = oncePer((union: Schema) => flattened(union).filter(({ type }) => hasType({}, type)));

/** The branch that a value was meant to be: by its type, and among maps by its keys. */
export function chooseBranch(value: unknown, union: Schema): Schema | undefined {
  if (!isData(value)) return flattened(union).find((branch) => hasType(value, branch.type));
  const shapes = shapesOf(union);
  if (shapes.length < 2) return shapes[0];
  const fits = shapes.map((shape) => fit(value, shape));
  const best = shapes[fits.indexOf(Math.max(...fits))];
  return best && (Object.keys(value).every((key) => fieldOf(best, key)) ? best : withRivalKeys(best, shapes, value));
}
