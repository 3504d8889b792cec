import { oncePer } from '../../data/memoize';
import { compareText } from '../../data/values';
import { isNetworkPolicy } from '../../kube/object';
import { compilePorts } from '../allowance';
import { aboutPolicy, Caveat, foreignName, isLeftOut, leftOutCaveat, leftOutIn, tieCaveats } from '../caveats/caveat';
import { changesOf, type Connection } from '../connections';
import { DIRECTIONS, namespaceOf, type Direction, type Workload } from '../model';
import type { Network } from '../network';
import {
  allows,
  isHostPeer,
  isPlain,
  listed,
  nameOfPolicy,
  subjectsOf,
  type ForeignPolicy,
  type Policy,
  type PolicyRule,
} from '../policy';
import { Comparison, selectionsOf } from './comparison';
import { UnknownPodGains, WorkloadGains } from './gains';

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

function contentOf({ object, namespace }: ForeignPolicy): string {
  const { metadata, status, ...content } = object;
  return JSON.stringify([namespace, content]);
}

function foreignOnlyIn(network: Network, other: Network): Caveat[] {
  const shared = new Set(other.parts.foreignPolicies.map(contentOf));
  return network.parts.foreignPolicies
    .filter((policy) => isLeftOut(policy) && !shared.has(contentOf(policy)))
    .map((policy) => new Caveat('foreign-change', foreignName(policy)));
}

/** The names that may be looked up but not reached, and the reverse. A name on both lists shows as a host. */
function unlistedLookups(rules: readonly PolicyRule[]): string[][] {
  const hosts = new Set(rules.flatMap(({ peers }) => listed(peers)?.filter(isHostPeer) ?? []).map(({ host }) => host));
  const names = new Set(rules.flatMap(({ lookups = [] }) => lookups));
  if (names.size === 0) return [];
  return [[...names].filter((name) => !hosts.has(name)), [...hosts].filter((host) => !names.has(host))];
}

/**
 * The part of a policy that the diff's entries cannot show, as text to compare. If some of it is not evaluated, that is
 * its whole spec.
 */
function unlistedIn(policy: Policy): string | undefined {
  if (policy.object && isNetworkPolicy(policy.object)) return undefined;
  const rules = DIRECTIONS.flatMap((direction) => policy[direction] ?? []);
  const isPartial = rules.some(({ unknownPeers, isConditional }) => unknownPeers ?? isConditional);
  const content = isPartial ? [policy.object?.spec, policy.object?.specs] : unlistedLookups(rules);
  return content.length > 0 ? JSON.stringify([nameOfPolicy(policy), content]) : undefined;
}

function partlyCompared(network: Network, other: Network): Caveat[] {
  const shared = new Set([undefined, ...other.parts.policies.map(unlistedIn)]);
  const changed = network.parts.policies.filter((policy) => !shared.has(unlistedIn(policy)));
  return changed.map((policy) => aboutPolicy('partly-compared', policy));
}

/** Whether a policy affects pods in ways that the entries omit: it denies by port name, or spans unknown namespaces. */
function reachesFurther(policy: Policy): boolean {
  const deniesByName = policy.egress?.some((rule) => !allows(rule) && compilePorts(rule.ports).namedPorts.length > 0);
  return deniesByName === true || subjectsOf(policy).some(({ namespace }) => namespace === undefined);
}

/** The diff assumes one order for rules of equal priority, so a new tie may hide a change. */
function newTies({ before, after }: Comparison, rewritten: readonly Policy[]): Caveat[] {
  if (rewritten.every(({ priority }) => priority === undefined)) return [];
  const tiesIn = (network: Network): Caveat[] => network.parts.workloads.flatMap((pod) => tieCaveats(network, pod));
  const [known, ties] = [new Set(tiesIn(before).map(({ message }) => message)), tiesIn(after)];
  return ties.some(({ message }) => !known.has(message)) ? ties : [];
}

/** Changes that the entries cannot show, and what could overrule the entries. */
function diffCaveats(comparison: Comparison, rewritten: readonly Policy[], changes: readonly Connection[]): Caveat[] {
  const { before, after } = comparison;
  const ends = new Set(changes.flatMap(({ from, to }) => [from, to]));
  const namespaces = new Set([...ends].map((end) => end.replace(/[/:{].*/, '')));
  const onHost = after.parts.workloads.filter((workload) => {
    const [was, is] = [comparison.earlier(workload)?.hostNetwork ?? false, workload.hostNetwork ?? false];
    return was !== is || (is && ends.has(after.nameOf(workload)));
  });
  return [
    ...rewritten.filter(reachesFurther).map((policy) => aboutPolicy('other-pods', policy)),
    ...newTies(comparison, rewritten),
    ...partlyCompared(before, after),
    ...partlyCompared(after, before),
    ...foreignOnlyIn(before, after),
    ...foreignOnlyIn(after, before),
    ...onHost.map((workload) => new Caveat('host-network', after.nameOf(workload))),
    ...leftOutIn(after, namespaces).map(leftOutCaveat),
  ];
}
