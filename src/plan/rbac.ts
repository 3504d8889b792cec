import { series, shortSeries } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { oncePer } from '../data/memoize';
import type { KubeObject } from '../kube/object';
import { createsRole } from '../operator/derived-names';
import { INSTANCE_KIND } from '../operator/kinds';
import type { Cluster } from '../query/cluster';
import { perOwner, type Change, type OwnerChange } from './change';
import { effectsOn, type DraftEffect } from './effect';
import {
  accountKeyOf,
  bindingsIn,
  grantsGained,
  grantsGainedBy,
  grantsOf,
  permissionsIn,
  rbacObjects,
  rulesOf,
  scopeOf,
  type Grant,
  type GrantedVerb,
} from './permissions';

const MAX_OBJECTS_TO_NAME = 10;

/** As kubectl names it: `deployments.apps`. */
function resourceOf({ group, resource }: GrantedVerb): string {
  if (group === undefined) return `the URL ${resource}`;
  if (resource === '*') return group === '*' ? 'every resource' : `every resource of ${group || 'the core group'}`;
  return group === '' ? resource : resource.replace(/\/|$/, `.${group}$&`);
}

const distinct = <T>(items: readonly T[]): T[] => [...new Set(items)];

/** `get and list pods and services`, once for each set of verbs. */
function actionsIn(permissions: readonly GrantedVerb[]): string[] {
  const targets = [...groupBy(permissions, (each) => `${resourceOf(each)} ${each.name ?? ''}`).values()].flatMap(
    (group) => {
      const verbs = distinct(group.map(({ verb }) => verb));
      const action = verbs.includes('*') ? 'do anything to' : series(verbs, 'and');
      return group.slice(0, 1).map((first) => ({ action, resource: resourceOf(first), name: first.name }));
    },
  );
  return [...groupBy(targets, ({ action }) => action)].map(([action, group]) => {
    const resources = [...groupBy(group, ({ resource }) => resource)].map(([resource, objects]) => {
      const names = objects.flatMap(({ name }) => name ?? []);
      return names.length < objects.length ? resource : `${resource} named ${shortSeries(names, MAX_OBJECTS_TO_NAME)}`;
    });
    return `${action} ${series(resources, 'and')}`;
  });
}

/** What follows "may now", with the namespaces in which it holds. */
const clausesOf = oncePer((grants: readonly Grant[]): [string, (string | undefined)[]][] => {
  const clauses = [...groupBy(grants, ({ namespace }) => namespace)].flatMap(([namespace, group]) => {
    const roles = distinct(group.flatMap(({ unknownRole }) => unknownRole ?? []));
    return [
      ...roles.map((role) => `do all that the ${role} allows`),
      ...actionsIn(group.flatMap(({ permissions }) => permissions)),
    ].map((text) => ({ text, namespace }));
  });
  return [...groupBy(clauses, ({ text }) => text)].map(([text, group]) => [
    text,
    group.map(({ namespace }) => namespace),
  ]);
});

const sentences = (start: string, grants: readonly Grant[], ownNamespace?: string): string[] =>
  clausesOf(grants).map(([text, namespaces]) => `${start} now ${text} ${scopeOf(namespaces, ownNamespace)}.`);

/** An account that the manifests neither make nor bind may be bound to anything in the cluster. */
function borrowedAccount({ owner, earlier }: OwnerChange, { after }: Change): string[] {
  const name = owner.pod.serviceAccountName;
  if (name === (earlier?.pod.serviceAccountName ?? 'default')) return [];
  const namesake = after.find(INSTANCE_KIND, owner.namespace, name);
  const maker = namesake && after.instanceOf(namesake).spec;
  if (maker && createsRole(maker) && !maker.security?.rbac?.serviceAccountName) return [];
  return (after.find('ServiceAccount', owner.namespace, name) ?? bindingsIn(after).bySubject.get(accountKeyOf(owner)))
    ? []
    : [`Now runs as the ServiceAccount ${name}, which is in no manifest, and may do whatever the cluster grants that.`];
}

/** Users, groups, and accounts that no pod in the manifests runs as. */
function otherSubjects({ before, after }: Change): DraftEffect[] {
  const { bySubject, ownersByAccount } = bindingsIn(after);
  return [...bySubject].flatMap(([subject, grants]) => {
    if (ownersByAccount.has(subject)) return [];
    const [kind = '', ...name] = subject.split(' ');
    return effectsOn(name.join(' '), sentences(`The ${kind} may`, grantsGained(grants, grantsOf(subject, before))));
  });
}

/** A role that the manifests do not bind may be bound elsewhere, or be part of one that is. */
function otherRoles({ before, after }: Change): DraftEffect[] {
  const { boundRoles } = bindingsIn(after);
  const grantOf = (role: KubeObject | undefined, cluster: Cluster): Grant[] =>
    role ? [{ namespace: undefined, permissions: permissionsIn(rulesOf(role, cluster)) }] : [];
  const joined = (role: KubeObject | undefined): string[] =>
    Object.keys(role?.metadata.labels ?? {}).flatMap((label) => /\/aggregate-to-(.+)/.exec(label)?.[1] ?? []);
  return rbacObjects(after, 'Role', 'ClusterRole').flatMap((role) => {
    const [earlier, wholes] = [before.counterpart(role), joined(role)];
    if (boundRoles.has(role) && wholes.length === 0) return [];
    const reachesMore = wholes.some((whole) => !joined(earlier).includes(whole));
    const gained = grantsGained(grantOf(role, after), reachesMore ? [] : grantOf(earlier, before));
    const holder = `Whoever has this ${role.kind}${wholes.length > 0 ? `, or the role ${series(wholes, 'or')},` : ''}`;
    return effectsOn(
      role,
      clausesOf(gained).map(([text]) => `${holder} may now ${text}.`),
    );
  });
}

export function rbacEffects(change: Change): DraftEffect[] {
  return [
    ...perOwner(change, (each) => [
      ...sentences('May', grantsGainedBy(each, change), each.owner.namespace),
      ...borrowedAccount(each, change),
    ]),
    ...otherSubjects(change),
    ...otherRoles(change),
  ];
}
