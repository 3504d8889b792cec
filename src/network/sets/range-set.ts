/**
 * An immutable set of numbers, as the ascending points at which it starts and stops: `[1, 4, 8, 9]` holds 1, 2, 3 and
 * 8. Each set has exactly one such form. Ports and addresses are both kept this way.
 */
export abstract class RangeSet<T extends number | bigint> {
  protected constructor(protected readonly edges: readonly T[]) {}

  get isEmpty(): boolean {
    return this.edges.length === 0;
  }

  union(other: this): this {
    return this.isEmpty ? other : this.combine(other, (a, b) => a || b);
  }

  intersect(other: this): this {
    return this.combine(other, (a, b) => a && b);
  }

  subtract(other: this): this {
    return this.combine(other, (a, b) => a && !b);
  }

  overlaps(other: this): boolean {
    return !this.intersect(other).isEmpty;
  }

  equals(other: this): boolean {
    return this.edges.length === other.edges.length && this.edges.every((edge, index) => edge === other.edges[index]);
  }

  /** Each run as its first point and the point after its last. */
  protected runs(): [start: T, stop: T][] {
    const runs: [T, T][] = [];
    for (let at = 0; at < this.edges.length; at += 2) runs.push(this.edges.slice(at, at + 2) as [T, T]);
    return runs;
  }

  /** Walks both lists in order. A point is inside a set when an odd number of that set's edges have been passed. */
  private combine(other: this, keep: (inThis: boolean, inOther: boolean) => boolean): this {
    const result: T[] = [];
    for (let i = 0, j = 0; ;) {
      const a = this.edges[i];
      const b = other.edges[j];
      const edge = a === undefined || (b !== undefined && b < a) ? b : a;
      if (edge === undefined) return new (this.constructor as new (edges: T[]) => this)(result);
      if (a === edge) i++;
      if (b === edge) j++;
      if (keep(i % 2 === 1, j % 2 === 1) !== (result.length % 2 === 1)) result.push(edge);
    }
  }
}
