import { CommandError } from '../data/findings/command-error';
import { didYouMean } from '../data/findings/wording';
import { cached } from '../data/memoize';
import { compareText } from '../data/values';
import { accessCaveats, type Caveat } from '../network/caveats';
import { changesOf, connections, openingsOf, type Connection } from '../network/connections';
import type { OpenSide } from '../network/diff/diff';
import { DIRECTIONS } from '../network/model';
import type { Network } from '../network/network';
import { isPodRegion, regionsOf } from '../network/region';
import type { PodSet } from '../network/sets/pod-set';

export interface AccessListing {
  /** All that is allowed between the workloads of the manifests, and between them and addresses. */
  readonly connections: readonly Connection[];
  /**
   * What the workloads' policies allow with whole namespaces, and with selectors that match no workload. The policies
   * of those pods may still refuse it.
   */
  readonly outside: readonly Connection[];
  /** Workloads that no policy isolates in a direction. */
  readonly unisolated: readonly OpenSide[];
  readonly workloads: readonly string[];
  readonly caveats: readonly Caveat[];
}

function outsideAccess(network: Network): Connection[] {
  const emptiness = new Map<string, boolean>();
  // A selector that matches a pod with no labels is meant for the whole namespace, not just for its known workloads.
  const isOutside = (pods: PodSet): boolean =>
    pods.labels.matches({}) || cached(emptiness, String(pods), () => network.workloadsIn(pods).length === 0);
  return changesOf(
    network.parts.workloads.flatMap((workload) =>
      DIRECTIONS.filter((direction) => network.isIsolated(workload, direction)).flatMap((direction) => {
        const regions = regionsOf(network.allowancesOf(workload, direction), direction, workload);
        const outside = regions.filter((region) => isPodRegion(region) && isOutside(region.peer));
        return openingsOf(outside).map((opening) => ({ subject: network.nameOf(workload), direction, opening }));
      }),
    ),
  );
}

/** Every allowed connection, or those with an end among the workloads of one namespace. */
export function listAccess(network: Network, namespace?: string): AccessListing {
  const workloads = network.parts.workloads.filter((each) => each.namespace === (namespace ?? each.namespace));
  if (namespace !== undefined && workloads.length === 0) {
    throw new CommandError(
      `The manifests have no workload in ${namespace}.${didYouMean(namespace, network.workloadNamespaces)}`,
    );
  }
  const names = new Set(workloads.map((workload) => network.nameOf(workload)));
  const isListed = ({ from, to }: Connection): boolean => names.has(from) || names.has(to);
  const unisolated = workloads.flatMap((workload) =>
    DIRECTIONS.filter((direction) => !network.isIsolated(workload, direction)).map((direction) => ({
      workload: network.nameOf(workload),
      direction,
    })),
  );
  return {
    connections: connections(network).filter(isListed),
    outside: outsideAccess(network).filter(isListed),
    unisolated: unisolated.sort((a, b) => compareText(a.workload, b.workload)),
    workloads: [...names].sort(compareText),
    caveats: accessCaveats(network, workloads),
  };
}
