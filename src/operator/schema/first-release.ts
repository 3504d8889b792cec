import * as k8s from '../../../imports/k8s-schemas';
import { choice, freeForm, int32, int64, keyedBy, list, map, object, text, textList } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND, SELF_CONFIG_KIND, type OpenClawKind } from '../kinds';
import { instanceSpec } from './instance-spec';
import { agentImage, environmentVariables, registry, runtimeDeps } from './shared-fields';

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

const timestamp = (description: string): Schema => text(description, { format: 'date-time' });

const observedGeneration = int64('The generation that the operator last applied in full.');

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

const instanceStatus = object('What the operator last saw.', {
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

const clusterDefaultsSpec = object(
  'Values that the operator gives to every instance that leaves them out.',
  {
    registry,
    image: agentImage,
    env: environmentVariables("Environment variables. An instance's own of the same name wins."),
    runtimeDeps,
  },
  { typeName: 'ClusterDefaultsSpec' },
);

const clusterDefaultsStatus = object('What the operator last saw.', {
  conditions: list('Conditions.', k8s.Condition, keyedBy('type')),
  observedGeneration,
});

const AT_MOST_TEN = { maxItems: 10 };

const variable = object(
  'One variable.',
  { name: text('Its name.', { minLength: 1 }), value: text('Its value.') },
  { required: ['name', 'value'] },
);

const selfConfigSpec = object(
  "An agent's request to change its own instance.",
  {
    instanceRef: text('The instance to change.', { minLength: 1 }),
    addSkills: textList('Skills to add.', undefined, AT_MOST_TEN),
    removeSkills: textList('Skills to remove.', undefined, AT_MOST_TEN),
    configPatch: freeForm("Merged into the agent's configuration."),
    addWorkspaceFiles: map('Files to add, by path.', { type: 'string', variables: 'literal' }, { maxProperties: 10 }),
    removeWorkspaceFiles: textList('Files to remove.', undefined, AT_MOST_TEN),
    addEnvVars: list('Environment variables to set.', variable, AT_MOST_TEN),
    removeEnvVars: textList('Environment variables to remove.', undefined, AT_MOST_TEN),
  },
  { required: ['instanceRef'] },
);

const selfConfigStatus = object('What became of the request.', {
  phase: choice('The outcome.', ['Pending', 'Applied', 'Failed', 'Denied']),
  message: text('The reason for it.'),
  completionTime: timestamp('When it was decided.'),
});

/** What the CRDs of the first built-in release hold. */
export const FIRST_SCHEMAS: Readonly<Record<OpenClawKind, { readonly spec: Schema; readonly status: Schema }>> = {
  [INSTANCE_KIND]: { spec: instanceSpec, status: instanceStatus },
  [CLUSTER_DEFAULTS_KIND]: { spec: clusterDefaultsSpec, status: clusterDefaultsStatus },
  [SELF_CONFIG_KIND]: { spec: selfConfigSpec, status: selfConfigStatus },
};
