import type { Container } from '../../../imports/k8s';
import { isWithin, type Path } from '../../data/findings/place';
import { without, withoutEmpty } from '../../data/values';
import { INSTANCE_LABEL, type KubeObject } from '../../kube/object';
import {
  metricsPort,
  operatorSelector,
  orElse,
  serviceAccountName,
  workloadMetadata,
  type Installation,
} from './installation';
import { HEALTH_PORT } from './values';

export const CONTAINER_NAME = 'manager';
export const WATCH_FLAG = '--watch-namespaces=';

function managerArguments({ values }: Installation): string[] {
  const { leaderElection, metrics, logLevel, otlp, watchNamespaces = [] } = values;
  return [
    ...(leaderElection.enabled ? ['--leader-elect'] : []),
    `--health-probe-bind-address=:${HEALTH_PORT}`,
    ...(metrics.enabled
      ? [`--metrics-bind-address=${metrics.bindAddress}`, `--metrics-secure=${metrics.secure}`]
      : ['--metrics-bind-address=0']),
    `--zap-log-level=${logLevel}`,
    ...(otlp.enabled ? [`--otlp-endpoint=${otlp.endpoint ?? ''}`, `--otlp-insecure=${otlp.insecure ?? false}`] : []),
    ...(watchNamespaces.length > 0 ? [WATCH_FLAG + watchNamespaces.join(',')] : []),
  ];
}

function managerContainer(installation: Installation): Container {
  const { image, securityContext, livenessProbe, readinessProbe, resources } = installation.values;
  const metrics = metricsPort(installation);
  return {
    name: CONTAINER_NAME,
    image: `${image.repository}:${orElse(image.tag, `v${installation.version}`)}`,
    imagePullPolicy: image.pullPolicy,
    command: ['/manager'],
    args: managerArguments(installation),
    env: [{ name: 'POD_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } }],
    ports: [
      { name: 'health', containerPort: HEALTH_PORT, protocol: 'TCP' },
      ...(metrics === undefined ? [] : [{ name: 'metrics', containerPort: metrics, protocol: 'TCP' }]),
    ],
    securityContext,
    livenessProbe,
    readinessProbe,
    resources,
  };
}

export function operatorDeployment(installation: Installation): KubeObject {
  const { values } = installation;
  const metadata = workloadMetadata(installation);
  const { imagePullSecrets, nodeSelector, affinity, tolerations } = values;
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      replicas: values.replicaCount,
      selector: { matchLabels: operatorSelector(installation) },
      template: {
        metadata: {
          labels: { ...metadata.labels, ...values.podLabels },
          annotations: { 'kubectl.kubernetes.io/default-container': CONTAINER_NAME, ...values.podAnnotations },
        },
        spec: {
          serviceAccountName: serviceAccountName(installation),
          securityContext: values.podSecurityContext,
          containers: [managerContainer(installation)],
          terminationGracePeriodSeconds: 10,
          ...withoutEmpty({ imagePullSecrets, nodeSelector, affinity, tolerations }),
        },
      },
    },
  };
}

export function metricsService(installation: Installation): KubeObject {
  const { port, annotations } = installation.values.metrics.service;
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { ...workloadMetadata(installation, '-metrics'), annotations },
    spec: {
      type: 'ClusterIP',
      selector: operatorSelector(installation),
      ports: [{ name: 'metrics', port, targetPort: 'metrics', protocol: 'TCP' }],
    },
  };
}

/** The operator signs its own certificate, so the scraper cannot verify it. */
const SECURE_SCRAPE = {
  scheme: 'https',
  tlsConfig: { insecureSkipVerify: true },
  bearerTokenFile: '/var/run/secrets/kubernetes.io/serviceaccount/token',
};

/** Argo CD 2 overwrites the release label on the Service, so a monitor that it syncs must not select `byRelease`. */
export function serviceMonitor(installation: Installation, { byRelease }: { byRelease: boolean }): KubeObject {
  const selector = operatorSelector(installation);
  const { secure, serviceMonitor: monitor } = installation.values.metrics;
  const timing = withoutEmpty({ interval: monitor.interval, scrapeTimeout: monitor.scrapeTimeout });
  return {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'ServiceMonitor',
    metadata: workloadMetadata(installation, '', monitor.labels),
    spec: {
      selector: { matchLabels: byRelease ? selector : without(selector, [INSTANCE_LABEL]) },
      endpoints: [{ port: 'metrics', path: '/metrics', ...(secure && SECURE_SCRAPE), ...timing }],
    },
  };
}

const TEMPLATE = ['spec', 'template'];
const POD = [...TEMPLATE, 'spec'];
const CONTAINER = [...POD, 'containers', 0];

type CopiedValue = readonly [inObject: Path, inValues: Path];

const sameName = (parent: Path, ...keys: string[]): CopiedValue[] => keys.map((key) => [[...parent, key], [key]]);

/** Where the chart copies its values to, by the part of the installation. */
const SOURCES = {
  deployment: [
    [[...TEMPLATE, 'metadata', 'annotations'], ['podAnnotations']],
    [[...TEMPLATE, 'metadata', 'labels'], ['podLabels']],
    [[...POD, 'securityContext'], ['podSecurityContext']],
    ...sameName(POD, 'imagePullSecrets', 'nodeSelector', 'affinity', 'tolerations'),
    ...sameName(CONTAINER, 'image', 'securityContext', 'livenessProbe', 'readinessProbe', 'resources'),
    // The one argument that is free text.
    [
      [...CONTAINER, 'args'],
      ['otlp', 'endpoint'],
    ],
  ],
  rbac: [
    [
      ['metadata', 'annotations'],
      ['serviceAccount', 'annotations'],
    ],
  ],
  metrics: [
    [
      ['metadata', 'annotations'],
      ['metrics', 'service', 'annotations'],
    ],
  ],
  'network-policy': [],
} as const satisfies Record<string, readonly CopiedValue[]>;

export type ChartPart = keyof typeof SOURCES;

/** The chart value that a path in one of the operator's objects comes from, if it is a copy of one. */
export function valueBehind(part: ChartPart, path: Path): Path | undefined {
  const sources: readonly CopiedValue[] = SOURCES[part];
  const [inObject, inValues] = sources.find(([prefix]) => isWithin(path, prefix)) ?? [];
  if (!inObject || !inValues) return undefined;
  return inObject.at(-1) === 'args' ? inValues : [...inValues, ...path.slice(inObject.length)];
}
