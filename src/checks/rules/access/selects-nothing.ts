import { didYouMean } from '../../../data/findings/suggest';
import { groupBy } from '../../../data/groups';
import { INSTANCE_LABEL, NAME_LABEL, qualifiedName } from '../../../kube/object';
import { namespaceOf } from '../../../network/model';
import { selectorOf } from '../../../network/policy';
import type { Rule } from '../../rule';
import { includedPolicies } from './authored-rules';

export const selectsNothing: Rule = {
  id: 'selects-nothing',
  severity: 'warning',
  description:
    "An included policy selects no pod of the render, though it is in a namespace of instances or its labels name OpenClaw. An instance's pods have three labels, and users cannot add any.",
  misses: ['name', 'namespace', 'apiVersion'],
  check(context, report) {
    const policies = includedPolicies(context);
    if (policies.length === 0) return;
    const byNamespace = groupBy(context.environment.instances, ({ namespace }) => namespace);
    for (const policy of policies) {
      const selector = selectorOf(policy);
      const neighbours = byNamespace.get(namespaceOf(policy)) ?? [];
      const namesOpenClaw = [...selector.terms.keys()].some((key) => selector.valuesOf(key)?.includes('openclaw'));
      if (selector.terms.size === 0 || (neighbours.length === 0 && !namesOpenClaw)) continue;
      if (context.network.workloadsSelectedBy(policy).length > 0) continue;
      const [wanted] = selector.valuesOf(INSTANCE_LABEL) ?? [];
      const names = neighbours.map(({ name }) => name);
      const guess = wanted === undefined || names.includes(wanted) ? '' : didYouMean(wanted, names);
      const fix =
        neighbours.length === 0
          ? `No instance is in ${namespaceOf(policy)}: move the policy to the namespace of its instance.`
          : `Select an instance by ${NAME_LABEL}: openclaw and ${INSTANCE_LABEL}: NAME.${guess}`;
      report({
        subject: qualifiedName(policy.metadata),
        place: policy.origin('spec', 'podSelector'),
        message: `The podSelector ${String(selector)} matches no instance and no other pod of this render. ${fix} If it is for pods that are deployed elsewhere, waive this.`,
      });
    }
  },
};
