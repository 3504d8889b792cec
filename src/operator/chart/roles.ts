import type { Labels } from '../../kube/object';
import { RBAC_GROUP } from '../kinds';
import { changesUpTo } from '../versions';
import { fullName, type Installation } from './installation';
import * as needs from './permissions';

export interface RoleSpec {
  readonly name: string;
  /** Left out for a ClusterRole. */
  readonly namespace?: string | undefined;
  readonly labels?: Labels;
  readonly permissions: readonly needs.Permission[];
  /** URLs outside the API that the role may get. */
  readonly urls?: readonly string[];
  /** The name of its binding to the operator's ServiceAccount. Left out for a role that others use. */
  readonly binding?: string;
}

const AGGREGATED_VERBS = { admin: needs.MANAGE, edit: needs.MANAGE, view: needs.READ };

export function managerPermissions(version: string): needs.ManagerPermissions {
  return changesUpTo(version).reduce((earlier, { permissions }) => ({ ...earlier, ...permissions }), needs.MANAGER);
}

/** Every role of an installation, under the chart's names. */
export function operatorRoles(installation: Installation): RoleSpec[] {
  const { rbac, metrics, leaderElection, watchNamespaces = [] } = installation.values;
  if (!rbac.create) return [];
  const { inWatchedNamespaces, inOwnNamespace, clusterScoped } = managerPermissions(installation.version);
  const prefix = fullName(installation);
  const roles: RoleSpec[] = [];
  const grant = (stem: string, permissions: readonly needs.Permission[], namespace?: string, suffix = ''): void => {
    const [name, binding] = [`${prefix}-${stem}-role${suffix}`, `${prefix}-${stem}-rolebinding${suffix}`];
    roles.push({ name, binding, namespace, permissions });
  };

  if (watchNamespaces.length === 0) {
    grant('manager', [...inWatchedNamespaces, ...clusterScoped]);
  } else {
    grant('manager', clusterScoped, undefined, '-cluster');
    for (const namespace of watchNamespaces) grant('manager', inWatchedNamespaces, namespace);
    if (!watchNamespaces.includes(installation.namespace)) {
      grant('manager', inOwnNamespace, installation.namespace, '-operator-ns');
    }
  }
  if (leaderElection.enabled) grant('leader-election', needs.FOR_LEADER_ELECTION, installation.namespace);
  if (metrics.enabled && metrics.secure) grant('metrics-auth', needs.FOR_SECURE_METRICS);
  if (metrics.enabled && metrics.serviceMonitor.enabled) {
    roles.push({ name: `${prefix}-metrics-reader`, permissions: [], urls: ['/metrics'] });
  }
  for (const [role, verbs] of rbac.aggregateToDefaultRoles ? Object.entries(AGGREGATED_VERBS) : []) {
    roles.push({
      name: `${prefix}-aggregate-to-${role}`,
      labels: { [`${RBAC_GROUP}/aggregate-to-${role}`]: 'true' },
      permissions: [needs.onOwnKinds(verbs)],
    });
  }
  return roles;
}
