import type { PathStep } from '../../../data/findings/place';
import { grouped } from '../../../data/findings/wording';
import { LIMITS } from '../../../data/limits';
import { isData, isList } from '../../../data/values';
import { looksRounded, TOO_MANY_DIGITS } from './scalars';
import { ParseError, type ParsedDocument } from './text';

interface ExpandedSize {
  readonly values: number;
  readonly depth: number;
}

/** A long text counts as several values, or a few aliases of it could fill a disk. */
const CHARACTERS_PER_VALUE = 64;

export const expansionLimit = (written: number): number => Math.max(LIMITS.aliasValues, LIMITS.aliasFactor * written);

export const TOO_DEEP = `The file nests more than ${LIMITS.depth} deep, or holds itself. Flatten it.`;
export const TOO_LARGE = `Shared values expand this file past ${grouped(LIMITS.aliasValues)} values, and to over ${LIMITS.aliasFactor} times those written. Use instanceDefaults for what instances share.`;

/**
 * Refuses a file whose shared parts would expand past the limits, without expanding them. `written` counts the
 * values in a YAML file. A script has no such count, and its numbers are checked here, since it may have computed them.
 */
export function checkExpansion(documents: readonly ParsedDocument[], written?: number): void {
  const extents = new Map<unknown, ExpandedSize>();
  const path: PathStep[] = [];
  let distinct = 0;
  const refuse = (message: string, rule: ParseError['rule'] = 'limit-exceeded'): never => {
    const position = documents[Number(path[0])]?.source.locate(path.slice(1));
    throw new ParseError(message, position ?? { line: 1 }, rule);
  };

  function measure(value: unknown): ExpandedSize {
    distinct++;
    if (typeof value === 'string') return { values: 1 + Math.floor(value.length / CHARACTERS_PER_VALUE), depth: 0 };
    if (written === undefined && looksRounded(value)) refuse(TOO_MANY_DIGITS, 'parse-error');
    if (!isData(value) && !isList(value)) return { values: 1, depth: 0 };
    const known = extents.get(value);
    if (path.length + (known?.depth ?? 0) > LIMITS.depth) refuse(TOO_DEEP);
    if (known) return known;
    const extent = { values: 1, depth: 0 };
    for (const [key, child] of Object.entries(value)) {
      path.push(isList(value) ? Number(key) : key);
      const { values, depth } = measure(child);
      path.pop();
      extent.values += values;
      extent.depth = Math.max(extent.depth, depth + 1);
    }
    extents.set(value, extent);
    return extent;
  }

  const roots = documents.map(({ value }) => value);
  if (measure(roots).values > expansionLimit(written ?? distinct)) refuse(TOO_LARGE);
}
