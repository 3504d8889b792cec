import * as k8s from '../../../imports/k8s-schemas';
import type { MergedChartValues } from '../../../imports/openclaw';
import { isData, setKey, valueAt } from '../../data/values';
import {
  annotations,
  choice,
  described,
  DISTINCT,
  flag,
  formatted,
  int32,
  labels,
  list,
  object,
  portNumber,
  text,
  textList,
} from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';
import { fieldTable, ignored } from '../fields/field';

export const HEALTH_PORT = 8081;

/** Marks the keys that the chart's templates need, so that a null, which removes a default, is an error there. */
const needs = (...required: string[]): Schema => ({
  required,
  emptyFix: 'A key with nothing after it removes the default, as in Helm. Give it a value, or remove the key.',
});

const withDefault = (description: string, schema: Schema, byDefault: unknown): Schema =>
  described(description, schema, { default: byDefault });

const probe = (description: string, path: string, initialDelaySeconds: number, periodSeconds: number): Schema =>
  withDefault(description, k8s.Probe, { httpGet: { path, port: HEALTH_PORT }, initialDelaySeconds, periodSeconds });

const INERT = 'The chart accepts this and renders nothing from it.';

const metrics = object(
  "The operator's own metrics.",
  {
    enabled: flag('Serve metrics, behind a Service.', true),
    bindAddress: formatted('The address to listen on.', 'listenAddress', { default: ':8443' }),
    secure: flag('Serve HTTPS and check the token of each scrape.', true),
    service: object(
      'The metrics Service.',
      { port: portNumber('Its port.', { default: 8443 }), annotations: annotations('Annotations for it.') },
      needs('port'),
    ),
    serviceMonitor: object('A ServiceMonitor for the Prometheus Operator.', {
      enabled: flag('Create it.', false),
      interval: formatted('Time between scrapes.', 'scrapeDuration'),
      scrapeTimeout: formatted('Time that a scrape may take.', 'scrapeDuration'),
      labels: labels('Labels for it.'),
    }),
  },
  needs('bindAddress', 'secure', 'service', 'serviceMonitor'),
);

const webhook = object(INERT, {
  enabled: flag(INERT, false),
  port: portNumber(INERT, { default: 9443 }),
  certManager: object(INERT, {
    enabled: flag(INERT, true),
    issuerRef: object(INERT, { name: text(INERT), kind: text(INERT) }),
  }),
});

/** The values of the operator's Helm chart, after its defaults are merged in. */
export const chartValues = object(
  "The values of the operator's Helm chart.",
  {
    replicaCount: int32('Replicas of the operator.', { default: 1, minimum: 0 }),
    logLevel: {
      description: 'debug, info, error or panic; or a number from 1, for more detail than debug.',
      anyOf: [{ type: 'string' }, { type: 'integer' }],
      constraint: 'logLevel',
      default: 'info',
    },
    image: object(
      "The operator's image.",
      {
        repository: formatted('Repository to pull from.', 'notBlank', {
          default: 'ghcr.io/paperclipinc/openclaw-operator',
        }),
        tag: formatted('Tag to run, with an optional @digest. "v" and the version, if left out.', 'imageTag'),
        pullPolicy: choice('When the node pulls the image.', ['Always', 'IfNotPresent', 'Never'], 'IfNotPresent'),
      },
      needs('repository'),
    ),
    imagePullSecrets: list('Secrets that hold registry credentials.', k8s.LocalObjectReference),
    nameOverride: formatted("Replaces the chart's name, in names and in the selector.", 'objectName'),
    fullnameOverride: formatted('Replaces the whole name that objects start with.', 'objectName'),
    watchNamespaces: textList('Namespaces to watch. All, if left out.', 'namespace', DISTINCT),
    serviceAccount: object("The operator's ServiceAccount.", {
      create: flag('Create it.', true),
      automount: flag('Mount its token in pods.', true),
      annotations: annotations('Annotations for it.'),
      name: formatted('Its name. The full name if left out, or "default" when it is not created.', 'objectName'),
    }),
    rbac: object("The operator's permissions.", {
      create: flag('Create its roles and bindings.', true),
      aggregateToDefaultRoles: flag('Let the built-in admin, edit and view roles cover instances.', true),
    }),
    leaderElection: object('Keeps all but one replica idle.', {
      enabled: flag('Elect a leader.', true),
      resourceName: text(INERT, { default: 'openclaw-operator-leader-election' }),
    }),
    podAnnotations: annotations('Annotations for the pod.'),
    podLabels: labels('Labels for the pod.'),
    podSecurityContext: withDefault('Settings for the whole pod.', k8s.PodSecurityContext, {
      runAsNonRoot: true,
      seccompProfile: { type: 'RuntimeDefault' },
    }),
    securityContext: withDefault('Settings for the container.', k8s.SecurityContext, {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      runAsUser: 65532,
    }),
    resources: withDefault('CPU and memory.', k8s.ResourceRequirements, {
      limits: { cpu: '500m', memory: '256Mi' },
      requests: { cpu: '100m', memory: '128Mi' },
    }),
    livenessProbe: probe('Restarts an operator that hangs.', '/healthz', 15, 20),
    readinessProbe: probe('Says when the operator is ready.', '/readyz', 5, 10),
    nodeSelector: labels('Labels that the node must have.'),
    tolerations: list('Taints that the pod tolerates.', k8s.Toleration),
    affinity: described('Affinity rules.', k8s.Affinity),
    metrics,
    otlp: object('Sends metrics to an OpenTelemetry collector.', {
      enabled: flag('Send them.', false),
      endpoint: text("The collector's host and port. Required when enabled."),
      insecure: flag('Send without TLS.', true),
    }),
    webhook,
    networkPolicy: object("An ingress policy for the operator's pod.", {
      enabled: flag('Admit only scrapes of the metrics port.', true),
    }),
    crds: object('The CustomResourceDefinitions.', {
      install: flag('Render them.', true),
      keep: flag('Protect them from pruning. Deleting the CRD deletes every instance.', true),
    }),
  },
  {
    typeName: 'MergedChartValues',
    whenUnknown: "is not a value of the operator's chart. Helm would ignore it.",
    ...needs(
      'logLevel',
      'image',
      'serviceAccount',
      'rbac',
      'leaderElection',
      'metrics',
      'otlp',
      'crds',
      'networkPolicy',
    ),
  },
);

/** Values that no template of the chart reads. */
export const INERT_VALUES: readonly (readonly string[])[] = [['webhook'], ['leaderElection', 'resourceName']];

/** The values that a template reads only in some cases. */
export const CHART_FIELDS = fieldTable<unknown>(chartValues, {
  // These are inert whatever their `enabled` says.
  unswitched: ['webhook.**', 'leaderElection.resourceName'],
  ignored: [
    ignored(
      'serviceAccount.{automount,annotations}',
      (_, { parent }) => !parent.create,
      'while serviceAccount.create is false',
    ),
    ignored('rbac.aggregateToDefaultRoles', (_, { parent }) => !parent.create, 'while rbac.create is false'),
    ignored('crds.keep', (_, { parent }) => !parent.install, 'while crds.install is false'),
  ],
});

/** A nested type with a name is Kubernetes' own, and the chart does not fill in its defaults. */
function defaultsOf({ default: byDefault, properties, typeName }: Schema, isRoot = false): unknown {
  if (byDefault !== undefined || !properties || (typeName !== undefined && !isRoot)) return byDefault;
  const entries = Object.entries(properties).map(([key, child]) => [key, defaultsOf(child)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export const DEFAULT_VALUES = defaultsOf(chartValues, true) as MergedChartValues;

/** As Helm does it: maps merge, lists replace, and null removes a default. */
export function mergeValues(defaults: unknown, overrides: unknown): unknown {
  if (overrides === undefined) return defaults;
  if (!isData(defaults) || !isData(overrides)) return overrides;
  const merged: Record<string, unknown> = {};
  for (const key of new Set([...Object.keys(defaults), ...Object.keys(overrides)])) {
    const [byDefault, override] = [valueAt(defaults, [key]), valueAt(overrides, [key])];
    if (override !== null || byDefault === undefined) setKey(merged, key, mergeValues(byDefault, override));
  }
  return merged;
}
