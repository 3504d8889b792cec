import type { Path } from '../../data/findings/place';
import { isList, textAt, valueAt } from '../../data/values';
import { groupOf, type KubeObject } from '../../kube/object';
import { CHART_NAME } from './installation';

// The objects through which Flux and Argo CD install the operator's chart.

export const isHelmRelease = (object: KubeObject): boolean =>
  object.kind === 'HelmRelease' && groupOf(object) === 'helm.toolkit.fluxcd.io';

export const isApplication = (object: KubeObject): boolean =>
  object.kind === 'Application' && groupOf(object) === 'argoproj.io';

/** A chart's name, its folder in Git, or its OCI address. */
const isTheChart = (text: string | undefined): boolean => text?.split('/').findLast(Boolean) === CHART_NAME;

/** Where an Application's sources are: `sources` takes the place of `source`. */
export function sourcePaths(application: KubeObject): Path[] {
  const sources = valueAt(application, ['spec', 'sources']);
  return isList(sources) && sources.length > 0
    ? sources.map((_, index) => ['spec', 'sources', index])
    : [['spec', 'source']];
}

/** The source that a HelmRelease or another object of Flux reads, if it is among the objects. */
export function sourceOf(object: KubeObject, objects: readonly KubeObject[]): KubeObject | undefined {
  const reference = [['chartRef'], ['chart', 'spec', 'sourceRef'], ['sourceRef']]
    .map((path) => valueAt(object.spec, path))
    .find(Boolean);
  if (!reference) return undefined;
  const namespace = textAt(reference, ['namespace']) ?? object.metadata.namespace;
  return objects.find(
    ({ kind, metadata }) =>
      kind === textAt(reference, ['kind']) &&
      metadata.name === textAt(reference, ['name']) &&
      metadata.namespace === namespace,
  );
}

function fluxChartPath(release: KubeObject, objects: readonly KubeObject[]): Path | undefined {
  if (isTheChart(textAt(release, ['spec', 'chart', 'spec', 'chart']))) return ['spec', 'chart'];
  const referred = textAt(release, ['spec', 'chartRef', 'name']);
  if (referred === undefined) return undefined;
  const source = sourceOf(release, objects);
  const chart = textAt(source, ['spec', 'chart']) ?? textAt(source, ['spec', 'url']) ?? referred;
  return isTheChart(chart) ? ['spec', 'chartRef'] : undefined;
}

function isChartSource(source: unknown): boolean {
  const [chart, repoURL = '', path = ''] = ['chart', 'repoURL', 'path'].map((key) => textAt(source, [key]));
  if (chart !== undefined) return isTheChart(chart);
  // Any other folder of that name is more likely a user's own manifests.
  return repoURL.startsWith('oci://') ? isTheChart(repoURL) : isTheChart(path) && /(^|\/)charts\//.test(path);
}

/** Where a HelmRelease or an Application names the operator's chart. Undefined for any other object. */
export function operatorChartPath(object: KubeObject, objects: readonly KubeObject[]): Path | undefined {
  if (isHelmRelease(object)) return fluxChartPath(object, objects);
  return isApplication(object) ? sourcePaths(object).find((path) => isChartSource(valueAt(object, path))) : undefined;
}
