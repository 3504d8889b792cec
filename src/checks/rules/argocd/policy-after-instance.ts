import { SYNC_WAVE } from '../../../kube/argocd';
import { qualifiedName, type KubeObject } from '../../../kube/object';
import { readNetworkPolicy } from '../../../network/kinds/network-policy';
import { isInstanceWorkload } from '../../../query/instances';
import type { Rule } from '../../rule';

function waveOf({ metadata }: KubeObject): number {
  const wave = Number(metadata.annotations?.[SYNC_WAVE]);
  return Number.isInteger(wave) ? wave : 0;
}

export const policyAfterInstance: Rule = {
  id: 'policy-after-instance',
  severity: 'warning',
  description:
    "An included policy's sync wave is not before that of an instance that it selects, so the agent can start without it.",
  check(context, report) {
    const included = context.policies.filter(({ role }) => role === 'included');
    if (!context.environment.argocd || included.length === 0) return;
    const instances = context.objects.filter(({ role }) => role === 'instance');
    const waves = new Map(instances.map(({ object }) => [qualifiedName(object.metadata), waveOf(object)]));
    const earliest = [...waves.values()].reduce((a, b) => Math.min(a, b), Infinity);
    for (const { object: policy, origin } of included.filter(({ object }) => waveOf(object) >= earliest)) {
      const [first] = context.network
        .workloadsSelectedBy(readNetworkPolicy(policy))
        .filter(isInstanceWorkload)
        .map((pod) => ({ id: qualifiedName(pod), wave: waves.get(qualifiedName(pod)) ?? Infinity }))
        .sort((a, b) => a.wave - b.wave);
      if (!first || waveOf(policy) < first.wave) continue;
      report({
        subject: qualifiedName(policy.metadata),
        instance: first.id,
        place: origin('metadata', 'annotations', SYNC_WAVE),
        message: `The policy is in sync-wave ${waveOf(policy)} and ${first.id}, which it selects, in ${first.wave}, so the agent can start without it. Set its ${SYNC_WAVE} to "${first.wave - 1}".`,
      });
    }
  },
};
