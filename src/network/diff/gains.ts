import { isDeepStrictEqual } from 'node:util';
import { append, groupBy } from '../../data/groups';
import { cached } from '../../data/memoize';
import { podSetsIn, portsOn, type CompiledRule } from '../allowance';
import { openingsOf, PeerFinder, type Gain, type Opening } from '../connections';
import { podSetIndexes } from '../label-indexes';
import { DIRECTIONS, oriented, podSetOf, type Direction, type Workload } from '../model';
import type { Network } from '../network';
import { allows, type Policy } from '../policy';
import { isPodRegion, portRegions, regionsOf, subtractRegions, type Region } from '../region';
import { PodSet, type LabelSet } from '../sets/pod-set';
import { PortSet } from '../sets/port-set';
import { cellsOf, selectionsOf, type Cell, type Comparison, type Selection } from './comparison';

/** What `after` allows and `before` does not: first for its workloads, then for pods that are in no manifest. */
export class Gains {
  readonly gains: Gain[] = [];
  /** Workloads that both networks have, and that only the earlier one isolates. */
  readonly exposed: { readonly workload: Workload; readonly direction: Direction }[] = [];
  /** Policies whose effect was too intricate to work out. */
  readonly unresolved: Policy[] = [];
  /** The workloads whose own side allows more than it did. */
  private readonly widened = { ingress: new Set<Workload>(), egress: new Set<Workload>() };
  /** The pairs that were compared, with the ports that each gained. */
  private readonly pairs = new Map<Workload, Map<Workload, PortSet>>();
  private readonly finder: PeerFinder;

  /** `unpaired` are the workloads that only one of the networks has. */
  constructor(
    private readonly comparison: Comparison,
    changed: readonly Selection[],
    unpaired: ReadonlySet<Workload>,
  ) {
    const { before, after } = comparison;
    this.finder = new PeerFinder(after);
    const governed = new Set(changed.flatMap(({ pods }) => after.workloadsIn(pods)));
    // Workloads that both networks have, but with other labels or ports.
    const altered: Workload[] = [];
    for (const workload of after.parts.workloads) {
      const earlier = comparison.earlier(workload);
      const isSame =
        earlier !== undefined && isDeepStrictEqual([earlier.labels, earlier.ports], [workload.labels, workload.ports]);
      if (earlier && !isSame) altered.push(workload);
      if (isSame && !governed.has(workload)) continue;
      for (const direction of DIRECTIONS) this.compareSide(workload, earlier, direction, isSame);
    }
    for (const selection of changed) {
      // A policy that is added or removed together with its only workloads shows in their entries. That does not hold
      // for a policy over a whole namespace, which also governs other pods.
      const selected = [before, after].flatMap((network) => network.workloadsIn(selection.pods));
      const isOwn = selected.length > 0 && selected.every((one) => unpaired.has(one));
      if (!isOwn || selection.labels.terms.size === 0) this.comparePolicies(selection);
    }
    for (const direction of DIRECTIONS) {
      for (const [workload, policies] of newlyAdmitting(comparison, altered, direction)) {
        for (const selection of selectionsOf(policies, comparison.namespacesOf))
          this.compareAltered(selection, direction, workload);
      }
    }
  }

  private compareSide(workload: Workload, earlier: Workload | undefined, direction: Direction, isSame: boolean): void {
    const { comparison, finder } = this;
    const { before, after } = comparison;
    if (earlier && before.isIsolated(earlier, direction) && !after.isIsolated(workload, direction)) {
      this.exposed.push({ workload, direction });
    }
    const gained = comparison.gained(
      earlier ? regionsOf(before.allowancesOf(earlier, direction), direction, earlier) : [],
      regionsOf(after.allowancesOf(workload, direction), direction, workload),
    );
    const subject = after.nameOf(workload);
    for (const opening of openingsOf(comparison.usable(gained, direction, (pods) => after.contains(pods, workload)))) {
      this.gains.push({ subject, direction, opening });
      this.widened[direction].add(workload);
    }
    // Usually only the workloads in the gained regions need to be tried. All candidates are tried for a new or altered
    // workload, which other policies see differently, and where a rule denies by port name, which regions cannot
    // express.
    const sides = [before.allowancesOf(earlier ?? workload, direction), after.allowancesOf(workload, direction)];
    const lists =
      isSame && !sides.flat().some(({ except }) => except)
        ? gained.filter(isPodRegion).map(({ peer, ports }) => finder.among(peer, ports, direction))
        : finder.candidates(workload, direction);
    for (const peer of lists.flat()) {
      if (peer !== workload) this.comparePair(...oriented(workload, direction, peer));
    }
  }

  private comparePair(from: Workload, to: Workload): void {
    const { comparison } = this;
    const { before, after } = comparison;
    const tried = cached(this.pairs, from, () => new Map<Workload, PortSet>());
    if (tried.has(to)) return;
    const [earlierFrom, earlierTo] = [comparison.earlier(from), comparison.earlier(to)];
    const had = earlierFrom && earlierTo ? before.portsBetween(earlierFrom, earlierTo) : PortSet.NONE;
    const ports = after.portsBetween(from, to).subtract(had);
    tried.set(to, ports);
    const opening = { peer: after.nameOf(to), ports };
    if (!ports.isEmpty) this.gains.push({ subject: after.nameOf(from), direction: 'egress', opening });
  }

  /** What the pods of a selection gain, less what the entries of a workload already show. */
  private comparePolicies(selection: Selection): void {
    const { comparison, widened } = this;
    const { before, after } = comparison;
    const cells = this.cellsOf(selection);
    for (const direction of DIRECTIONS) {
      const gainOf = (cell: Cell): Region[] =>
        comparison.gained(
          regionsOf(before.allowancesUnder(cell.before, direction), direction, undefined),
          regionsOf(after.allowancesUnder(cell.after, direction), direction, undefined),
        );
      const isWidened = (labels: LabelSet): boolean =>
        after.workloadsIn(PodSet.inNamespace(selection.namespace, labels)).some((one) => widened[direction].has(one));
      const shown = cells.filter(({ parts }) => parts.some(isWidened));
      if (shown.length === cells.length) continue;
      const shownGains = shown.flatMap(gainOf);
      this.report(selection, cells, direction, (cell) => {
        // Under a policy for a whole namespace, a cell with no widened workload is reported in full.
        const known = selection.labels.terms.size === 0 && !shown.includes(cell) ? [] : shownGains;
        // A region that is shown only in part stays whole, or it would seem to lack the ports that were shown.
        const unshown = gainOf(cell).filter((region) => comparison.gained(known, [region]).length > 0);
        return openingsOf(comparison.usable(unshown, direction, (peer) => peer.intersect(selection.pods).length > 0));
      });
    }
  }

  /** For a workload with new labels or ports: what the pods of a selection gain with it, under unchanged policies. */
  private compareAltered(selection: Selection, direction: Direction, workload: Workload): void {
    const { before, after } = this.comparison;
    const pairs = after.workloadsIn(selection.pods).map((one) => oriented(one, direction, workload));
    if (pairs.some(([from, to]) => this.pairs.get(from)?.get(to)?.isEmpty === false)) return;
    const peer = podSetOf(workload);
    const accessUnder = (network: Network, policies: readonly Policy[], pod: Workload): Region[] =>
      network
        .allowancesUnder(policies, direction)
        .filter(({ peers }) => network.admits(peers, pod))
        .flatMap((rule) => portRegions(rule, peer, direction === 'egress' ? pod : undefined));
    this.report(selection, this.cellsOf(selection), direction, (cell) => {
      const had = accessUnder(before, cell.before, this.comparison.earlier(workload) ?? workload);
      const gained = subtractRegions(accessUnder(after, cell.after, workload), had);
      return this.comparison
        .usable(gained, direction, (other) => other.intersect(selection.pods).length > 0)
        .map((region) => ({ ...region, peer: after.nameOf(workload) }));
    });
  }

  private cellsOf(selection: Selection): Cell[] {
    const cells = cellsOf(this.comparison, selection);
    if (!cells) this.unresolved.push(...selection.policies);
    return cells ?? [];
  }

  /** Records each cell's gains. A gain that all cells share is written once, under the selection's own selector. */
  private report(
    selection: Selection,
    cells: readonly Cell[],
    direction: Direction,
    openingsIn: (cell: Cell) => Opening[],
  ): void {
    const found = cells.flatMap((cell) => openingsIn(cell).map((opening) => ({ cell, opening })));
    const keyOf = ({ peer, ports, portName }: Opening): string => [peer, String(ports), portName].join('\n');
    for (const group of groupBy(found, ({ opening }) => keyOf(opening)).values()) {
      const isEverywhere = new Set(group.map(({ cell }) => cell)).size === cells.length;
      for (const { cell, opening } of isEverywhere ? group.slice(0, 1) : group) {
        for (const labels of isEverywhere ? [selection.labels] : cell.parts) {
          this.gains.push({ subject: String(PodSet.inNamespace(selection.namespace, labels)), direction, opening });
        }
      }
    }
  }
}

/** For each altered workload, the policies whose rules match it and did not before, or now match it on other ports. */
function newlyAdmitting(
  comparison: Comparison,
  altered: readonly Workload[],
  direction: Direction,
): Map<Workload, Policy[]> {
  const { before, after } = comparison;
  if (altered.length === 0) return new Map();
  const all = after.rulesOf(after.parts.policies, direction);
  // A workload also gains by falling out of a rule that denies.
  const denying = all.filter(({ rule }) => !allows(rule));
  const rulesByPeer = new Map<PodSet, CompiledRule[]>();
  for (const rule of all) {
    for (const pods of podSetsIn(rule.peers)) append(rulesByPeer, pods, rule);
  }
  const peers = [...rulesByPeer].map(([pods, rules]) => ({
    pods,
    rules,
    withNames: direction === 'egress' ? rules.filter(({ namedPorts }) => namedPorts.length > 0) : [],
  }));
  const indexesFor = podSetIndexes(peers, ({ pods }) => pods);
  const admitting = (workload: Workload): Policy[] => {
    const earlier = comparison.earlier(workload) ?? workload;
    const isRenumbered = (rule: CompiledRule): boolean => !portsOn(rule, earlier).equals(portsOn(rule, workload));
    return indexesFor(workload.namespace)
      .flatMap((index) => index.matching(workload.labels))
      .filter(({ pods }) => after.contains(pods, workload))
      .flatMap((peer) => (before.contains(peer.pods, earlier) ? peer.withNames.filter(isRenumbered) : peer.rules))
      .concat(denying)
      .map(({ policy }) => policy);
  };
  return new Map(altered.map((workload) => [workload, admitting(workload)]));
}
