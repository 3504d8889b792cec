import { without, withoutEmpty } from '../../data/values';
import { INSTANCE_LABEL, type KubeObject } from '../../kube/object';
import { operatorSelector, workloadMetadata, type Installation } from './installation';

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
