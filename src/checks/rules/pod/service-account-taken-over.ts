import { groupBy } from '../../../data/groups';
import { createsRole } from '../../../operator/derived-names';
import { serviceAccountOf } from '../../../operator/pod/pod';
import { includedObject } from '../../included';
import type { Rule } from '../../rule';

export const serviceAccountTakenOver: Rule = {
  id: 'service-account-taken-over',
  severity: 'warning',
  description:
    '`security.rbac.serviceAccountName` is set without `createServiceAccount: false`. The operator then makes the instance the owner of that account, even of one that exists, and Kubernetes deletes it with the instance. An account has one owner, so a second instance that names it never starts. Waive it if you only meant to name the account that the operator makes.',
  misses: ['createServiceAccount'],
  check(context, report) {
    const { instances } = context.environment;
    const owning = instances.filter(({ spec }) => createsRole(spec));
    const owners = groupBy(owning, ({ name, namespace, spec }) => `${namespace}/${serviceAccountOf(name, spec)}`);
    for (const { id, name, namespace, spec, origin } of owning) {
      const account = serviceAccountOf(name, spec);
      // Naming the default account takes nothing over, unless the user brings that account too.
      const isUsers =
        spec.security?.rbac?.serviceAccountName && includedObject(context, 'ServiceAccount', namespace, name);
      if (account === name && !isUsers) continue;
      const isShared = (owners.get(`${namespace}/${account}`)?.length ?? 0) > 1;
      const outcome = isShared
        ? 'the operator would give that account to one of the instances that use it, and never start the others'
        : 'the operator would own that account, and delete it with the instance';
      report({
        subject: id,
        place: origin('spec', 'security', 'rbac', 'serviceAccountName'),
        message: `spec.security.rbac.serviceAccountName is ${account} and createServiceAccount is not false, so ${outcome}. Set createServiceAccount to false, or remove the name.`,
      });
    }
  },
};
