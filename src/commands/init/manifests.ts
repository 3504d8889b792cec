import { basename, dirname, resolve } from 'node:path';
import { displayPath, isInside, type FileScope } from '../../config/load/files';
import { looksLikeManifest } from '../../config/load/manifest-reader';
import { readDocuments } from '../../config/load/parse/read';
import { matchingFiles } from '../../config/load/patterns';
import type { Report } from '../../data/findings/finding';
import { originIn, type Located } from '../../data/findings/place';
import { series, shortSeries } from '../../data/findings/wording';
import { qualifiedName } from '../../kube/object';
import { objectsOf, type LocatedObject } from '../../kube/validate';
import { sourceOf } from '../../operator/chart/installed';
import { chartReleaseIn, type ChartRelease } from './chart-release';
import { delivered } from './delivery';
import { isKustomization, rootsOf, type Inputs } from './kustomize';

/** What `--manifests` names: plain files, an export, or the folder that Flux or Argo CD applies. */
export interface Manifests {
  /** Every object, as its file has it. */
  readonly written: readonly LocatedObject[];
  /** Those that the config takes over, as they were applied. */
  readonly applied: readonly LocatedObject[];
  readonly chartRelease: ChartRelease | undefined;
  readonly notices: readonly string[];
}

const MAX_FILES_TO_NAME = 10;

/** `flux bootstrap` writes this file in a folder that holds only Flux itself. */
const FLUX_ITSELF = 'gotk-components.yaml';

/** Skips a file that holds no Kubernetes object, unless the user named that very file. */
function readInputs(files: readonly string[], named: readonly string[], report: Report): Inputs {
  const [kustomizations, manifests] = [new Map<string, Located<unknown>>(), new Map<string, LocatedObject[]>()];
  for (const file of files) {
    const documents = readDocuments(displayPath(file), report) ?? [];
    const [first] = documents;
    if (isKustomization(file) && !looksLikeManifest(first?.value))
      kustomizations.set(file, { value: first?.value, origin: originIn(first?.source) });
    // A kustomization may name a file that is empty, or whose parse error is reported already.
    else if (named.includes(file) || documents.length === 0 || documents.some(({ value }) => looksLikeManifest(value)))
      manifests.set(file, objectsOf(documents, report));
  }
  return { kustomizations, manifests };
}

export function readManifests(patterns: readonly string[], scope: FileScope, report: Report): Manifests {
  const files = matchingFiles(patterns, scope, originIn(undefined), report);
  const fluxFolders = files.filter((file) => basename(file) === FLUX_ITSELF).map(dirname);
  const isFluxItself = (path: string): boolean => fluxFolders.some((folder) => isInside(path, folder));
  const inputs = readInputs(
    files.filter((file) => !isFluxItself(file)),
    patterns.map((pattern) => resolve(scope.directory, pattern)),
    report,
  );
  const roots = rootsOf(inputs, isFluxItself, report);
  const { objects, deliverers } = delivered(roots, report);
  const chartRelease = chartReleaseIn(objects, files, report);

  const all = objects.map(({ object }) => object);
  const retired = [...deliverers, ...(chartRelease ? [chartRelease.installer] : [])].map(({ object }) => object);
  const stillUsed = new Set(all.filter((object) => !retired.includes(object)).map((object) => sourceOf(object, all)));
  const sources = retired.flatMap((object) => sourceOf(object, all) ?? []).filter((source) => !stillUsed.has(source));
  const replaced = new Set([...retired, ...sources, ...(chartRelease?.holders ?? [])]);

  const taken = new Set(roots.flatMap((root) => root.objects.map(({ origin }) => origin().source?.file)));
  const passedOver = files
    .filter((file) => !inputs.kustomizations.has(file))
    .map(displayPath)
    .filter((file) => !taken.has(file));
  const names = [...replaced].map(({ kind, metadata }) => `${kind} ${qualifiedName(metadata)}`);
  const notices = [
    passedOver.length > 0 &&
      `Not taken as manifests: ${shortSeries(passedOver, MAX_FILES_TO_NAME)}. Each is no Kubernetes object, is in no kustomization, or is Flux itself.`,
    names.length > 0 &&
      `The config takes the place of ${series(names, 'and')}. Do not just delete them: Flux or Argo CD would delete what they installed. See "Coming from Flux or Argo CD" in docs/guides/move-from-helm.md.`,
  ];
  return {
    written: [...inputs.manifests.values()].flat(),
    applied: objects.filter(({ object }) => !replaced.has(object)),
    chartRelease,
    notices: notices.filter((notice) => notice !== false),
  };
}
