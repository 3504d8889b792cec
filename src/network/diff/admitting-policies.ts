import { append, groupBy } from '../../data/groups';
import { podSetsIn, portsOn, type CompiledRule } from '../allowance';
import type { Direction, Workload } from '../model';
import { allows, type Policy } from '../policy';
import { SelectorIndex } from '../selector-index';
import type { PodSet } from '../sets/pod-set';
import type { Comparison } from './comparison';

/** For each altered workload, the policies whose rules take it in where they did not, or on other ports. */
export function newlyAdmitting(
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
  const indexes = new Map(
    [...groupBy(peers, ({ pods }) => pods.namespace)].map(([namespace, group]) => [
      namespace,
      new SelectorIndex(group, ({ pods }) => pods.labels),
    ]),
  );
  const admitting = (workload: Workload): Policy[] => {
    const earlier = comparison.earlier(workload) ?? workload;
    const isRenumbered = (rule: CompiledRule): boolean => !portsOn(rule, earlier).equals(portsOn(rule, workload));
    return [workload.namespace, undefined]
      .flatMap((namespace) => indexes.get(namespace)?.matching(workload.labels) ?? [])
      .filter(({ pods }) => after.contains(pods, workload))
      .flatMap((peer) => (before.contains(peer.pods, earlier) ? peer.withNames.filter(isRenumbered) : peer.rules))
      .concat(denying)
      .map(({ policy }) => policy);
  };
  return new Map(altered.map((workload) => [workload, admitting(workload)]));
}
