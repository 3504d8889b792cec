import type { Data } from '../data/values';

/** A value in a config that is about to be written, with a comment above its key. */
class Commented {
  constructor(
    readonly comment: string,
    readonly value: unknown,
  ) {}
}

export const commented = (comment: string, value: unknown): Commented | undefined =>
  value === undefined ? undefined : new Commented(comment, value);

interface Entry {
  readonly key: string;
  readonly value: unknown;
  readonly commentLines: readonly string[];
}

/** The entries of a map that have a value. */
export function entriesOf(map: Data): Entry[] {
  return Object.entries(map).flatMap<Entry>(([key, value]) => {
    if (value instanceof Commented) return { key, value: value.value, commentLines: value.comment.split('\n') };
    return value === undefined ? [] : { key, value, commentLines: [] };
  });
}
