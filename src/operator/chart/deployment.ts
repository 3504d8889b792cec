import type { Container } from '../../../imports/k8s';
import { withoutEmpty } from '../../data/values';
import type { KubeObject } from '../../kube/object';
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
