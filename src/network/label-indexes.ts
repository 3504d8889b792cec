import { append, groupBy } from '../data/groups';
import { cached } from '../data/memoize';
import type { Labels } from '../kube/object';
import { labelOf, type LabelSet, type PodSet } from './sets/pod-set';

interface Indexed<T> {
  readonly item: T;
  readonly selector: LabelSet;
  readonly position: number;
}

/** Finds the things whose selector matches given labels, without trying them all. */
export class SelectorIndex<T> {
  private readonly byLabel = new Map<string, Map<string, Indexed<T>[]>>();
  /** The selectors that require no particular value of any label. They are tried every time. */
  private readonly unpinned: Indexed<T>[] = [];

  constructor(items: readonly T[], selectorOf: (item: T) => LabelSet) {
    const entries = items.map((item, position) => ({ item, position, selector: selectorOf(item) }));
    const variety = new Map<string, Set<string | undefined>>();
    for (const { selector } of entries) {
      for (const [key, { values }] of selector.terms) cached(variety, key, () => new Set()).add(values[0]);
    }
    // Each selector is filed under the label whose values vary most among all selectors, which keeps the lists short.
    // In a fleet that is the instance label, and not the name label that all share.
    const varietyOf = (key: string): number => variety.get(key)?.size ?? 0;
    for (const entry of entries) {
      const pinned = [...entry.selector.terms.keys()].filter((key) => entry.selector.valuesOf(key));
      const [best] = pinned.sort((a, b) => varietyOf(b) - varietyOf(a));
      if (best === undefined) this.unpinned.push(entry);
      else this.file(entry, best);
    }
  }

  /** In the order given. */
  matching(labels: Labels): T[] {
    const pinned = Object.entries(labels).flatMap(([key, value]) => this.byLabel.get(key)?.get(value) ?? []);
    return [...this.unpinned, ...pinned]
      .filter(({ selector }) => selector.matches(labels))
      .sort((a, b) => a.position - b.position)
      .map(({ item }) => item);
  }

  /** Those that match some labels in the set, or undefined if there are more than `limit`. */
  overlapping(set: LabelSet, limit: number): T[] | undefined {
    const found = new Set<T>();
    for (const { item, selector } of this.candidatesFor(set)) {
      if (!selector.intersect(set).isEmpty && found.add(item).size > limit) return undefined;
    }
    return [...found];
  }

  /** Those that match all the labels in the set, which is not empty. */
  covering(set: LabelSet): T[] {
    const pinned = [...set.terms.keys()].flatMap(
      (key) => this.byLabel.get(key)?.get(set.valuesOf(key)?.[0] ?? '') ?? [],
    );
    return [...this.unpinned, ...pinned]
      .filter(({ selector }) => set.subtract(selector).length === 0)
      .map(({ item }) => item);
  }

  private *candidatesFor(set: LabelSet): Generator<Indexed<T>> {
    yield* this.unpinned;
    for (const [key, byValue] of this.byLabel) {
      for (const value of set.valuesOf(key) ?? byValue.keys()) yield* byValue.get(value) ?? [];
    }
  }

  private file(entry: Indexed<T>, key: string): void {
    const byValue = cached(this.byLabel, key, () => new Map<string, Indexed<T>[]>());
    for (const value of entry.selector.valuesOf(key) ?? []) append(byValue, value, entry);
  }
}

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

/** One index for each namespace, built on first use. */
export function perNamespace<T, Name, Index>(
  items: Iterable<T>,
  namespaceOf: (item: T) => Name,
  index: (local: readonly T[]) => Index,
): (namespace: Name) => Index {
  const [groups, indexes] = [groupBy(items, namespaceOf), new Map<Name, Index>()];
  return (namespace) => cached(indexes, namespace, () => index(groups.get(namespace) ?? []));
}

/** For a namespace, the indexes of the pod sets that may lie in it: those that name it, and those that name none. */
export function podSetIndexes<T>(
  items: Iterable<T>,
  podsOf: (item: T) => PodSet,
): (namespace: string | undefined) => SelectorIndex<T>[] {
  const indexOf = perNamespace(
    items,
    (item) => podsOf(item).namespace,
    (local) => new SelectorIndex(local, (item) => podsOf(item).labels),
  );
  return (namespace) => [...new Set([namespace, undefined])].map(indexOf);
}
