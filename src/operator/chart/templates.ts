import type { Container } from '../../../imports/k8s';
import type { MergedChartValues } from '../../../imports/openclaw';
import { isWithin, type Path } from '../../data/findings/place';
import { orElse, without, withoutEmpty } from '../../data/values';
import { MAX_LABEL_LENGTH } from '../../kube/names';
import { INSTANCE_LABEL, NAME_LABEL, type KubeObject, type Labels, type Metadata } from '../../kube/object';
import { HEALTH_PORT } from './values';

export const CHART_NAME = 'openclaw-operator';
export const DEFAULT_NAMESPACE = 'openclaw-operator-system';
export const VERSION_LABEL = 'app.kubernetes.io/version';
const CONTROL_PLANE_LABEL: Labels = { 'control-plane': 'controller-manager' };

/** One installation of the chart: all that its objects depend on. */
export interface Installation {
  readonly version: string;
  /** What Helm calls the release name. */
  readonly releaseName: string;
  readonly namespace: string;
  readonly values: MergedChartValues;
}

const cut = (name: string): string => name.slice(0, MAX_LABEL_LENGTH).replace(/-$/, '');

export function fullName({ releaseName, values }: Installation): string {
  const name = orElse(values.nameOverride, CHART_NAME);
  return cut(orElse(values.fullnameOverride, releaseName.includes(name) ? releaseName : `${releaseName}-${name}`));
}

export function serviceAccountName(installation: Installation): string {
  const { create, name } = installation.values.serviceAccount;
  return orElse(name, create ? fullName(installation) : 'default');
}

function identityLabels({ releaseName, values }: Installation): Labels {
  return { [NAME_LABEL]: cut(orElse(values.nameOverride, CHART_NAME)), [INSTANCE_LABEL]: releaseName };
}

/** The Deployment's selector is immutable, so a takeover from Helm depends on these being the chart's. */
export function operatorSelector(installation: Installation): Labels {
  return { ...identityLabels(installation), ...CONTROL_PLANE_LABEL };
}

export function commonLabels(installation: Installation): Labels {
  return { ...identityLabels(installation), [VERSION_LABEL]: installation.version };
}

/** The metadata of the Deployment, and of the Service, monitor and policy that select its pods. */
export function workloadMetadata(installation: Installation, suffix = '', extraLabels?: Labels): Metadata {
  return {
    name: fullName(installation) + suffix,
    namespace: installation.namespace,
    labels: { ...commonLabels(installation), ...CONTROL_PLANE_LABEL, ...extraLabels },
  };
}

/** The port that the operator serves metrics on, if it serves any. */
export function metricsPort({ values: { metrics } }: Installation): number | undefined {
  return metrics.enabled ? Number(metrics.bindAddress.split(':').at(-1)) : undefined;
}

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

/** Argo CD 2 overwrites the Service's release label. So under Argo CD, pass `byRelease: false` to leave it out of the selector. */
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

/** The files that the operator's objects are written to, CRDs apart. */
export type ChartPart = 'deployment' | 'rbac' | 'metrics' | 'network-policy';

const underSameName = (parent: Path, ...keys: string[]): Record<string, Path> =>
  Object.fromEntries(keys.map((key) => [key, [...parent, key]]));

/** Where in its objects the chart copies a value to, by the value's dotted path. */
const COPIED_VALUES: Readonly<Record<ChartPart, Readonly<Record<string, Path>>>> = {
  deployment: {
    podAnnotations: [...TEMPLATE, 'metadata', 'annotations'],
    podLabels: [...TEMPLATE, 'metadata', 'labels'],
    podSecurityContext: [...POD, 'securityContext'],
    ...underSameName(POD, 'imagePullSecrets', 'nodeSelector', 'affinity', 'tolerations'),
    ...underSameName(CONTAINER, 'image', 'securityContext', 'livenessProbe', 'readinessProbe', 'resources'),
    // It is the only argument that is free text.
    'otlp.endpoint': [...CONTAINER, 'args'],
  },
  rbac: { 'serviceAccount.annotations': ['metadata', 'annotations'] },
  metrics: { 'metrics.service.annotations': ['metadata', 'annotations'] },
  'network-policy': {},
};

/** The chart value that a path in one of the operator's objects is a copy of, so that a finding can point there. */
export function valueBehind(part: ChartPart, path: Path): Path | undefined {
  const [value, copy] = Object.entries(COPIED_VALUES[part]).find(([, each]) => isWithin(path, each)) ?? [];
  if (!value || !copy) return undefined;
  return [...value.split('.'), ...(copy.at(-1) === 'args' ? [] : path.slice(copy.length))];
}
