import * as k8s from '../../../imports/k8s-schemas';
import { choice, int32, int64, list, object, text } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';

export const PHASES = [
  'Pending',
  'Provisioning',
  'Running',
  'Degraded',
  'Failed',
  'Terminating',
  'BackingUp',
  'Restoring',
  'Updating',
  'Suspended',
] as const;

export const timestamp = (description: string): Schema => text(description, { format: 'date-time' });

export const observedGeneration = int64('The generation that the operator last applied in full.');

const MANAGED_RESOURCES = [
  'backupCronJob',
  'basicAuthSecret',
  'chromiumPVC',
  'configMap',
  'deployment',
  'gatewayTokenSecret',
  'grafanaDashboardInstance',
  'grafanaDashboardOperator',
  'horizontalPodAutoscaler',
  'httpRoute',
  'networkPolicy',
  'podDisruptionBudget',
  'prometheusRule',
  'pvc',
  'role',
  'roleBinding',
  'service',
  'serviceAccount',
  'statefulSet',
  'tailscaleStateSecret',
];

export const instanceStatus = object('What the operator last saw.', {
  phase: choice('Where the instance is in its life.', PHASES),
  conditions: list('Conditions. Ready carries the last error.', k8s.Condition),
  observedGeneration,
  lastReconcileTime: timestamp("The operator's last pass."),
  gatewayEndpoint: text("The gateway's address in the cluster."),
  canvasEndpoint: text("The canvas's address in the cluster."),
  managedResources: object(
    'Objects that the operator made.',
    Object.fromEntries(MANAGED_RESOURCES.map((key) => [key, text("The object's name.")])),
  ),
  backingUpSince: timestamp('When the current backup began.'),
  backupJobName: text('The Job of the current backup.'),
  lastBackupPath: text('Where the last backup is.'),
  lastBackupTime: timestamp('When the last backup was made.'),
  restoreJobName: text('The Job of the current restore.'),
  restoredFrom: text('The backup that was restored.'),
  autoUpdate: object('The state of automatic updates.', {
    updatePhase: choice('The step under way.', ['', 'BackingUp', 'ApplyingUpdate', 'HealthCheck', 'RollingBack']),
    currentVersion: text('The release that runs.'),
    latestVersion: text('The newest release found.'),
    pendingVersion: text('The release being installed.'),
    previousVersion: text('The release to go back to.'),
    failedVersion: text('A release that failed and is skipped.'),
    rollbackCount: int32('Rollbacks in a row.'),
    preUpdateBackupPath: text('The backup made before the update.'),
    lastCheckTime: timestamp('The last look for a release.'),
    lastUpdateTime: timestamp('The last update.'),
    lastUpdateError: text('Why the last update failed.'),
  }),
});
