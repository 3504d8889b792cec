import { quote } from '../../../data/findings/wording';
import type { Permission } from '../../../operator/chart/permissions';
import { managerPermissions } from '../../../operator/chart/rbac';
import { instanceRule } from '../../rule';

type RoleRule = Readonly<Record<'apiGroups' | 'resources' | 'verbs', readonly string[]>>;

/** The first thing that a rule grants and the operator may not do itself. */
function firstNotHeld(
  { apiGroups, resources, verbs }: RoleRule,
  permissions: readonly Permission[],
): string | undefined {
  for (const group of apiGroups) {
    for (const resource of resources) {
      const held = permissions.filter((each) => each.group === group && each.resources.includes(resource));
      const verb = verbs.find((wanted) => !held.some((each) => each.verbs.includes(wanted)));
      if (verb !== undefined) return `${quote(verb)} on ${quote(group === '' ? resource : `${resource}.${group}`)}`;
    }
  }
  return undefined;
}

export const rbacEscalation = instanceRule({
  id: 'rbac-escalation',
  severity: 'error',
  description:
    "`security.rbac.additionalRules` grants what the operator does not hold. Kubernetes refuses such a Role, and the operator's pass ends there, before the pod is made. It is a warning when the operator's roles are not rendered here. Waive it if you grant the operator more.",
  check({ spec, operator }, flag) {
    const rbac = spec.security?.rbac;
    if (!rbac || rbac.createServiceAccount === false) return;
    rbac.additionalRules?.forEach((rule, index) => {
      const missing = firstNotHeld(rule, managerPermissions(operator.version).inWatchedNamespaces);
      if (missing === undefined) return;
      flag(
        ['spec', 'security', 'rbac', 'additionalRules', index],
        `spec.security.rbac.additionalRules[${index}] grants ${missing}, which the chart does not give the operator, so it could not create the Role or anything after it. Grant that in a Role and RoleBinding of your own, through include.`,
        operator.install && operator.values.rbac.create ? 'error' : 'warning',
      );
    });
  },
});
