import { cached } from '../data/memoize';
import { podSetsIn, portsOn, possiblePorts } from './allowance';
import { opposite, type Direction, type Workload } from './model';
import type { Network } from './network';
import type { PodSet } from './sets/pod-set';
import { PortSet } from './sets/port-set';

/**
 * Narrows down the workloads that one could connect with, so that not every pair is tried.
 * A fleet shares its rules, so each list is worked out once and shared too.
 */
export class PeerFinder {
  private readonly lists = new Map<string, readonly Workload[]>();
  private readonly ceilings = { ingress: new Map<Workload, PortSet>(), egress: new Map<Workload, PortSet>() };

  constructor(private readonly network: Network) {}

  /** Lists, which may overlap, that hold every workload that this one connects with in a direction. */
  candidates(workload: Workload, direction: Direction): (readonly Workload[])[] {
    return this.network.allowancesOf(workload, direction).flatMap((rule) => {
      const ports = direction === 'ingress' ? portsOn(rule, workload) : possiblePorts(rule);
      return podSetsIn(rule.peers).map((pods) => this.among(pods, ports, direction));
    });
  }

  /** The workloads of a set whose own side opens any of these ports to some pod. */
  among(pods: PodSet, ports: PortSet, direction: Direction): readonly Workload[] {
    return cached(this.lists, `${direction} ${String(pods)} ${String(ports)}`, () =>
      this.network.workloadsIn(pods).filter((peer) => this.ceiling(peer, opposite(direction)).overlaps(ports)),
    );
  }

  private ceiling(workload: Workload, direction: Direction): PortSet {
    return cached(this.ceilings[direction], workload, () =>
      PortSet.unionOf(
        this.network
          .allowancesOf(workload, direction)
          .filter(({ peers }) => podSetsIn(peers).length > 0)
          .map((rule) => (direction === 'ingress' ? portsOn(rule, workload) : possiblePorts(rule))),
      ),
    );
  }
}
