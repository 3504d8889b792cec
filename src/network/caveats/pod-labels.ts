import { append } from '../../data/groups';
import { oncePer } from '../../data/memoize';
import { podSetsIn } from '../allowance';
import { isPod, isWorkload, type Endpoint } from '../model';
import type { Network } from '../network';
import { nameOfPolicy, subjectsOf, type Policy } from '../policy';
import type { PodSet } from '../sets/pod-set';
import type { Doubt } from './caveat';

/** For each label that varies among some workload's pods, the policies that select by it: their subjects, or their peers. */
export const selectorsByKey = oncePer((network: Network) => {
  const index = new Map<string, { readonly policy: Policy; readonly pods: PodSet; readonly isPeer: boolean }[]>();
  const keys = new Set(network.parts.workloads.flatMap(({ varyingLabels = [] }) => varyingLabels));
  for (const policy of network.parts.policies) {
    const peers = network.rulesOf([policy]).flatMap((rule) => podSetsIn(rule.peers));
    for (const pods of [...subjectsOf(policy), ...peers]) {
      for (const key of pods.labels.terms.keys())
        if (keys.has(key)) append(index, key, { policy, pods, isPeer: peers.includes(pods) });
    }
  }
  return index;
});

/**
 * The policies that may take in some pods of a workload and not others, by a label that varies among them.
 * With `other`, a policy that names them as peers counts only if it selects that end.
 */
export function podLabelDoubts(network: Network, end: Endpoint, other?: Endpoint): Doubt[] {
  if (!isWorkload(end) || !end.varyingLabels?.length) return [];
  const { namespace, labels, varyingLabels } = end;
  const mayTakeIn = (pods: PodSet): boolean =>
    pods.namespaces.matches(network.labelsOfNamespace(namespace)) &&
    varyingLabels.reduce((rest, key) => rest.with(key, undefined), pods.labels).matches(labels);
  const bearsOn = (policy: Policy): boolean =>
    !other || (isPod(other) && network.policiesSelecting(other).includes(policy));
  return varyingLabels
    .flatMap((key) => selectorsByKey(network).get(key) ?? [])
    .filter(({ policy, pods, isPeer }) => mayTakeIn(pods) && (!isPeer || bearsOn(policy)))
    .map(({ policy }) => ['pod-labels', nameOfPolicy(policy)]);
}
