import { formatPath, type Path, type Place } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { textAt } from '../../../data/values';
import { containersSetting } from '../../../operator/pod/pod';
import type { CheckContext } from '../../context';

/** The name of an image, as the user wrote it. */
export interface WrittenImage {
  readonly name: string;
  /** What is put after it: nothing for a container of the user's own, whose name is whole. */
  readonly appended: 'tag' | 'digest' | undefined;
  readonly field: string;
  readonly place: Place;
  readonly subject?: string;
}

/** Their `image.repository` never reaches an instance, which hidden-default-image reports. */
function inClusterDefaults(context: CheckContext): WrittenImage[] {
  const defaults = context.cluster.defaults;
  const { repository: name, digest } = defaults?.value.runtimeDeps?.uvImage ?? {};
  if (!defaults || !name) return [];
  const path = ['runtimeDeps', 'uvImage', 'repository'];
  const field = `The cluster defaults' ${formatPath(path)}`;
  return [{ name, appended: digest ? 'digest' : 'tag', field, place: defaults.origin(...path) }];
}

/** The images that the instances, the cluster defaults and the operator's values name. */
export const writtenImages = oncePer((context: CheckContext): WrittenImage[] => {
  const { instances, operator } = context.environment;
  const images = inClusterDefaults(context);
  for (const instance of instances) {
    const add = (path: Path, appended: WrittenImage['appended']): void => {
      const name = textAt(instance, path);
      if (name)
        images.push({ name, appended, field: formatPath(path), place: instance.origin(...path), subject: instance.id });
    };
    const addRepository = (image: Path): void =>
      add([...image, 'repository'], textAt(instance, [...image, 'digest']) ? 'digest' : 'tag');
    if (instance.spec.runtimeDeps?.uvImage) addRepository(['spec', 'runtimeDeps', 'uvImage']);
    for (const { path, isCustom } of containersSetting(instance.spec, 'image', 'repository')) {
      if (path && isCustom) add([...path, 'image'], undefined);
      else if (path) addRepository([...path, 'image']);
    }
  }
  if (!operator.install) return images;
  const path = ['values', 'image', 'repository'];
  const { repository: name } = operator.values.image;
  return [...images, { name, appended: 'tag', field: `operator.${formatPath(path)}`, place: operator.origin(...path) }];
});
