import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { formatPath, within, type Located, type Path, type Place } from '../../data/findings/place';
import { isList, textAt, valueAt } from '../../data/values';
import type { KubeObject } from '../../kube/object';
import type { LocatedObject } from '../../kube/validate';
import { isHelmRelease, operatorChartPath, sourceOf } from '../../operator/chart/installed';
import { layered, readHelmValues, setValue, valuesInText } from './helm-values';

/** The install of the operator's chart that a HelmRelease or an Application describes. */
export interface ChartRelease {
  readonly installer: LocatedObject;
  readonly release: string;
  readonly namespace: string | undefined;
  /** Undefined if it follows a range or a branch. */
  readonly version: string | undefined;
  readonly versionPlace: Place;
  /** The ConfigMaps that hold its values. */
  readonly holders: readonly KubeObject[];
  /** Reports each source of values that cannot be read. */
  values(report: Report): Located<unknown>;
}

const exactVersion = (...texts: (string | undefined)[]): string | undefined =>
  texts.map((text) => /^[=v]?(\d+\.\d+\.\d+)(\+.*)?$/.exec(text ?? '')?.[1]).find(Boolean);

function itemPaths(object: KubeObject, path: Path): Path[] {
  const items = valueAt(object, path);
  return isList(items) ? items.map((_, index) => [...path, index]) : [];
}

function valuesAt({ object, origin }: LocatedObject, path: Path): Located<unknown> {
  return { value: valueAt(object, path) ?? {}, origin: within(origin, ...path) };
}

function unreadable({ origin }: LocatedObject, path: Path, report: Report): [] {
  const message = `The operator's values depend on ${formatPath(path)}, which init cannot follow. Put all of its values in one file, and name that with --values.`;
  report(inputFinding('invalid-value', message, origin(...path)));
  return [];
}

function refuseAny(installer: LocatedObject, paths: readonly Path[], report: Report): void {
  for (const path of paths) if (valueAt(installer.object, path) !== undefined) unreadable(installer, path, report);
}

function fluxRelease(installer: LocatedObject, chart: Path, all: readonly LocatedObject[]): ChartRelease {
  const { object, origin } = installer;
  const { name, namespace } = object.metadata;
  const target = textAt(object, ['spec', 'targetNamespace']);
  const source = sourceOf(
    object,
    all.map((located) => located.object),
  );
  const references = itemPaths(object, ['spec', 'valuesFrom']).map((path) => {
    const text = (key: string): string | undefined => textAt(object, [...path, key]);
    // Values in a Secret are not for Git, so a Secret is never read.
    const holder = all.find(
      ({ object: { kind, metadata } }) =>
        kind === 'ConfigMap' &&
        text('kind') === kind &&
        metadata.name === text('name') &&
        metadata.namespace === namespace,
    );
    return { path, holder, key: text('valuesKey') ?? 'values.yaml', targetPath: text('targetPath') };
  });
  const values = (report: Report): Located<unknown> => {
    refuseAny(
      installer,
      [
        ['spec', 'postRenderers'],
        ['spec', 'commonMetadata'],
        [...chart, 'spec', 'valuesFiles'],
      ],
      report,
    );
    const referred = references.flatMap(({ path, holder, key, targetPath }) => {
      const text = textAt(holder?.object, ['data', key]);
      if (!holder || text === undefined) return unreadable(installer, path, report);
      const place = holder.origin('data', key);
      const layer = targetPath === undefined ? valuesInText(text, place, report) : setValue(targetPath, text, place);
      return layer ?? unreadable(installer, path, report);
    });
    return layered(...referred, valuesAt(installer, ['spec', 'values']));
  };
  return {
    installer,
    release: textAt(object, ['spec', 'releaseName']) ?? (target === undefined ? name : `${target}-${name}`),
    namespace: target ?? namespace,
    version: exactVersion(
      textAt(object, ['status', 'history', 0, 'chartVersion']),
      textAt(object, [...chart, 'spec', 'version']),
      ...[['version'], ['ref', 'semver'], ['ref', 'tag']].map((path) => textAt(source, ['spec', ...path])),
    ),
    versionPlace: origin(...chart, 'spec', 'version'),
    holders: references.flatMap(({ holder }) => holder?.object ?? []),
    values,
  };
}

function argoRelease(installer: LocatedObject, source: Path, files: readonly string[]): ChartRelease {
  const { object, origin } = installer;
  const helm = [...source, 'helm'];
  const values = (report: Report): Located<unknown> => {
    refuseAny(installer, [[...helm, 'fileParameters']], report);
    // Only a file of another source, `$NAME/PATH`, can be among ours. Any other is in the chart.
    const fromFiles = itemPaths(object, [...helm, 'valueFiles']).flatMap((path) => {
      const below = /^\$[^/]+(\/.+)/.exec(textAt(object, path) ?? '')?.[1];
      const [file, another] = files.filter((each) => below && each.replaceAll('\\', '/').endsWith(below));
      return file && !another ? readHelmValues(file, report) : unreadable(installer, path, report);
    });
    const inline =
      valueAt(object, [...helm, 'valuesObject']) === undefined
        ? valuesInText(textAt(object, [...helm, 'values']) ?? '', origin(...helm, 'values'), report)
        : valuesAt(installer, [...helm, 'valuesObject']);
    const parameters = itemPaths(object, [...helm, 'parameters']).flatMap((path) => {
      const [name, value] = ['name', 'value'].map((key) => textAt(object, [...path, key]));
      if (name === undefined || value === undefined) return unreadable(installer, path, report);
      const isText = valueAt(object, [...path, 'forceString']) === true;
      return setValue(name, value, origin(...path), isText) ?? unreadable(installer, path, report);
    });
    return layered(...fromFiles, inline, ...parameters);
  };
  return {
    installer,
    release: textAt(object, [...helm, 'releaseName']) ?? object.metadata.name,
    namespace: textAt(object, [...helm, 'namespace']) ?? textAt(object, ['spec', 'destination', 'namespace']),
    version: exactVersion(
      textAt(object, ['status', 'sync', 'revision']),
      textAt(object, [...source, 'targetRevision']),
    ),
    versionPlace: origin(...source, 'targetRevision'),
    holders: [],
    values,
  };
}

/** The one install of the operator's chart among some objects. `files` may hold its values. */
export function chartReleaseIn(
  all: readonly LocatedObject[],
  files: readonly string[],
  report: Report,
): ChartRelease | undefined {
  const objects = all.map(({ object }) => object);
  const [first, ...others] = all.flatMap((located) => {
    const path = operatorChartPath(located.object, objects);
    if (!path) return [];
    return isHelmRelease(located.object) ? fluxRelease(located, path, all) : argoRelease(located, path, files);
  });
  for (const { installer } of others) {
    const message = `${first?.installer.origin().source?.file} installs the operator too, and an environment has one. Give --manifests the files of one cluster.`;
    report(inputFinding('invalid-value', message, installer.origin('metadata', 'name')));
  }
  return first;
}
