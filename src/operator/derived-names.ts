import type { InstanceSpec } from '../../imports/openclaw';
import { RBAC_GROUP } from './kinds';
import { claimOf, isProvisioned, VOLUMES, type ClaimedVolume } from './volumes';

/** An object that the operator names after an instance. */
interface DerivedObject {
  readonly group: string;
  readonly kind: string;
  readonly suffix: string;
  /** Whether the operator writes or deletes an object of this name. For a feature that is off, it usually deletes it. */
  readonly isClaimed: (spec: InstanceSpec) => unknown;
  /** The field of the spec that names a user's own object to use in its place. */
  readonly ownField?: string;
}

const derived = (
  group: string,
  kind: string,
  suffix = '',
  isClaimed: DerivedObject['isClaimed'] = () => true,
  ownField?: string,
): DerivedObject => ({ group, kind, suffix, isClaimed, ownField });

export const CONFIG_SUFFIX = '-config';
export const WORKSPACE_SUFFIX = '-workspace';
export const GATEWAY_TOKEN_SUFFIX = '-gateway-token';
export const TAILSCALE_STATE_SUFFIX = '-ts-state';
export const BASIC_AUTH_SUFFIX = '-basic-auth';

/** One switch decides on the ServiceAccount, the Role and the RoleBinding. */
export const createsRole = ({ security }: InstanceSpec): boolean => security?.rbac?.createServiceAccount !== false;

function claim(volume: ClaimedVolume): DerivedObject {
  const isMade = (spec: InstanceSpec): unknown => isProvisioned(volume, spec) && claimOf(volume, '', spec);
  return derived('', 'PersistentVolumeClaim', volume.suffix, isMade, `${volume.key}.persistence.existingClaim`);
}

const isMonitored = ({ observability }: InstanceSpec): unknown => observability?.metrics?.serviceMonitor?.enabled;

function makesBasicAuth({ networking }: InstanceSpec): unknown {
  const auth = networking?.ingress?.security?.basicAuth;
  return networking?.ingress?.enabled && auth?.enabled && !auth.existingSecret;
}

export const DERIVED_OBJECTS: readonly DerivedObject[] = [
  derived('apps', 'StatefulSet'),
  derived('', 'Service'),
  derived('', 'Service', '-cdp'),
  derived('', 'ServiceAccount', '', (spec) => createsRole(spec) && !spec.security?.rbac?.serviceAccountName),
  derived(RBAC_GROUP, 'Role', '', createsRole),
  derived(RBAC_GROUP, 'RoleBinding', '', createsRole),
  derived('networking.k8s.io', 'NetworkPolicy'),
  derived('networking.k8s.io', 'Ingress'),
  derived('gateway.networking.k8s.io', 'HTTPRoute'),
  derived('policy', 'PodDisruptionBudget'),
  derived('autoscaling', 'HorizontalPodAutoscaler'),
  derived('monitoring.coreos.com', 'ServiceMonitor', '', isMonitored),
  derived('monitoring.coreos.com', 'PrometheusRule', '-alerts'),
  ...[CONFIG_SUFFIX, WORKSPACE_SUFFIX, '-dashboard-operator', '-dashboard-instance'].map((suffix) =>
    derived('', 'ConfigMap', suffix),
  ),
  ...VOLUMES.map(claim),
  derived('', 'Secret', GATEWAY_TOKEN_SUFFIX, (spec) => !spec.gateway?.existingSecret, 'gateway.existingSecret'),
  derived('', 'Secret', BASIC_AUTH_SUFFIX, makesBasicAuth, 'networking.ingress.security.basicAuth.existingSecret'),
  derived('', 'Secret', TAILSCALE_STATE_SUFFIX, (spec) => spec.tailscale?.enabled),
  derived('', 'Secret', '-s3-credentials'),
  derived('batch', 'Job', '-backup'),
  derived('batch', 'Job', '-restore', (spec) => spec.restoreFrom),
  derived('batch', 'Job', '-pre-update-backup', (spec) => spec.autoUpdate?.enabled),
  derived('batch', 'Job', '-rollback-restore', (spec) => spec.autoUpdate?.enabled),
  derived('batch', 'CronJob', '-backup-periodic'),
];

/** The features whose Jobs need a shorter instance name than usual, the shortest limit first. */
export const NAME_LIMITS = [
  { path: ['backup', 'schedule'], maxLength: 36, makes: 'the CronJob' },
  { path: ['autoUpdate', 'enabled'], maxLength: 45, makes: 'the Jobs of an update' },
] as const;
