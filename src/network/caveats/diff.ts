import { isNetworkPolicy } from '../../kube/object';
import { compilePorts } from '../allowance';
import type { Connection } from '../connections';
import type { Comparison } from '../diff/comparison';
import { DIRECTIONS } from '../model';
import type { Network } from '../network';
import {
  allows,
  isHostPeer,
  listed,
  nameOfPolicy,
  subjectsOf,
  type ForeignPolicy,
  type Policy,
  type PolicyRule,
} from '../policy';
import { tieCaveats } from './access';
import { aboutPolicy, Caveat, foreignName, isLeftOut, leftOutCaveat, leftOutIn } from './caveat';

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

/**
 * The names that may be looked up but not reached, and the reverse. A name on both lists shows in the diff as a host.
 */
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
export function diffCaveats(
  comparison: Comparison,
  rewritten: readonly Policy[],
  changes: readonly Connection[],
): Caveat[] {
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
