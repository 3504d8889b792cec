import { groupBy } from '../data/groups';
import { cached } from '../data/memoize';
import type { Labels } from '../kube/object';
import { labelOf, type LabelSet } from './sets/label-set';

/** Finds the things whose labels a selector matches. A label is indexed when a selector first names it. */
export class LabelIndex<T extends { readonly labels: Labels }> {
  private readonly byLabel = new Map<string, Map<string | undefined, T[]>>();

  constructor(private readonly items: readonly T[]) {}

  selectedBy(selector: LabelSet): T[] {
    let fewest = [this.items];
    let count = this.items.length;
    for (const key of selector.terms.keys()) {
      const lists = selector.valuesOf(key)?.map((value) => this.byValue(key).get(value) ?? []);
      const size = lists?.reduce((sum, list) => sum + list.length, 0) ?? count;
      if (lists && size < count) [fewest, count] = [lists, size];
    }
    return fewest.flatMap((list) => list.filter(({ labels }) => selector.matches(labels)));
  }

  private byValue(key: string): Map<string | undefined, T[]> {
    return cached(this.byLabel, key, () => groupBy(this.items, ({ labels }) => labelOf(labels, key)));
  }
}
