import { INSTANCE_LABEL, qualifiedName } from '../../../kube/object';
import type { Rule } from '../../rule';

export const trackingClash: Rule = {
  id: 'tracking-clash',
  severity: 'error',
  description: `An Application is named as the operator's release, or as the \`${INSTANCE_LABEL}\` label of an object. Argo CD 2 takes whatever bears its name in that label for its own, and prunes it.`,
  check({ environment: { argocd, operator }, objects }, report) {
    if (!argocd) return;
    const applications = objects.filter(({ role, object }) => role === 'argocd' && object.kind === 'Application');
    const names = new Set(applications.map(({ object }) => object.metadata.name));
    const claims = 'so Argo CD 2 would claim, and may prune, all that bears it';
    if (names.has(operator.releaseName)) {
      const message = `An Application is named ${operator.releaseName}, as the operator's release is. That name is in ${INSTANCE_LABEL}, ${claims}. Change argocd.prefix.`;
      report({ place: operator.origin('release'), message });
    }
    for (const { object, origin, role } of objects) {
      const label = object.metadata.labels?.[INSTANCE_LABEL];
      if (role === 'operator' || label === undefined || !names.has(label)) continue;
      report({
        subject: qualifiedName(object.metadata),
        place: origin('metadata', 'labels', INSTANCE_LABEL),
        message: `The label ${INSTANCE_LABEL}: ${label} is the name of an Application, ${claims}. Remove the label, or change argocd.prefix.`,
      });
    }
  },
};
