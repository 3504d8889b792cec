import { API_GROUP, CLUSTER_DEFAULTS_KIND, INSTANCE_KIND, PLURALS, RBAC_GROUP, SELF_CONFIG_KIND } from '../kinds';

export interface RbacRule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[] | undefined;
}

export const READ = ['get', 'list', 'watch'];
export const MANAGE = [...READ, 'create', 'update', 'patch', 'delete'];

export function may(verbs: readonly string[], group: string, ...resources: string[]): RbacRule {
  return { apiGroups: [group], resources, verbs };
}

const OWN_KINDS = [PLURALS[INSTANCE_KIND], PLURALS[SELF_CONFIG_KIND]];
const RECORD_EVENTS = may(['create', 'patch'], '', 'events');

export const onOwnKinds = (verbs: readonly string[]): RbacRule => may(verbs, API_GROUP, ...OWN_KINDS);

const IN_WATCHED_NAMESPACES: readonly RbacRule[] = [
  may(MANAGE, '', 'configmaps', 'services', 'serviceaccounts', 'persistentvolumeclaims'),
  may([...READ, 'create', 'update', 'patch'], '', 'secrets'),
  RECORD_EVENTS,
  may(READ, '', 'pods'),
  may(MANAGE, 'apps', 'statefulsets'),
  may([...READ, 'delete'], 'apps', 'deployments'),
  may([...READ, 'create', 'delete'], 'batch', 'jobs'),
  may(MANAGE, 'batch', 'cronjobs'),
  may(MANAGE, RBAC_GROUP, 'roles', 'rolebindings'),
  may(MANAGE, 'networking.k8s.io', 'networkpolicies', 'ingresses'),
  may(MANAGE, 'gateway.networking.k8s.io', 'httproutes'),
  may(MANAGE, 'policy', 'poddisruptionbudgets'),
  may(MANAGE, 'autoscaling', 'horizontalpodautoscalers'),
  may(MANAGE, 'monitoring.coreos.com', 'servicemonitors', 'prometheusrules'),
  onOwnKinds(MANAGE),
  may(['get', 'update', 'patch'], API_GROUP, ...OWN_KINDS.map((plural) => `${plural}/status`)),
  may(['update'], API_GROUP, ...OWN_KINDS.map((plural) => `${plural}/finalizers`)),
  // Not in the chart: basic auth on a Traefik Ingress is a Middleware.
  may(['get', 'create', 'update'], 'traefik.io', 'middlewares'),
];

/** What the operator needs for its own work. */
export interface ManagerPermissions {
  readonly inWatchedNamespaces: readonly RbacRule[];
  /** What it needs in its own namespace, where `watchNamespaces` leaves that out. */
  readonly inOwnNamespace: readonly RbacRule[];
  readonly clusterScoped: readonly RbacRule[];
}

/** What the first built-in release needs. */
export const MANAGER: ManagerPermissions = {
  inWatchedNamespaces: IN_WATCHED_NAMESPACES,
  // Not in the chart: the operator caches every kind in its own namespace too, and does not start until it may.
  inOwnNamespace: IN_WATCHED_NAMESPACES.filter(({ verbs }) => verbs.includes('watch')).map((rule) => ({
    ...rule,
    verbs: READ,
  })),
  clusterScoped: [may(READ, API_GROUP, PLURALS[CLUSTER_DEFAULTS_KIND])],
};

/** Not in the chart: with `metrics.secure`, the operator asks the API server about each scrape's token. */
export const FOR_SECURE_METRICS: readonly RbacRule[] = [
  may(['create'], 'authentication.k8s.io', 'tokenreviews'),
  may(['create'], 'authorization.k8s.io', 'subjectaccessreviews'),
];

export const FOR_LEADER_ELECTION: readonly RbacRule[] = [
  may(MANAGE, '', 'configmaps'),
  may(MANAGE, 'coordination.k8s.io', 'leases'),
  RECORD_EVENTS,
];
