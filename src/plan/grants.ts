import { append, groupBy } from '../data/groups';
import { cached, oncePer } from '../data/memoize';
import { listAt, textAt, textsAt } from '../data/values';
import { groupOf, type KubeObject } from '../kube/object';
import { namespaceOf } from '../network/model';
import { labelsAt } from '../network/read-workloads';
import { LabelSet } from '../network/sets/label-set';
import { CONFIG_SUFFIX } from '../operator/derived-names';
import { RBAC_GROUP } from '../operator/kinds';
import { roleRules } from '../operator/pod/credentials';
import { Cluster } from '../query/cluster';
import type { Change, OwnerChange } from './change';
import { grantsGained, permissionsIn, type Grant, type Permission } from './permissions';
import { ownersIn, type PodOwner } from './pod-owner';

// Who may do what at the API server, by the roles and bindings in the manifests and those that the operator makes.

export const rbacObjects = (cluster: Cluster, ...kinds: string[]): KubeObject[] =>
  cluster.ofKind(...kinds).filter((object) => groupOf(object) === RBAC_GROUP);

/** With the rules of the ClusterRoles that it aggregates. */
export function rulesOf(role: KubeObject, cluster: Cluster, seen = new Set([role])): readonly unknown[] {
  const selectors = listAt(role, ['aggregationRule', 'clusterRoleSelectors']).map((selector) =>
    LabelSet.of({
      matchLabels: labelsAt(selector, ['matchLabels']),
      matchExpressions: listAt(selector, ['matchExpressions']).map((each) => ({
        key: textAt(each, ['key']) ?? '',
        operator: textAt(each, ['operator']) ?? '',
        values: textsAt(each, ['values']),
      })),
    }),
  );
  if (selectors.length === 0) return listAt(role, ['rules']);
  return rbacObjects(cluster, 'ClusterRole').flatMap((part) =>
    !seen.has(part) && selectors.some((selector) => selector.matches(part.metadata.labels ?? {}))
      ? rulesOf(part, cluster, seen.add(part))
      : [],
  );
}

const ACCOUNT_PREFIX = 'User system:serviceaccount:';

const accountKey = (namespace: string, name: string): string => `ServiceAccount ${namespace}/${name}`;

/** `KIND NAME`. An account that is written as its user name gives the same. */
function subjectKey(subject: unknown, binding: KubeObject): string {
  const [kind = '', name = '', namespace] = ['kind', 'name', 'namespace'].map((key) => textAt(subject, [key]));
  if (kind === 'ServiceAccount') return accountKey(namespace ?? namespaceOf(binding), name);
  const key = `${kind} ${name}`;
  return key.startsWith(ACCOUNT_PREFIX) ? `ServiceAccount ${key.slice(ACCOUNT_PREFIX.length).replace(':', '/')}` : key;
}

export const accountKeyOf = (owner: PodOwner): string => accountKey(owner.namespace, owner.pod.serviceAccountName);

interface Bindings {
  /** By `KIND NAME`. */
  readonly bySubject: ReadonlyMap<string, readonly Grant[]>;
  readonly boundRoles: ReadonlySet<KubeObject>;
  readonly ownersByAccount: ReadonlyMap<string, readonly PodOwner[]>;
}

export const bindingsIn = oncePer((cluster: Cluster): Bindings => {
  const [bySubject, boundRoles] = [new Map<string, Grant[]>(), new Set<KubeObject>()];
  const permissionsOf = oncePer((role: KubeObject) => permissionsIn(rulesOf(role, cluster)));
  for (const binding of rbacObjects(cluster, 'RoleBinding', 'ClusterRoleBinding')) {
    const namespace = binding.kind === 'RoleBinding' ? namespaceOf(binding) : undefined;
    const [kind = '', name = ''] = ['kind', 'name'].map((key) => textAt(binding.roleRef, [key]));
    const role = cluster.find(kind, kind === 'Role' ? namespace : undefined, name);
    if (role) boundRoles.add(role);
    const grant = role
      ? { namespace, permissions: permissionsOf(role) }
      : { namespace, permissions: [], unknownRole: `${kind} ${name}` };
    for (const subject of listAt(binding, ['subjects'])) append(bySubject, subjectKey(subject, binding), grant);
  }
  return { bySubject, boundRoles, ownersByAccount: groupBy(ownersIn(cluster).values(), accountKeyOf) };
});

/** The Roles that the operator binds to one account. An agent's right to its own config counts only in a shared account. */
function operatorGrants(owners: readonly PodOwner[]): Grant[] {
  return owners.flatMap(({ instance, namespace }) => {
    if (!instance) return [];
    const counts = ({ name }: Permission): boolean => owners.length > 1 || name !== instance.name + CONFIG_SUFFIX;
    return { namespace, permissions: permissionsIn(roleRules(instance.name, instance.spec)).filter(counts) };
  });
}

/** All that a subject may do. An account also has what its groups have. */
export function grantsOf(subject: string, cluster: Cluster): Grant[] {
  const { bySubject, ownersByAccount } = bindingsIn(cluster);
  const namespace = /^ServiceAccount (.*)\//.exec(subject)?.[1];
  const groups = namespace === undefined ? [] : ['authenticated', 'serviceaccounts', `serviceaccounts:${namespace}`];
  return [
    ...[subject, ...groups.map((group) => `Group system:${group}`)].flatMap((key) => bySubject.get(key) ?? []),
    ...operatorGrants(ownersByAccount.get(subject) ?? []),
  ];
}

/** A whole fleet may share one account. */
const gainsByAccounts = oncePer<Change, Map<string, Grant[]>>(() => new Map());

/** What a pod may now do, by a new role or by a new account. */
export function grantsGainedBy({ owner, earlier }: OwnerChange, change: Change): Grant[] {
  const [account, former] = [accountKeyOf(owner), earlier && accountKeyOf(earlier)];
  return cached(gainsByAccounts(change), `${account} ${former ?? ''}`, () =>
    grantsGained(grantsOf(account, change.after), former === undefined ? [] : grantsOf(former, change.before)),
  );
}
