import { isDeepStrictEqual } from 'node:util';
import { Yaml } from 'cdk8s';
import { readDocuments } from '../config/load/parse/read';
import type { RenderedObject } from '../config/model';
import type { DraftFinding } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { formatPath, type Path } from '../data/findings/place';
import { isData, isList } from '../data/values';
import { qualifiedName } from '../kube/object';
import { ARGOCD_SKIP_MARKER, inlineText } from '../kube/yaml';

/** kubectl refuses these characters unescaped, or takes them for line ends, and stumbles on a block that starts with a tab. */
const MISREAD_BY_KUBECTL = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]|\|[-+]?\n\s*\t/;

function survives(sample: object): boolean {
  const written = Yaml.stringify(sample);
  if (MISREAD_BY_KUBECTL.test(written) || written.includes(ARGOCD_SKIP_MARKER)) return false;
  const [read] = readDocuments('sample.yaml', () => undefined, Buffer.from(written)) ?? [];
  return isDeepStrictEqual(read?.value, sample);
}

const isPlain = (text: string): boolean => inlineText(text) === text;

function* unwritablePaths(value: unknown, path: Path): Generator<Path> {
  if (typeof value === 'string' && !isPlain(value) && !survives({ map: { value }, list: [value] })) yield path;
  if (isList(value)) for (const [index, item] of value.entries()) yield* unwritablePaths(item, [...path, index]);
  for (const [key, item] of isData(value) ? Object.entries(value) : []) {
    if (!isPlain(key) && !survives({ map: { [key]: 0 } })) yield [...path, key];
    yield* unwritablePaths(item, [...path, key]);
  }
}

/** `app.synth()` writes with cdk8s's own writer, which no construct can replace, and which spoils some text. */
export function unwritableText(objects: readonly RenderedObject[]): DraftFinding[] {
  return objects.flatMap(({ object, origin, instance }) =>
    Array.from(unwritablePaths(object, []), (path) => {
      const message = `${formatPath(path)} holds text that cdk8s would write in a form that kubectl or Argo CD reads otherwise. Change the text, or render with the cdk8s-openclaw command, which keeps it.`;
      const subject = instance?.id ?? qualifiedName(object.metadata);
      return { ...inputFinding('invalid-value', message, origin(...path)), subject };
    }),
  );
}
