import { isDeepStrictEqual } from 'node:util';
import { App, Chart, Yaml, YamlOutputType } from 'cdk8s';
import { readDocuments } from '../config/load/parse/read';
import type { RenderedObject } from '../config/model';
import { inputFinding, type DraftFinding } from '../data/findings/finding';
import { formatPath, type Path } from '../data/findings/place';
import { cached, oncePer, remembering } from '../data/memoize';
import { isData, isList } from '../data/values';
import { qualifiedName, type KubeObject } from '../kube/object';
import { ARGOCD_SKIP_MARKER, inlineText } from '../kube/yaml';
import type { Run } from './app';
import { constructsIn, type Records } from './records';

// `app.synth()` writes with cdk8s's own writer, which no construct can replace. This finds what it would get wrong.

/** kubectl refuses these characters unescaped, or takes them for line ends, and stumbles on a block that starts with a tab. */
const MISREAD_BY_KUBECTL = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]|\|[-+]?\n\s*\t/;

function survives(sample: object): boolean {
  const written = Yaml.stringify(sample);
  if (MISREAD_BY_KUBECTL.test(written) || written.includes(ARGOCD_SKIP_MARKER)) return false;
  const [read] = readDocuments('sample.yaml', () => undefined, Buffer.from(written)) ?? [];
  return isDeepStrictEqual(read?.value, sample);
}

const isPlain = (text: string): boolean => inlineText(text) === text;

const isWritableValue = remembering((value) => isPlain(value) || survives({ map: { value }, list: [value] }));
const isWritableKey = remembering((key) => isPlain(key) || survives({ map: { [key]: 0 } }));

function* unwritablePaths(value: unknown, path: Path): Generator<Path> {
  if (typeof value === 'string' && !isWritableValue(value)) yield path;
  if (isList(value)) for (const [index, item] of value.entries()) yield* unwritablePaths(item, [...path, index]);
  for (const [key, item] of isData(value) ? Object.entries(value) : []) {
    if (!isWritableKey(key)) yield [...path, key];
    yield* unwritablePaths(item, [...path, key]);
  }
}

function unwritableText(objects: readonly RenderedObject[]): DraftFinding[] {
  return objects.flatMap(({ object, origin, instance }) =>
    Array.from(unwritablePaths(object, []), (path) => {
      const message = `${formatPath(path)} holds text that cdk8s would write in a form that kubectl or Argo CD reads otherwise. Change the text, or render with the cdk8s-openclaw command, which keeps it.`;
      const subject = instance?.id ?? qualifiedName(object.metadata);
      return { ...inputFinding('invalid-value', message, origin(...path)), subject };
    }),
  );
}

const { FILE_PER_RESOURCE, FOLDER_PER_CHART_FILE_PER_RESOURCE } = YamlOutputType;

/** The object that each file gets in one run, with the words for it. */
const filesIn = oncePer<Run, Map<string, { object: KubeObject; label: string }>>(() => new Map());

/** cdk8s names an object's file by kind and name, so of two agents in two namespaces one would lose its policies. */
function overwrittenFiles(chart: Chart, objects: readonly RenderedObject[], run: Run): DraftFinding[] {
  const folder = App.of(chart).yamlOutputType === FILE_PER_RESOURCE ? '' : chart.node.path;
  return objects.flatMap(({ object, origin }) => {
    const label = `${qualifiedName(object.metadata)} of ${chart.node.path}`;
    const first = cached(filesIn(run), `${folder}/${object.kind}.${object.metadata.name}`, () => ({ object, label }));
    if (first.label === label || isDeepStrictEqual(first.object, object)) return [];
    const message = `app.synth() would write the ${object.kind} ${label} over ${first.label}, since it names their file by kind and name. Choose another yamlOutputType.`;
    return [inputFinding('invalid-value', message, origin())];
  });
}

/** Only an Environment's `toJson` has all of its objects as the command renders them. */
function writtenPastEnvironment({ chart, props }: Records, hasFolders: boolean): DraftFinding[] {
  const inner = constructsIn(chart).find((each) => each !== chart && Chart.isChart(each));
  if (!props || (!inner && !hasFolders)) return [];
  const [cause, fix] = inner
    ? [`the chart ${inner.node.path}`, 'make it a Construct']
    : ['a folder for each chart', 'choose another yamlOutputType'];
  const message = `app.synth() would write ${cause} without asking the Environment, and so give other objects than the command. Render with the command, or ${fix}.`;
  return [inputFinding('invalid-value', message, props.origin())];
}

/** cdk8s always writes a plain chart, but an Environment only in a run. */
export function writerFindings(cluster: Records, built: readonly RenderedObject[], run?: Run): DraftFinding[] {
  const { chart, props } = cluster;
  const objects = props ? built : built.filter(({ role }) => role !== 'included');
  if (!run) return props ? [] : unwritableText(objects);
  const type = run.method === 'synth' ? App.of(chart).yamlOutputType : undefined;
  const hasFolders = type === FOLDER_PER_CHART_FILE_PER_RESOURCE;
  return [
    ...unwritableText(objects),
    ...writtenPastEnvironment(cluster, hasFolders),
    ...(hasFolders || type === FILE_PER_RESOURCE ? overwrittenFiles(chart, objects, run) : []),
  ];
}
