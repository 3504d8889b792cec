import { withoutEmpty } from '../../data/values';
import type { KubeObject, Labels } from '../../kube/object';
import { RBAC_GROUP } from '../kinds';
import { changesUpTo } from '../versions';
import * as needs from './permissions';
import { commonLabels, fullName, serviceAccountName, type Installation } from './templates';

const AGGREGATED_VERBS = { admin: needs.MANAGE, edit: needs.MANAGE, view: needs.READ };

export function managerPermissions(version: string): needs.ManagerPermissions {
  return changesUpTo(version).reduce((earlier, { permissions }) => ({ ...earlier, ...permissions }), needs.MANAGER);
}

/** One rule for each resource, so that a diff shows exactly which right comes or goes. */
const rulesOf = (permissions: readonly needs.RbacRule[]): object[] =>
  permissions.flatMap(({ verbs, apiGroups, resources }) =>
    resources.map((resource) => ({ apiGroups, resources: [resource], verbs })),
  );

/** The operator's ServiceAccount and roles, under the chart's names. The roles that it uses itself come with a binding. */
export function operatorRbac(installation: Installation): KubeObject[] {
  const { serviceAccount, rbac, metrics, leaderElection, watchNamespaces = [] } = installation.values;
  const { inWatchedNamespaces, inOwnNamespace, clusterScoped } = managerPermissions(installation.version);
  const home = installation.namespace;
  const account = { name: serviceAccountName(installation), namespace: home };
  const objects: KubeObject[] = [];
  const add = (kind: string, stem: string, fields: object, more?: { namespace?: string; labels?: Labels }): void => {
    const labels = { ...commonLabels(installation), ...more?.labels };
    const metadata = { name: `${fullName(installation)}-${stem}`, ...more, labels };
    objects.push({ apiVersion: `${RBAC_GROUP}/v1`, kind, metadata, ...fields });
  };
  const grant = (stem: string, permissions: readonly needs.RbacRule[], namespace?: string, suffix = ''): void => {
    const [kind, scope] = namespace === undefined ? ['ClusterRole', {}] : ['Role', { namespace }];
    const roleRef = { apiGroup: RBAC_GROUP, kind, name: `${fullName(installation)}-${stem}-role${suffix}` };
    const subjects = [{ kind: 'ServiceAccount', ...account }];
    add(kind, `${stem}-role${suffix}`, { rules: rulesOf(permissions) }, scope);
    add(`${kind}Binding`, `${stem}-rolebinding${suffix}`, { roleRef, subjects }, scope);
  };

  if (serviceAccount.create) {
    const { automount = true, annotations } = serviceAccount;
    const metadata = { ...account, labels: commonLabels(installation), ...withoutEmpty({ annotations }) };
    objects.push({ apiVersion: 'v1', kind: 'ServiceAccount', metadata, automountServiceAccountToken: automount });
  }
  if (!rbac.create) return objects;
  if (watchNamespaces.length === 0) {
    grant('manager', [...inWatchedNamespaces, ...clusterScoped]);
  } else {
    grant('manager', clusterScoped, undefined, '-cluster');
    for (const namespace of watchNamespaces) grant('manager', inWatchedNamespaces, namespace);
    if (!watchNamespaces.includes(home)) grant('manager', inOwnNamespace, home, '-operator-ns');
  }
  if (leaderElection.enabled) grant('leader-election', needs.FOR_LEADER_ELECTION, home);
  if (metrics.enabled && metrics.secure) grant('metrics-auth', needs.FOR_SECURE_METRICS);
  if (metrics.enabled && metrics.serviceMonitor.enabled)
    add('ClusterRole', 'metrics-reader', { rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }] });
  for (const [role, verbs] of rbac.aggregateToDefaultRoles ? Object.entries(AGGREGATED_VERBS) : []) {
    const labels = { [`${RBAC_GROUP}/aggregate-to-${role}`]: 'true' };
    add('ClusterRole', `aggregate-to-${role}`, { rules: rulesOf([needs.onOwnKinds(verbs)]) }, { labels });
  }
  return objects;
}
