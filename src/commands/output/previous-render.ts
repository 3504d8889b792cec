import type { InstanceSpec } from '../../../imports/openclaw';
import type { OutputFacts } from '../../checks/context';
import type { PreviousObject, PreviousRender } from '../../checks/previous-render';
import { readDocuments } from '../../config/load/parse/read';
import { isData, textAt, valueAt } from '../../data/values';
import { isProtectedFromPruning, SYNC_OPTIONS } from '../../kube/argocd';
import { generatedAs } from '../../kube/comments';
import type { KubeObject } from '../../kube/object';
import { subjectOf } from '../../kube/validate';
import { DOCUMENT_SEPARATOR } from '../../kube/yaml';
import { INSTANCE_KIND } from '../../operator/kinds';
import type { FolderPlan } from './plan';

const NAMING = [['apiVersion'], ['kind'], ['metadata', 'name']];

const isObject = (value: unknown): value is KubeObject => NAMING.every((path) => textAt(value, path) !== undefined);

function objectsIn(text: string, kinds: readonly string[]): PreviousObject[] {
  const file = generatedAs(text)?.replace(/^[^/]*\//, '') ?? '';
  return (
    text
      .split(`\n${DOCUMENT_SEPARATOR}`)
      .filter((document) => kinds.length === 0 || kinds.some((kind) => `\n${document}`.includes(`\nkind: ${kind}\n`)))
      // A file that was edited past reading says nothing about the cluster, and is replaced all the same.
      .flatMap((document) => readDocuments(file, () => undefined, Buffer.from(`${document}\n`)) ?? [])
      .flatMap(({ value }) => (isObject(value) ? { object: value, file } : []))
  );
}

/** Undefined for the first render into a folder. */
export function previousRender({ files, added, replacedTexts }: FolderPlan): PreviousRender | undefined {
  if (added.length === files.size && replacedTexts.length === 0) return undefined;
  return {
    addedFiles: new Set(added),
    replacedObjects: (...kinds) => replacedTexts.flatMap((text) => objectsIn(text, kinds)),
  };
}

/** The instances in files that are about to be replaced. */
export function previousInstances(
  replacedTexts: readonly string[],
): Pick<OutputFacts, 'previousSpecs' | 'previouslyPrunable'> {
  const [specs, prunable] = [new Map<string, InstanceSpec>(), new Set<string>()];
  for (const { object } of replacedTexts.flatMap((text) => objectsIn(text, [INSTANCE_KIND]))) {
    const [id, spec] = [subjectOf(object), valueAt(object, ['spec'])];
    if (id === undefined || !isData(spec)) continue;
    specs.set(id, spec);
    if (!isProtectedFromPruning(textAt(object, ['metadata', 'annotations', SYNC_OPTIONS]))) prunable.add(id);
  }
  return { previousSpecs: specs, previouslyPrunable: prunable };
}
