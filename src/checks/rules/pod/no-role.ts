import { series } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { isList, textAt } from '../../../data/values';
import { createsRole } from '../../../operator/derived-names';
import { serviceAccountOf } from '../../../operator/pod/pod';
import { apiServerUsers } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';

/** The subjects of the render's bindings, as `namespace/name`. */
const boundAccounts = oncePer(
  ({ objects }: CheckContext) =>
    new Set(
      objects.flatMap(({ object: { kind, metadata, subjects } }) =>
        kind.endsWith('RoleBinding') && isList(subjects)
          ? subjects.map(
              (subject) =>
                `${textAt(subject, ['namespace']) ?? metadata.namespace ?? ''}/${textAt(subject, ['name']) ?? ''}`,
            )
          : [],
      ),
    ),
);

export const noRole = instanceRule({
  id: 'no-role',
  severity: 'warning',
  description:
    "`selfConfigure` and Tailscale call the API server with the Role that the operator makes, and with `createServiceAccount: false` it makes none. Any binding of the pod's account in the render counts. Waive it if the account is bound elsewhere.",
  check({ name, namespace, spec }, flag, context) {
    if (createsRole(spec)) return;
    const [users, account] = [apiServerUsers(spec), serviceAccountOf(name, spec)];
    if (users.length === 0 || boundAccounts(context).has(`${namespace}/${account}`)) return;
    flag(
      ['spec', 'security', 'rbac', 'createServiceAccount'],
      `With ${series(users, 'and')} the pod calls the API server, and while createServiceAccount is false the operator gives it no Role. Include a Role and a RoleBinding for the account ${account}, or let the operator make the account.`,
    );
  },
});
