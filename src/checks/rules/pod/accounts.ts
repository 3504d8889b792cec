import { quote, series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { oncePer } from '../../../data/memoize';
import { listAt, textAt } from '../../../data/values';
import { qualifiedName } from '../../../kube/object';
import type { RbacRule } from '../../../operator/chart/permissions';
import { managerPermissions } from '../../../operator/chart/rbac';
import { createsRole } from '../../../operator/derived-names';
import { serviceAccountOf } from '../../../operator/pod/pod';
import { apiServerUsers } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import { fieldRule, type Rule } from '../../rule';

// The ServiceAccount that an agent's pod runs as, and what its Role grants.

const RBAC = ['spec', 'security', 'rbac'];

type RoleRule = Readonly<Record<'apiGroups' | 'resources' | 'verbs', readonly string[]>>;

/** The first thing that a rule grants and the operator may not do itself. */
function firstNotHeld({ apiGroups, resources, verbs }: RoleRule, permissions: readonly RbacRule[]): string | undefined {
  for (const group of apiGroups) {
    for (const resource of resources) {
      const held = permissions.filter((each) => each.apiGroups.includes(group) && each.resources.includes(resource));
      const verb = verbs.find((wanted) => !held.some((each) => each.verbs.includes(wanted)));
      if (verb !== undefined) return `${quote(verb)} on ${quote(group === '' ? resource : `${resource}.${group}`)}`;
    }
  }
  return undefined;
}

/** The subjects of the render's bindings, as `namespace/name`. */
const boundAccounts = oncePer(({ objects }: CheckContext) => {
  const bindings = objects.filter(({ object }) => object.kind.endsWith('RoleBinding'));
  const subjects = bindings.flatMap(({ object }) =>
    listAt(object, ['subjects']).map((subject) => {
      const namespace = textAt(subject, ['namespace']) ?? object.metadata.namespace;
      return qualifiedName({ namespace, name: textAt(subject, ['name']) ?? '' });
    }),
  );
  return new Set(subjects);
});

/** The instances for which the operator makes an account, by that account's `namespace/name`. */
const accountOwners = oncePer(({ environment }: CheckContext) =>
  groupBy(
    environment.instances.filter(({ spec }) => createsRole(spec)),
    ({ name, namespace, spec }) => `${namespace}/${serviceAccountOf(name, spec)}`,
  ),
);

export const ACCOUNT_RULES: readonly Rule[] = [
  fieldRule({
    id: 'no-service-account',
    severity: 'warning',
    description:
      '`createServiceAccount` is false and no `serviceAccountName` is set. The pod then runs as an account named as the instance, and not as `default`. If the cluster has none of that name, it refuses the pod. One that is in the render counts.',
    misses: ['serviceAccountName'],
    check({ name, namespace, spec }, flag, context) {
      if (createsRole(spec) || spec.security?.rbac?.serviceAccountName) return;
      if (includedObject(context, 'ServiceAccount', namespace, name)) return;
      flag(
        [...RBAC, 'createServiceAccount'],
        `is false and there is no serviceAccountName, so the pod needs a ServiceAccount named ${name}, which nothing here makes. Set serviceAccountName to one that exists, or include it.`,
      );
    },
  }),
  fieldRule({
    id: 'service-account-taken-over',
    severity: 'warning',
    description:
      '`security.rbac.serviceAccountName` is set without `createServiceAccount: false`. The operator then makes the instance the owner of that account, even of one that exists, and Kubernetes deletes it with the instance. An account has one owner, so a second instance that names it never starts. Waive it if you only meant to name the account that the operator makes.',
    misses: ['createServiceAccount'],
    check({ name, namespace, spec }, flag, context) {
      const account = spec.security?.rbac?.serviceAccountName;
      if (!account || !createsRole(spec)) return;
      // Naming the default account takes nothing over, unless the user brings that account too.
      if (account === name && !includedObject(context, 'ServiceAccount', namespace, name)) return;
      const isShared = (accountOwners(context).get(`${namespace}/${account}`)?.length ?? 0) > 1;
      const outcome = isShared
        ? 'the operator would give that account to one of the instances that use it, and never start the others'
        : 'the operator would own that account, and delete it with the instance';
      flag(
        [...RBAC, 'serviceAccountName'],
        `is ${account} and createServiceAccount is not false, so ${outcome}. Set createServiceAccount to false, or remove the name.`,
      );
    },
  }),
  fieldRule({
    id: 'no-role',
    severity: 'warning',
    description:
      "`selfConfigure` and Tailscale call the API server with the Role that the operator makes, and with `createServiceAccount: false` it makes none. Any binding of the pod's account in the render counts. Waive it if the account is bound elsewhere.",
    check({ name, namespace, spec }, flag, context) {
      if (createsRole(spec)) return;
      const [users, account] = [apiServerUsers(spec), serviceAccountOf(name, spec)];
      if (users.length === 0 || boundAccounts(context).has(`${namespace}/${account}`)) return;
      flag(
        [...RBAC, 'createServiceAccount'],
        `is false, so the operator gives the pod no Role, though with ${series(users, 'and')} it calls the API server. Include a Role and a RoleBinding for the account ${account}, or let the operator make the account.`,
      );
    },
  }),
  fieldRule({
    id: 'no-api-token',
    severity: 'warning',
    description:
      "`security.rbac.additionalRules` grants access that the pod cannot use. The operator mounts the account's token only under `selfConfigure` or Tailscale. A projected `serviceAccountToken` volume of your own counts too.",
    misses: ['selfConfigure', 'tailscale', 'extraVolumes', 'sidecarVolumes'],
    check({ spec }, flag) {
      if (!spec.security?.rbac?.additionalRules?.length || !createsRole(spec) || apiServerUsers(spec).length > 0)
        return;
      const volumes = [...(spec.extraVolumes ?? []), ...(spec.sidecarVolumes ?? [])];
      if (volumes.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken))) return;
      flag(
        [...RBAC, 'additionalRules'],
        'is of no use to the pod, which gets no token for the API server without selfConfigure or tailscale. Mount a projected serviceAccountToken through extraVolumes, or remove the rules.',
      );
    },
  }),
  fieldRule({
    id: 'rbac-escalation',
    severity: 'error',
    description:
      "`security.rbac.additionalRules` grants what the operator does not hold. Kubernetes refuses such a Role, and the operator's pass ends there, before the pod is made. It is a warning when the operator's roles are not rendered here. Waive it if you grant the operator more.",
    check({ spec, operator }, flag) {
      if (!createsRole(spec)) return;
      spec.security?.rbac?.additionalRules?.forEach((rule, index) => {
        const missing = firstNotHeld(rule, managerPermissions(operator.version).inWatchedNamespaces);
        if (missing === undefined) return;
        flag(
          [...RBAC, 'additionalRules', index],
          `grants ${missing}, which the chart does not give the operator, so it could not create the Role or anything after it. Grant that in a Role and RoleBinding of your own, through include.`,
          operator.install && operator.values.rbac.create ? 'error' : 'warning',
        );
      });
    },
  }),
];
