import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import {
  choice,
  described,
  flag,
  formatted,
  int32,
  keyedBy,
  labels,
  list,
  object,
  text,
  textList,
} from '../../kube/schema/build';
import { NOT_BLANK } from '../../kube/schema/pod/build';
import { affinity, spreadConstraint, toleration } from '../../kube/schema/pod/scheduling';
import type { Schema, ValueCheck } from '../../kube/schema/schema';
import { claimSize } from './containers';
import { copiedInto, inPod } from './copied';

/** Under autoscaling each replica gets a claim of its own, even beside `existingClaim`. */
const makesClaim = ({ storage, availability }: InstanceSpec): unknown =>
  !storage?.persistence?.existingClaim || availability?.autoScaling?.enabled;

const checkAccessModes: ValueCheck<readonly string[]> = (modes, report) => {
  if (modes.includes('ReadWriteOncePod') && modes.some((mode) => mode !== 'ReadWriteOncePod'))
    report([], 'has ReadWriteOncePod beside another mode. Keep one.');
};

export const storage = object("The agent's data.", {
  persistence: object('The volume that holds it.', {
    enabled: flag('Keep the data across restarts.', true),
    size: claimSize('10Gi', makesClaim),
    storageClass: formatted('StorageClass of the volume. It cannot change later.', 'objectName'),
    accessModes: textList('Access modes of the volume.', 'accessMode', {
      default: ['ReadWriteOnce'],
      ...copiedInto('PersistentVolumeClaim', { checks: [checkAccessModes] }, makesClaim),
    }),
    existingClaim: formatted('An existing PersistentVolumeClaim to use.', 'objectName'),
    orphan: flag('Keep the volume when the instance is deleted.', true),
  }),
});

export const backup = object('Backups to S3.', {
  schedule: formatted('A cron schedule for regular backups.', 'cron'),
  historyLimit: int32('Finished Jobs to keep.', { default: 3, minimum: 0 }),
  failedHistoryLimit: int32('Failed Jobs to keep.', { default: 1, minimum: 0 }),
  retentionDays: int32('Days to keep a backup.', { default: 7, minimum: 1, maximum: 365 }),
  timeout: formatted('How long a deletion waits for its backup.', 'goDuration'),
  serviceAccountName: formatted('The ServiceAccount of the backup and restore Jobs.', 'objectName'),
});

export const autoUpdate = object('Lets the operator move the image to newer releases.', {
  enabled: flag('Look for releases and install them.', false),
  checkInterval: formatted('Time between looks, from 1h to 168h.', 'goDuration', { default: '24h' }),
  backupBeforeUpdate: flag('Back up first.', true),
  rollbackOnFailure: flag('Go back if the new release is not healthy.', true),
  healthCheckTimeout: formatted('Time that it has to become healthy, from 2m to 30m.', 'goDuration', {
    default: '10m',
  }),
});

const PERCENT: Schema = { minimum: 1, maximum: 100 };

export const availability = object('Where the pods run, and how many.', {
  nodeSelector: labels('Labels that the node must have.'),
  tolerations: list('Taints that the pods tolerate.', k8s.Toleration, inPod({ items: toleration })),
  affinity: described('Affinity rules.', k8s.Affinity, inPod(affinity)),
  topologySpreadConstraints: list(
    'How the pods are spread.',
    k8s.TopologySpreadConstraint,
    inPod({ items: spreadConstraint, ...keyedBy('topologyKey', 'whenUnsatisfiable') }),
  ),
  runtimeClassName: formatted('The RuntimeClass, such as a sandbox.', 'objectName', inPod(NOT_BLANK)),
  podDisruptionBudget: object('A PodDisruptionBudget.', {
    enabled: flag('Create it.', true),
    maxUnavailable: int32('Pods that may be down at once.', {
      default: 1,
      ...copiedInto('PodDisruptionBudget', { minimum: 0 }),
    }),
  }),
  autoScaling: object('A HorizontalPodAutoscaler. Each replica gets a volume of its own.', {
    enabled: flag('Create it.', false),
    minReplicas: int32('Fewest replicas.', { default: 1, minimum: 1 }),
    maxReplicas: int32('Most replicas.', { default: 5, minimum: 1 }),
    targetCPUUtilization: int32('CPU use to aim for, in percent.', { default: 80, ...PERCENT }),
    targetMemoryUtilization: int32('Memory use to aim for, in percent.', PERCENT),
  }),
});

const timing = (description: string): Schema => int32(description, inPod({ minimum: 0 }));

const probe = (description: string): Schema =>
  object(description, {
    enabled: flag('Run the probe.', true),
    initialDelaySeconds: timing('Seconds before the first try.'),
    periodSeconds: timing('Seconds between tries.'),
    timeoutSeconds: timing('Seconds that a try may take.'),
    failureThreshold: timing('Failures in a row that count.'),
  });

export const probes = object(
  "Health checks of the agent's container.",
  {
    liveness: probe('Restarts a container that hangs.'),
    readiness: probe('Keeps traffic from a container that is not ready.'),
    startup: probe('Gives the container time to start.'),
    diskReadiness: object('Marks the pod not ready when its volume is full.', {
      enabled: flag('Check the volume.', false),
      path: text('The folder to check.'),
      minFree: formatted('The least free space that counts as ready.', 'quantity'),
    }),
  },
  { nullable: true },
);

export const observability = object('Metrics and logs.', {
  metrics: object('The Prometheus endpoint. It has no authentication.', {
    enabled: flag('Serve metrics.', true),
    port: int32('The port, on the pod and on the Service.', { default: 9090, constraint: 'port' }),
    serviceMonitor: object('A ServiceMonitor for the Prometheus Operator.', {
      enabled: flag('Create it.', false),
      interval: formatted('Time between scrapes.', 'scrapeDuration', { default: '30s' }),
      labels: labels('Labels for it.'),
    }),
    prometheusRule: object('Alerts for the Prometheus Operator.', {
      enabled: flag('Create them.', false),
      labels: labels('Labels for the PrometheusRule.'),
      runbookBaseURL: text('Where the alerts link to.', {
        default: 'https://paperclip.inc/docs/operators/openclaw/runbooks',
      }),
    }),
    grafanaDashboard: object('Dashboards for Grafana, as ConfigMaps.', {
      enabled: flag('Create them.', false),
      folder: text('The Grafana folder.', { default: 'OpenClaw' }),
      labels: labels('Labels for the ConfigMaps.'),
    }),
  }),
  logging: object("The agent's log.", {
    level: choice('The least severe level to write.', ['debug', 'info', 'warn', 'error'], 'info'),
    format: choice('The format of a line.', ['json', 'text'], 'json'),
  }),
});
