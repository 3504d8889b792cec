import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../data/memoize';
import { openingsOf, PeerFinder, type Gain } from '../connections';
import { DIRECTIONS, oriented, type Direction, type Workload } from '../model';
import { portsBetween } from '../ports-between';
import { isPodRegion, regionsOf } from '../region';
import { PortSet } from '../sets/port-set';
import { workloadsIn, type Comparison, type Selection } from './comparison';

/** What the workloads of `after` gain: with each other, and with any peer that their own policies newly allow. */
export class WorkloadGains {
  readonly gains: Gain[] = [];
  /** Workloads that both networks have, but with other labels or ports. */
  readonly altered: Workload[] = [];
  /** Workloads that both networks have, and that only the earlier one isolates. */
  readonly exposed: { readonly workload: Workload; readonly direction: Direction }[] = [];
  private readonly widened = { ingress: new Set<Workload>(), egress: new Set<Workload>() };
  private readonly pairs = new Map<Workload, Map<Workload, PortSet>>();
  private readonly finder: PeerFinder;

  /** Only a workload that is new, altered or under a changed policy is looked at. */
  constructor(
    private readonly comparison: Comparison,
    changed: readonly Selection[],
  ) {
    const { after } = comparison;
    this.finder = new PeerFinder(after);
    const governed = new Set(changed.flatMap((selection) => workloadsIn(after, selection)));
    for (const workload of after.parts.workloads) {
      const earlier = comparison.earlier(workload);
      const isSame =
        earlier !== undefined && isDeepStrictEqual([earlier.labels, earlier.ports], [workload.labels, workload.ports]);
      if (earlier && !isSame) this.altered.push(workload);
      if (isSame && !governed.has(workload)) continue;
      for (const direction of DIRECTIONS) this.compareSide(workload, earlier, direction, isSame);
    }
  }

  /** Whether a workload's own side allows more than it did. */
  isWidened(workload: Workload, direction: Direction): boolean {
    return this.widened[direction].has(workload);
  }

  hasGained(from: Workload, to: Workload): boolean {
    return this.pairs.get(from)?.get(to)?.isEmpty === false;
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
    const had = earlierFrom && earlierTo ? portsBetween(before, earlierFrom, earlierTo) : PortSet.NONE;
    const ports = portsBetween(after, from, to).subtract(had);
    tried.set(to, ports);
    const opening = { peer: after.nameOf(to), ports };
    if (!ports.isEmpty) this.gains.push({ subject: after.nameOf(from), direction: 'egress', opening });
  }
}
