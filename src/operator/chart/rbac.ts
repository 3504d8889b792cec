import { withoutEmpty } from '../../data/values';
import type { KubeObject, Labels } from '../../kube/object';
import { RBAC_GROUP } from '../kinds';
import { changesUpTo } from '../versions';
import { commonLabels, fullName, serviceAccountName, type Installation } from './installation';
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

function serviceAccount(installation: Installation): KubeObject {
  const { namespace, values } = installation;
  const { automount, annotations } = values.serviceAccount;
  const name = serviceAccountName(installation);
  return {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name, namespace, labels: commonLabels(installation), ...withoutEmpty({ annotations }) },
    automountServiceAccountToken: automount ?? true,
  };
}

/** One rule to a resource, so that a diff shows each right that comes or goes by itself. */
function rulesOf({ permissions, urls = [] }: RoleSpec): object[] {
  return [
    ...permissions.flatMap(({ verbs, group, resources }) =>
      resources.map((resource) => ({ apiGroups: [group], resources: [resource], verbs })),
    ),
    ...urls.map((url) => ({ nonResourceURLs: [url], verbs: ['get'] })),
  ];
}

function roleWithBinding(spec: RoleSpec, installation: Installation): KubeObject[] {
  const { name, namespace, binding } = spec;
  const labels = commonLabels(installation);
  const [apiVersion, kind] = [`${RBAC_GROUP}/v1`, namespace === undefined ? 'ClusterRole' : 'Role'];
  const scope = withoutEmpty({ namespace });
  const role = {
    apiVersion,
    kind,
    metadata: { name, ...scope, labels: { ...labels, ...spec.labels } },
    rules: rulesOf(spec),
  };
  if (binding === undefined) return [role];
  return [
    role,
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata: { name: binding, ...scope, labels },
      roleRef: { apiGroup: RBAC_GROUP, kind, name },
      subjects: [{ kind: 'ServiceAccount', name: serviceAccountName(installation), namespace: installation.namespace }],
    },
  ];
}

/** The operator's ServiceAccount, roles and bindings. */
export function operatorRbac(installation: Installation): KubeObject[] {
  return [
    ...(installation.values.serviceAccount.create ? [serviceAccount(installation)] : []),
    ...operatorRoles(installation).flatMap((spec) => roleWithBinding(spec, installation)),
  ];
}
