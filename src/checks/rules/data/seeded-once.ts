import type { InstanceSpec } from '../../../../imports/openclaw';
import { quote, shortSeries } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { isData, isList, textAt, valueAt } from '../../../data/values';
import { qualifiedName, type KubeObject } from '../../../kube/object';
import { schemaAt } from '../../../kube/schema/schema';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { DATA_VOLUME } from '../../../operator/volumes';
import { workspacesOf } from '../../../operator/workspaces';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';

/** The data of the ConfigMaps that this render changes, before and now, by `namespace/name`. */
const configMaps = oncePer(({ objects, output }: CheckContext) => {
  const dataOf = (all: readonly { object: KubeObject }[]): Map<string, unknown> =>
    new Map(all.map(({ object }) => [qualifiedName(object.metadata), valueAt(object, ['data'])]));
  const now = dataOf(objects.filter(({ object }) => object.kind === 'ConfigMap'));
  return { before: new Map([...now, ...dataOf(output?.previous?.replacedObjects('ConfigMap') ?? [])]), now };
});

/** By path. A file that is written in place wins over the ConfigMap's. */
function filesOf(settings: unknown, namespace: string, maps: ReadonlyMap<string, unknown>): Map<string, unknown> {
  const name = textAt(settings, ['configMapRef', 'name']);
  const sources = [name && maps.get(qualifiedName({ name, namespace })), valueAt(settings, ['initialFiles'])];
  return new Map(sources.filter(isData).flatMap((files) => Object.entries(files)));
}

/** Releases from 0.39 on can rewrite a file whose source has changed. */
function isReplaced(file: string, settings: unknown, spec: InstanceSpec): boolean {
  const managed = valueAt(settings, ['managedFiles']);
  const entry = isList(managed) ? managed.find((each) => textAt(each, ['path']) === file) : undefined;
  if (entry) return textAt(entry, ['updatePolicy']) !== 'CreateOnly';
  return (textAt(settings, ['fileUpdatePolicy']) ?? textAt(spec.workspace, ['fileUpdatePolicy'])) === 'Replace';
}

export const seededOnce = instanceRule({
  id: 'seeded-once',
  severity: 'warning',
  description:
    'A workspace file differs from the one in the output folder. The operator copies a file only where the volume lacks it, so the agent keeps the old text.',
  misses: ['workspace', 'storage'],
  check({ id, namespace, spec, former, operator }, flag, context) {
    const { previous, previousSpecs } = context.output ?? {};
    if (!previous || !spec.workspace || !DATA_VOLUME.isOn(spec)) return;
    const before = workspacesOf(previousSpecs?.get(id) ?? (former && previousSpecs?.get(former.id)) ?? spec);
    const maps = configMaps(context);
    for (const [path, settings] of workspacesOf(spec)) {
      const was = filesOf(before.find(([, { name }]) => name === settings.name)?.[1], namespace, maps.before);
      const edited = [...filesOf(settings, namespace, maps.now)]
        .filter(([file, text]) => was.has(file) && was.get(file) !== text && !isReplaced(file, settings, spec))
        .map(([file]) => file);
      if (edited[0] === undefined) continue;
      const hasPolicy = schemaAt(operator.release.specs[INSTANCE_KIND], ['workspace', 'managedFiles']) !== undefined;
      const fix = hasPolicy
        ? 'To have Git keep a file current, list it under managedFiles.'
        : 'Delete the file in the pod and restart it, or move to operator 0.39 and list the file under managedFiles.';
      const isInPlace = valueAt(settings, ['initialFiles', edited[0]]) !== undefined;
      flag(
        [...path, ...(isInPlace ? ['initialFiles', edited[0]] : ['configMapRef'])],
        `This render changes ${shortSeries(edited.map(quote), 3)}, but the operator copies a workspace file only where the volume lacks it, so the agent keeps the old text. ${fix}`,
      );
    }
  },
});
