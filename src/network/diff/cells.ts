import { cached } from '../../data/memoize';
import { compareText } from '../../data/values';
import type { Workload } from '../model';
import type { Network } from '../network';
import { selectorOf, type Policy } from '../policy';
import type { LabelSet } from '../sets/label-set';
import { PodSet } from '../sets/pod-set';
import { MAX_OVERLAPPING, type Comparison } from './comparison';

/** The pods that some policies of one namespace select, all with the same selector. */
export interface Selection {
  readonly namespace: string;
  readonly labels: LabelSet;
  readonly policies: readonly Policy[];
}

/** Pods of one namespace that the same policies select, and that therefore have the same access. */
export interface Cell {
  readonly parts: readonly LabelSet[];
  readonly before: readonly Policy[];
  readonly after: readonly Policy[];
}

const MAX_PARTS = 256;

/** A policy has one selection in each of its namespaces. */
export function selectionsOf(
  policies: readonly Policy[],
  namespacesOf: (policy: Policy) => readonly string[],
): Selection[] {
  const selections = new Map<string, Selection & { policies: Policy[] }>();
  for (const policy of new Set(policies)) {
    const labels = selectorOf(policy);
    for (const namespace of labels.isEmpty ? [] : namespacesOf(policy))
      cached(selections, `${namespace} ${String(labels)}`, () => ({ namespace, labels, policies: [] })).policies.push(
        policy,
      );
  }
  return [...selections.values()];
}

export function workloadsIn(
  network: Network,
  selection: Selection,
  parts: readonly LabelSet[] = [selection.labels],
): Workload[] {
  return parts.flatMap((labels) => network.workloadsIn(PodSet.inNamespace(selection.namespace, labels)));
}

/** Cuts a set of pods along every selector of both networks. Undefined if that makes too many pieces. */
export function cellsOf({ before, after }: Comparison, { namespace, labels }: Selection): Cell[] | undefined {
  const [earlier, later] = [before, after].map((each) => each.policiesOverlapping(namespace, labels, MAX_OVERLAPPING));
  if (!earlier || !later) return undefined;
  const cuts = selectionsOf([...earlier, ...later], () => [namespace]).sort((a, b) =>
    compareText(String(a.labels), String(b.labels)),
  );
  let cells: Cell[] = [{ parts: [labels], before: [], after: [] }];
  for (const { labels: selector, policies } of cuts) {
    cells = cells
      .flatMap((cell) => [
        {
          parts: cell.parts.map((part) => part.intersect(selector)).filter((part) => !part.isEmpty),
          before: [...cell.before, ...policies.filter((policy) => earlier.includes(policy))],
          after: [...cell.after, ...policies.filter((policy) => later.includes(policy))],
        },
        { ...cell, parts: cell.parts.flatMap((part) => part.subtract(selector)) },
      ])
      .filter(({ parts }) => parts.length > 0);
    if (cells.reduce((sum, { parts }) => sum + parts.length, 0) > MAX_PARTS) return undefined;
  }
  return cells;
}
