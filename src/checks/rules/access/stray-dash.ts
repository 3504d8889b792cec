import { PEERS_KEY } from '../../../network/kinds/network-policy';
import { namespaceOf } from '../../../network/model';
import { selectorPeers } from '../../../network/policy';
import { LabelSet } from '../../../network/sets/label-set';
import { PodSet } from '../../../network/sets/pod-set';
import type { Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';

export const strayDash: Rule = {
  id: 'stray-dash',
  severity: 'warning',
  description:
    "A namespace and a pod selector are separate peers, so either is enough, and no pod of the policy's own namespace has those labels. One peer with both was probably meant.",
  check: eachAuthoredRule((rule, flag, context) => {
    const peers = selectorPeers(rule);
    peers.forEach(({ podSelector, namespaceSelector }, index) => {
      const neighbour = peers[index - 1] ?? (peers.length === 2 ? peers[1] : undefined);
      if (!podSelector || namespaceSelector || !neighbour?.namespaceSelector || neighbour.podSelector) return;
      const labels = LabelSet.of(podSelector);
      const local = PodSet.inNamespace(namespaceOf(rule.policy), labels);
      if (labels.terms.size === 0 || context.network.workloadsIn(local).length > 0) return;
      const [namespaces, pods] =
        rule.kind === 'supplemental' ? ['namespace', 'podLabels'] : ['namespaceSelector', 'podSelector'];
      flag(
        [PEERS_KEY[rule.direction], index],
        `The ${namespaces} and the ${pods} are two peers, so the rule takes in every pod of that namespace, and ${String(labels)} only in the policy's own. To require both, put them in one list item: remove the dash between them.`,
      );
    });
  }),
};
