import { isDeepStrictEqual } from 'node:util';
import { append, distinct } from '../../data/groups';
import { cached } from '../../data/memoize';
import { compareText } from '../../data/values';
import { podSetsIn, possiblePorts } from '../allowance';
import { opposite, type Direction, type Workload } from '../model';
import type { Network } from '../network';
import { isolates, selectorOf, subjectsOf, type Policy } from '../policy';
import { isPodRegion, subtractRegions, type Region } from '../region';
import { LabelSet, PodSet, type Term } from '../sets/pod-set';
import { PortSet } from '../sets/port-set';

/** A set of pods that more policies overlap, or that they split into more parts, is too costly to analyse. */
const MAX_OVERLAPPING = 200;
const MAX_PARTS = 256;
/** How many such sets of one namespace are then split by a label, which reads all of its policies. */
const MAX_SCANS = 16;

/** Two networks, compared in one direction: what `after` allows and `before` does not. */
export class Comparison {
  /** Every namespace that a manifest of either network is in. */
  private readonly namespaces: readonly string[];
  private readonly relabelled: readonly string[];
  private readonly crossings = new Map<string, string[]>();
  private readonly governors = new Map<string, readonly Policy[] | 'open'>();
  private readonly scans = new Map<string, number>();

  constructor(
    readonly before: Network,
    readonly after: Network,
  ) {
    const names = new Set([...before.parts.namespaces, ...after.parts.namespaces].map(({ name }) => name));
    const inUse = [before, after].flatMap((each) => [
      ...each.workloadNamespaces,
      ...each.parts.policies.flatMap(({ metadata }) => metadata.namespace ?? []),
    ]);
    this.namespaces = [...new Set([...names, ...inUse])];
    this.relabelled = [...names].filter(
      (name) => !isDeepStrictEqual(before.labelsOfNamespace(name), after.labelsOfNamespace(name)),
    );
  }

  /** The same workload in `before`. Its kind may have changed, provided that no other workload has its name. */
  earlier(workload: Workload): Workload | undefined {
    const name = `${workload.namespace}/${workload.name}`;
    const namesakes = this.before.find(name);
    if (namesakes.length === 1 && this.after.find(name).length === 1) return namesakes[0];
    return namesakes.find(({ kind }) => kind === workload.kind);
  }

  /** Whether all the policies of a namespace may be read once more. */
  mayScan(namespace: string): boolean {
    const count = (this.scans.get(namespace) ?? 0) + 1;
    this.scans.set(namespace, count);
    return count <= MAX_SCANS;
  }

  /** The policies of `after` whose selectors match other namespaces than before, because a namespace was relabelled. */
  policiesCrossed(): Policy[] {
    if (this.relabelled.length === 0) return [];
    return this.after.parts.policies.filter((policy) =>
      [...subjectsOf(policy), ...this.after.podPeersOf([policy])].some((pods) => this.crossing(pods).length > 0),
    );
  }

  /** The namespaces that a policy governs. If it selects them by label, those of either network's manifests. */
  readonly namespacesOf = (policy: Policy): readonly string[] =>
    subjectsOf(policy).flatMap(
      ({ namespace }) =>
        namespace ??
        this.namespaces.filter((name) => [this.before, this.after].some((each) => each.reachesInto(policy, name))),
    );

  /** What the regions of `after` have beyond those of `before`. */
  gained(before: readonly Region[], after: readonly Region[]): Region[] {
    const crossed = [...new Set([...before, ...after].filter(isPodRegion).flatMap(({ peer }) => this.crossing(peer)))];
    const gained = subtractRegions(singleOut(this.after, after, crossed), singleOut(this.before, before, crossed));
    return gained.flatMap((region) => (isPodRegion(region) ? this.withKnownLabels(region) : [region]));
  }

  /**
   * Leaves out the ports that the other end certainly refuses: its own policies isolate it, and no rule of theirs opens
   * the port to a set that `mayBeSubject` accepts.
   */
  usable(regions: readonly Region[], direction: Direction, mayBeSubject: (pods: PodSet) => boolean): Region[] {
    const side = opposite(direction);
    return regions.flatMap((region) => {
      const policies = isPodRegion(region) ? this.governorsOf(region.peer, side) : 'open';
      if (policies === 'open') return [region];
      const rules = this.after.rulesOf(policies, side).filter(({ peers }) => podSetsIn(peers).some(mayBeSubject));
      const ports = region.ports.intersect(PortSet.unionOf(rules.map(possiblePorts)));
      return ports.isEmpty ? [] : [{ ...region, ports }];
    });
  }

  /** The policies that may govern a set of pods, if one of them isolates the whole set. */
  private governorsOf(pods: PodSet, direction: Direction): readonly Policy[] | 'open' {
    const { namespace, labels } = pods;
    if (namespace === undefined) return 'open';
    return cached(this.governors, `${direction} ${String(pods)}`, () => {
      const policies = this.after.policiesOverlapping(namespace, labels, MAX_OVERLAPPING) ?? [];
      const isolatesAll = (policy: Policy): boolean =>
        isolates(policy, direction) && labels.subtract(selectorOf(policy)).length === 0;
      return policies.some(isolatesAll) ? policies : 'open';
    });
  }

  /** The namespaces that a change of their labels moved into or out of a set. */
  private crossing({ namespaces, namespaceLabels }: PodSet): readonly string[] {
    if (namespaceLabels.terms.size === 0) return [];
    const isIn = (network: Network, name: string): boolean => namespaces.matches(network.labelsOfNamespace(name));
    return cached(this.crossings, String(namespaces), () =>
      this.relabelled.filter((name) => isIn(this.before, name) !== isIn(this.after, name)),
    );
  }

  /** Where a manifest gives a namespace's labels, a condition on them is simply true or false. */
  private withKnownLabels(region: Region<PodSet>): Region[] {
    const { namespace, namespaces, labels } = region.peer;
    if (namespace === undefined) return [region];
    const network = [this.after, this.before].find((candidate) => candidate.declares(namespace));
    if (!network) return [region];
    return namespaces.matches(network.labelsOfNamespace(namespace))
      ? [{ ...region, peer: PodSet.inNamespace(namespace, labels) }]
      : [];
  }
}

/**
 * The same regions, with these namespaces split off and selected by name. Their labels differ between the networks, so
 * a selector by label would not mean the same in both.
 */
function singleOut(network: Network, regions: readonly Region[], names: readonly string[]): readonly Region[] {
  if (names.length === 0) return regions;
  return regions.flatMap((region) => {
    if (!isPodRegion(region) || region.peer.namespaceLabels.terms.size === 0) return [region];
    const { namespaces, labels } = region.peer;
    const inside = names.filter((name) => namespaces.matches(network.labelsOfNamespace(name)));
    const peers = [...region.peer.outside(names), ...inside.map((name) => PodSet.inNamespace(name, labels))];
    return peers.map((peer) => ({ ...region, peer }));
  });
}

/** The pods that some policies of one namespace select, all with the same selector. */
export interface Selection {
  readonly namespace: string;
  readonly labels: LabelSet;
  readonly pods: PodSet;
  readonly policies: readonly Policy[];
}

/** Pods of one namespace that the same policies select, and that therefore have the same access. */
export interface Cell {
  readonly parts: readonly LabelSet[];
  readonly before: readonly Policy[];
  readonly after: readonly Policy[];
}

/** A policy has one selection in each of its namespaces. */
export function selectionsOf(
  policies: readonly Policy[],
  namespacesOf: (policy: Policy) => readonly string[],
): Selection[] {
  const selections = new Map<string, Selection & { policies: Policy[] }>();
  for (const policy of new Set(policies)) {
    const labels = selectorOf(policy);
    for (const namespace of labels.isEmpty ? [] : namespacesOf(policy)) {
      const pods = PodSet.inNamespace(namespace, labels);
      cached(selections, String(pods), () => ({ namespace, labels, pods, policies: [] })).policies.push(policy);
    }
  }
  return [...selections.values()];
}

/** The policies of `before` and of `after`. */
type Sides = readonly [earlier: readonly Policy[], later: readonly Policy[]];

/** Splits a selection into cells, along every policy's selector in both networks. Undefined if there are too many. */
export function cellsOf(comparison: Comparison, { namespace, labels }: Selection): Cell[] | undefined {
  const overlapping = (limit: number): Sides | undefined => {
    const [earlier, later] = [comparison.before, comparison.after].map((each) =>
      each.policiesOverlapping(namespace, labels, limit),
    );
    return earlier && later && [earlier, later];
  };
  const few = overlapping(MAX_OVERLAPPING);
  const cells = few && cutAlong(few, namespace, labels);
  if (cells || !comparison.mayScan(namespace)) return cells;
  const parts = byOneLabel(overlapping(Infinity) ?? [[], []], labels).map(([sides, part]) =>
    cutAlong(sides, namespace, part),
  );
  return parts.every((each) => each !== undefined) ? parts.flat() : undefined;
}

/**
 * The policies of a fleet each ask for their own value of one label. So each value is a part that few policies
 * overlap, and so are all other values together.
 */
function byOneLabel(sides: Sides, labels: LabelSet): [Sides, LabelSet][] {
  const selectors = sides.flat().map(selectorOf);
  const valuesOf = (key: string): string[] => distinct(selectors.flatMap((selector) => selector.valuesOf(key) ?? []));
  const keys = distinct(selectors.flatMap(({ terms }) => [...terms.keys()])).slice(0, MAX_OVERLAPPING);
  const [[key, values] = ['', []]] = keys
    .map((each) => [each, valuesOf(each)] as const)
    .sort(([, a], [, b]) => b.length - a.length);
  const [earlier, later] = sides.map((policies) => {
    const byValue = new Map<string | undefined, Policy[]>();
    for (const policy of policies)
      for (const value of selectorOf(policy).valuesOf(key) ?? [undefined]) append(byValue, value, policy);
    return byValue;
  });
  const sidesOf = (...wanted: (string | undefined)[]): Sides => [
    wanted.flatMap((value) => earlier?.get(value) ?? []),
    wanted.flatMap((value) => later?.get(value) ?? []),
  ];
  const part = (term: Term): LabelSet => labels.intersect(LabelSet.ALL.with(key, term));
  return [
    [sidesOf(undefined), part({ negated: true, values })],
    ...values.map((value): [Sides, LabelSet] => [sidesOf(undefined, value), part({ negated: false, values: [value] })]),
  ];
}

function cutAlong([earlier, later]: Sides, namespace: string, labels: LabelSet): Cell[] | undefined {
  if (labels.isEmpty) return [];
  if (Math.max(earlier.length, later.length) > MAX_OVERLAPPING) return undefined;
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
