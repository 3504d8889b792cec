import { NAME_LABEL, type KubeObject } from '../manifest/object';
import { WATCH_FLAG } from '../openclaw/chart/deployment';
import { CHART_NAME } from '../openclaw/chart/installation';
import { listAt } from '../reach/read-workloads';
import { textAt } from '../schema/data';

const containersOf = (deployment: KubeObject): readonly unknown[] =>
  listAt(deployment, ['spec', 'template', 'spec', 'containers']);

/** Whether an object is a Deployment of the operator, however it was installed and whatever its image's tag. */
export function isOperator(object: KubeObject): boolean {
  if (object.kind !== 'Deployment') return false;
  const runsItsImage = containersOf(object).some((container) => textAt(container, ['image'])?.includes(CHART_NAME));
  return runsItsImage || object.metadata.labels?.[NAME_LABEL] === CHART_NAME;
}

/** Undefined for an operator that watches every namespace. */
export function watchedNamespaces(deployment: KubeObject): string[] | undefined {
  const words = containersOf(deployment)
    .flatMap((container) => [...listAt(container, ['command']), ...listAt(container, ['args'])])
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
