import { formatPath, type Path } from '../../data/findings/place';
import { closest, counted, series } from '../../data/findings/wording';
import { oncePer, remembering } from '../../data/memoize';
import { textAt } from '../../data/values';
import type { Schema } from './schema';

const MAX_KEYS_TO_LIST = 8;
const MAX_PLACES_TO_LIST = 3;

/** The paths at which a key of this name is a field, with `[]` for a list's items and `*` for a map's. */
function* placesOf(key: string, schema: Schema, path: string): Generator<string> {
  for (const [name, child] of Object.entries(schema.properties ?? {})) {
    const childPath = path === '' ? name : `${path}.${name}`;
    if (name === key) yield childPath;
    yield* placesOf(key, child, childPath);
  }
  for (const branch of schema.anyOf ?? []) yield* placesOf(key, branch, path);
  if (schema.items) yield* placesOf(key, schema.items, `${path}[]`);
  if (typeof schema.additionalProperties === 'object') yield* placesOf(key, schema.additionalProperties, `${path}.*`);
}

/** Cached, since one mistake can repeat in every instance and each search walks the whole schema. */
const placesIn = oncePer((root: Schema) => remembering((key) => [...new Set(placesOf(key, root, ''))]));

/**
 * The places nearest to where the key was written, by steps up and then down. A common key such as `path` is a field
 * all over the schema, so for those only a place straight above or below counts.
 */
function nearestPlaces(key: string, root: Schema, parent: Path): string[] {
  const here = formatPath(parent)
    .replace(/\[\d+\]/g, '[]')
    .split('.')
    .filter(Boolean);
  const places = placesIn(root)(key);
  const distances = places.flatMap((place) => {
    const steps = place.split('.').slice(0, -1);
    const fork = steps.findIndex((step, index) => step !== here[index] && step !== '*');
    const shared = fork < 0 ? steps.length : fork;
    const [up, down] = [here.length - shared, steps.slice(shared)];
    const isInLine = down.length === 0 || (up === 0 && !down.slice(0, -1).join().includes('[]'));
    if (!isInLine && places.length > MAX_PLACES_TO_LIST) return [];
    // The path of a top-level key is only its name, which would read as the same key again.
    return { place: place === key ? `${key} ${counted(up, 'level')} up` : place, distance: up + down.length };
  });
  const least = Math.min(...distances.map(({ distance }) => distance));
  return distances.filter(({ distance }) => distance === least).map(({ place }) => place);
}

/** How to mend a key that `schema` lacks. `parent` is that schema's path below `root`. */
export function unknownFieldFix(key: string, schema: Schema, root: Schema, parent: Path): string {
  const known = Object.keys(schema.properties ?? {});
  const explained = textAt(schema.nonFields, [key]);
  if (explained !== undefined) return explained;
  if (key.includes('.') && known.includes(key.slice(0, key.indexOf('.'))))
    return 'Write each part as a key of its own.';
  const similar = closest(key, known);
  const places = nearestPlaces(key, root, parent).slice(0, MAX_PLACES_TO_LIST);
  if (places.length > 0) return `Did you mean ${series(similar === undefined ? places : [similar, ...places], 'or')}?`;
  if (similar !== undefined) return `Did you mean ${similar}?`;
  return known.length > 0 && known.length <= MAX_KEYS_TO_LIST
    ? `The keys here are ${series(known, 'and')}.`
    : 'Remove it.';
}
