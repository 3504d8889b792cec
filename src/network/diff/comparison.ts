import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../data/memoize';
import { compareText } from '../../data/values';
import { podSetsIn, possiblePorts } from '../allowance';
import { opposite, type Direction, type Workload } from '../model';
import type { Network } from '../network';
import { isolates, selectorOf, subjectsOf, type Policy } from '../policy';
import { isPodRegion, subtractRegions, type Region } from '../region';
import { PodSet, type LabelSet } from '../sets/pod-set';
import { PortSet } from '../sets/port-set';

/** A set of pods that more policies overlap, or that they split into more parts, is too costly to analyse. */
const MAX_OVERLAPPING = 200;
const MAX_PARTS = 256;

/** Two networks, compared in one direction: what `after` allows and `before` does not. */
export class Comparison {
  /** Every namespace that a manifest of either network is in. */
  private readonly namespaces: readonly string[];
  private readonly relabelled: readonly string[];
  private readonly crossings = new Map<string, string[]>();
  private readonly governors = new Map<string, readonly Policy[] | 'open'>();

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

/** Splits a selection into cells, along every policy's selector in both networks. Undefined if there are too many. */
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
