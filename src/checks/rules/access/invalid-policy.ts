import { qualifiedName } from '../../../kube/object';
import { isForeignPolicy } from '../../../network/kinds/foreign';
import type { Rule } from '../../rule';

export const invalidPolicy: Rule = {
  id: 'invalid-policy',
  severity: 'error',
  description:
    'A Cilium, admin, GKE or EKS policy that the API server would refuse, or that Cilium would discard. It is a warning for a field that is not known here, or that the plugin would drop. Such a policy is not evaluated.',
  check(context, report) {
    if (!context.objects.some(({ object }) => isForeignPolicy(object))) return;
    for (const { object, findings } of context.network.parts.foreignPolicies) {
      for (const { rule, ...finding } of findings) report({ ...finding, subject: qualifiedName(object.metadata) });
    }
  },
};
