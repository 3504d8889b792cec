import { oncePer } from '../../data/memoize';
import { compareText } from '../../data/values';
import { aboutPolicy, Caveat } from '../caveats/caveat';
import { diffCaveats } from '../caveats/diff';
import { changesOf, type Connection } from '../connections';
import { namespaceOf, type Direction, type Workload } from '../model';
import type { Network } from '../network';
import { isPlain, type Policy } from '../policy';
import { Comparison, selectionsOf } from './comparison';
import { UnknownPodGains } from './unknown-pod-gains';
import { WorkloadGains } from './workload-gains';

export interface WorkloadChange {
  readonly workload: string;
  readonly kind: string;
  /** For a removed instance: whether Argo CD is told not to prune it, so that it keeps running. */
  readonly protected?: boolean;
}

/** A side of a workload that no policy isolates. */
export interface OpenSide {
  readonly workload: string;
  readonly direction: Direction;
}

/**
 * What differs between two sets of manifests for one cluster. An entry between two workloads is exact. One with a
 * selector at an end is what the policies of one end newly allow: other policies may still refuse some of those pods.
 */
export interface AccessChanges {
  readonly gained: readonly Connection[];
  readonly lost: readonly Connection[];
  readonly lostIsolation: readonly OpenSide[];
  readonly gainedIsolation: readonly OpenSide[];
  readonly added: readonly WorkloadChange[];
  readonly removed: readonly WorkloadChange[];
  readonly caveats: readonly Caveat[];
}

function compareWorkloads(a: Workload, b: Workload): number {
  return compareText(a.namespace, b.namespace) || compareText(a.name, b.name) || compareText(a.kind, b.kind);
}

function newcomers(comparison: Comparison): Workload[] {
  return comparison.after.parts.workloads.filter((workload) => !comparison.earlier(workload)).sort(compareWorkloads);
}

const meaningOf = oncePer((policy: Policy) => {
  const { metadata, object, ...meaning } = policy;
  return JSON.stringify([object?.kind, namespaceOf(policy), meaning]);
});

/** The policies for which the other network has none with the same meaning. A name is no part of the meaning. */
function policiesOnlyIn(network: Network, other: Network): Policy[] {
  const unchanged = new Set(other.parts.policies.filter(isPlain).map(({ object }) => object));
  const candidates = network.parts.policies.filter(({ object }) => !object || !unchanged.has(object));
  const namespaces = new Set(candidates.map(namespaceOf));
  const twins = new Set(other.parts.policies.filter((policy) => namespaces.has(namespaceOf(policy))).map(meaningOf));
  return candidates.filter((policy) => !twins.has(meaningOf(policy)));
}

/**
 * Access gained and lost, by meaning: a rewrite that allows the same is no change. Only the pods that a changed policy
 * selects are compared, first the workloads and then pods that are in no manifest. Losses are the gains of the reverse.
 */
export function diff(oldNetwork: Network, newNetwork: Network): AccessChanges {
  const forward = new Comparison(oldNetwork, newNetwork);
  const backward = new Comparison(newNetwork, oldNetwork);
  const rewritten = [...policiesOnlyIn(oldNetwork, newNetwork), ...policiesOnlyIn(newNetwork, oldNetwork)];
  const crossed = [...forward.policiesCrossed(), ...backward.policiesCrossed()];
  const changed = selectionsOf([...rewritten, ...crossed], forward.namespacesOf);
  const unpaired = new Set([...newcomers(forward), ...newcomers(backward)]);
  const unresolved: Caveat[] = [];
  const gainsOf = (comparison: Comparison): [Connection[], OpenSide[], WorkloadChange[]] => {
    const { after } = comparison;
    const known = new WorkloadGains(comparison, changed);
    const unknown = new UnknownPodGains(comparison, known, changed, unpaired);
    for (const policy of unknown.unresolved) unresolved.push(aboutPolicy('unknown-pods', policy));
    const exposed = known.exposed.toSorted((a, b) => compareWorkloads(a.workload, b.workload));
    return [
      changesOf([...known.gains, ...unknown.gains]),
      exposed.map(({ workload, direction }) => ({ workload: after.nameOf(workload), direction })),
      newcomers(comparison).map((workload) => ({ workload: after.nameOf(workload), kind: workload.kind })),
    ];
  };
  const [gained, lostIsolation, added] = gainsOf(forward);
  const [lost, gainedIsolation, removed] = gainsOf(backward);
  const caveats = Caveat.merge([...unresolved, ...diffCaveats(forward, rewritten, [...gained, ...lost])]);
  return { gained, lost, lostIsolation, gainedIsolation, added, removed, caveats };
}
