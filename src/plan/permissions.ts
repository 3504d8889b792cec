import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { textsAt, unlessEmpty } from '../data/values';

/** One verb on one resource. */
export interface Permission {
  readonly verb: string;
  /** Undefined for a URL outside the API, which `resource` then holds. */
  readonly group: string | undefined;
  readonly resource: string;
  /** Undefined for every object of the resource. */
  readonly name?: string | undefined;
}

/** A role, as one binding gives it. */
export interface Grant {
  /** Undefined for the whole cluster. */
  readonly namespace: string | undefined;
  readonly permissions: readonly Permission[];
  /** Its kind and name, if the manifests lack its rules. */
  readonly unknownRole?: string;
}

export function permissionsIn(rules: readonly unknown[]): Permission[] {
  return rules.flatMap((rule) => {
    const names = unlessEmpty(textsAt(rule, ['resourceNames'])) ?? [undefined];
    const targets = [
      ...textsAt(rule, ['apiGroups']).flatMap((group) =>
        textsAt(rule, ['resources']).flatMap((resource) => names.map((name) => ({ group, resource, name }))),
      ),
      ...textsAt(rule, ['nonResourceURLs']).map((resource) => ({ group: undefined, resource })),
    ];
    return targets.flatMap((target) => textsAt(rule, ['verbs']).map((verb) => ({ verb, ...target })));
  });
}

function coversResource({ group, resource }: Permission, wanted: Permission): boolean {
  if (group === undefined || wanted.group === undefined) {
    const isPrefix = resource.endsWith('*') && wanted.resource.startsWith(resource.slice(0, -1));
    return group === wanted.group && (isPrefix || resource === wanted.resource);
  }
  return (
    ['*', wanted.group].includes(group) &&
    ['*', wanted.resource, wanted.resource.replace(/^[^/]*\//, '*/')].includes(resource)
  );
}

export function covers(held: Permission, wanted: Permission): boolean {
  return (
    ['*', wanted.verb].includes(held.verb) &&
    [undefined, wanted.name].includes(held.name) &&
    coversResource(held, wanted)
  );
}

const keyOf = ({ verb, group, resource, name }: Permission): string => JSON.stringify([verb, group, resource, name]);

/** What the new grants allow and the old ones do not. */
export function grantsGained(now: readonly Grant[], earlier: readonly Grant[]): Grant[] {
  const scopes = new Map(
    [...groupBy(earlier, ({ namespace }) => namespace)].map(([namespace, grants]) => {
      const permissions = new Map(grants.flatMap((grant) => grant.permissions).map((each) => [keyOf(each), each]));
      return [namespace, { permissions, roles: new Set(grants.map(({ unknownRole }) => unknownRole)) }];
    }),
  );
  return now.flatMap((grant) => {
    const held = [...new Set([grant.namespace, undefined])].flatMap((namespace) => scopes.get(namespace) ?? []);
    if (grant.unknownRole !== undefined) return held.some(({ roles }) => roles.has(grant.unknownRole)) ? [] : grant;
    const isHeld = (wanted: Permission): boolean =>
      held.some(
        ({ permissions }) =>
          permissions.has(keyOf(wanted)) || [...permissions.values()].some((each) => covers(each, wanted)),
      );
    const permissions = grant.permissions.filter((wanted) => !isHeld(wanted));
    return permissions.length > 0 ? { ...grant, permissions } : [];
  });
}

/** A pod's own namespace is not named, so that a whole fleet gets the same sentence. */
export function scopeOf(namespaces: readonly (string | undefined)[], own: string | undefined): string {
  if (namespaces.includes(undefined)) return 'in the whole cluster';
  return `in ${series(
    namespaces.map((namespace) => (namespace === own ? 'its namespace' : (namespace ?? ''))),
    'and',
  )}`;
}
