import { listAt, textAt } from '../../data/values';
import { NAME_LABEL, type KubeObject } from '../../kube/object';
import { podTemplateOf } from '../../network/read-workloads';
import { CONTAINER_NAME, WATCH_FLAG } from './deployment';
import { CHART_NAME, VERSION_LABEL } from './installation';

// What a Deployment from a cluster or a file says about the operator that it runs.

const containersOf = (deployment: KubeObject): readonly unknown[] =>
  listAt(podTemplateOf(deployment), ['spec', 'containers']);

const runsItsImage = (container: unknown): boolean => textAt(container, ['image'])?.includes(CHART_NAME) ?? false;

/** Whether an object is a Deployment of the operator, however it was installed and whatever its image's tag. */
export function isOperator(object: KubeObject): boolean {
  if (object.kind !== 'Deployment') return false;
  return containersOf(object).some(runsItsImage) || object.metadata.labels?.[NAME_LABEL] === CHART_NAME;
}

/** The release that a Deployment runs, if it is the operator's: by the image's tag, or else by the chart's label. */
export function versionOfOperator(object: KubeObject): string | undefined {
  if (!isOperator(object)) return undefined;
  const containers = containersOf(object);
  const manager = containers.find(runsItsImage) ?? containers.find((each) => textAt(each, ['name']) === CONTAINER_NAME);
  const image = textAt(manager ?? containers[0], ['image']) ?? '';
  const label = object.metadata.labels?.[VERSION_LABEL] ?? '';
  return (/:v?(\d+\.\d+\.\d+)/.exec(image) ?? /^v?(\d+\.\d+\.\d+)/.exec(label))?.[1];
}

/** Undefined for an operator that watches every namespace. */
export function watchedNamespaces(deployment: KubeObject): string[] | undefined {
  const words = containersOf(deployment)
    .flatMap((container) => ['command', 'args'].flatMap((key) => listAt(container, [key])))
    .map(String);
  // Go takes a flag's value after "=" or as the next word, and the last one counts.
  const value = words
    .map((word, index) => (`${word}=` === WATCH_FLAG ? WATCH_FLAG + (words[index + 1] ?? '') : word))
    .findLast((word) => word.startsWith(WATCH_FLAG))
    ?.slice(WATCH_FLAG.length);
  return value?.match(/[^\s,]+/g) ?? undefined;
}

export function watches(deployment: KubeObject, namespace: string): boolean {
  return watchedNamespaces(deployment)?.includes(namespace) ?? true;
}
