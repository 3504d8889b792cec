import type { MergedChartValues } from '../../../imports/openclaw';
import { MAX_LABEL_LENGTH } from '../../kube/names';
import { INSTANCE_LABEL, NAME_LABEL, type Labels, type Metadata } from '../../kube/object';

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

/** Helm's `default`: an empty string counts as not set. */
export const orElse = (value: string | undefined, fallback: string): string => (value?.length ? value : fallback);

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
