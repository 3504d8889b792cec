/**
 * A set of numbers, as the ascending points at which it starts and stops: `[1, 4, 8, 9]` holds 1, 2, 3 and 8. Each set
 * has exactly one such form. Ports and addresses are both kept this way.
 */
export type Edges<T extends number | bigint> = readonly T[];

type Operation = (inFirst: boolean, inSecond: boolean) => boolean;

export const UNION: Operation = (a, b) => a || b;
export const INTERSECTION: Operation = (a, b) => a && b;
export const DIFFERENCE: Operation = (a, b) => a && !b;

/** Walks both lists in order. A point is inside a set when an odd number of that set's edges have been passed. */
export function combine<T extends number | bigint>(first: Edges<T>, second: Edges<T>, keep: Operation): Edges<T> {
  const result: T[] = [];
  let i = 0;
  let j = 0;
  for (;;) {
    const a = first[i];
    const b = second[j];
    const edge = a === undefined || (b !== undefined && b < a) ? b : a;
    if (edge === undefined) return result;
    if (a === edge) i++;
    if (b === edge) j++;
    if (keep(i % 2 === 1, j % 2 === 1) !== (result.length % 2 === 1)) result.push(edge);
  }
}

/** Each run as its first point and the point after its last. */
export function runsOf<T extends number | bigint>(edges: Edges<T>): [start: T, stop: T][] {
  const runs: [T, T][] = [];
  edges.forEach((stop, index) => {
    const start = index % 2 === 1 ? edges[index - 1] : undefined;
    if (start !== undefined) runs.push([start, stop]);
  });
  return runs;
}
