import { readDocuments } from '../../config/load/parse/read';
import type { RenderedObject } from '../../config/model';
import { textAt } from '../../data/values';
import { generatedAs } from '../../kube/comments';
import type { KubeObject } from '../../kube/object';
import { wellTyped } from '../../kube/schema/schema';
import { DOCUMENT_SEPARATOR, yamlWriter } from '../../kube/yaml';
import { INSTANCE_KIND, isInstanceObject } from '../../operator/kinds';
import { specWithEveryField } from '../../operator/release';
import type { ObjectInFile } from '../../plan/change';
import type { FolderPlan } from './plan';

const NAMING = [['apiVersion'], ['kind'], ['metadata', 'name']];
const INSTANCE_SPEC = specWithEveryField(INSTANCE_KIND);

const isObject = (value: unknown): value is KubeObject => NAMING.every((path) => textAt(value, path) !== undefined);

/** The path below the environment's folder. */
const fileOf = (text: string): string => generatedAs(text)?.replace(/^[^/]*\//, '') ?? '';

/** What was edited by hand past reading says nothing about the cluster, and is replaced all the same. */
function parse(document: string, file: string): KubeObject[] {
  return (readDocuments(file, () => undefined, Buffer.from(document)) ?? [])
    .map(({ value }) => value)
    .filter(isObject)
    .map((object) => (isInstanceObject(object) ? { ...object, spec: wellTyped(object.spec, INSTANCE_SPEC) } : object));
}

/** A document that is written as one of the `known` objects is that object, and is not parsed. */
function objectsIn(texts: readonly string[], known: readonly RenderedObject[]): ObjectInFile[] {
  const toYaml = yamlWriter();
  const byText = new Map(known.map(({ object }) => [toYaml(object), object]));
  return texts.flatMap((text) => {
    const [file, afterHeader] = [fileOf(text), text.slice(text.indexOf('\n') + 1)];
    return afterHeader
      .split(new RegExp(`^${DOCUMENT_SEPARATOR}`, 'm'))
      .flatMap((document) => byText.get(document) ?? parse(document, file))
      .map((object) => ({ object, file }));
  });
}

/**
 * The objects in an environment's folder, given those that will replace them. Only the files that differ are read,
 * and if none does, the result is `objects` itself.
 */
export function previousRender(
  objects: readonly RenderedObject[],
  { added, changed, replacedTexts }: FolderPlan,
): readonly ObjectInFile[] {
  if (added.length === 0 && replacedTexts.length === 0) return objects;
  const [isNew, isChanged] = [new Set(added), new Set(changed)];
  const kept = objects.filter(({ file }) => !isNew.has(file) && !isChanged.has(file));
  const rewritten = objects.filter(({ file }) => isChanged.has(file));
  return [...kept, ...objectsIn(replacedTexts, rewritten)];
}
