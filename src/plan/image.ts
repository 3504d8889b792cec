import { series } from '../data/findings/wording';
import { collate } from '../data/groups';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { writeBacks } from '../operator/write-backs';
import { perOwner, type EffectReader, type OwnerChange, type PodOwner } from './change';
import { onlyIf } from './effect';

const updatesItself = (owner: PodOwner | undefined): boolean =>
  writeBacks(owner?.instance?.spec ?? {}).some(({ cause }) => cause === 'autoUpdate');

/** By container, less the operator's init containers that only borrow the agent's image. */
function imagesOf(owner: PodOwner | undefined): Map<string, string | undefined> {
  const containers = owner?.pod.containers ?? [];
  const agents = containers.find(({ name }) => name === AGENT_CONTAINER)?.image;
  const shown = containers.filter(({ isCustom, isInit, image }) => isCustom || !isInit || image !== agents);
  return new Map(shown.map(({ name, image }) => [name, image]));
}

function changedImages({ owner, earlier, baseline }: OwnerChange): string[] {
  const known = imagesOf(baseline);
  // A new agent's own image is reported even if it is the default.
  const isNew = baseline !== earlier && baseline !== owner;
  if (isNew) known.delete(AGENT_CONTAINER);
  const changes = [...imagesOf(owner)].flatMap(([name, image]) => {
    if (image === undefined || image === known.get(name)) return [];
    const former = isNew ? undefined : known.get(name);
    return { name, text: former === undefined ? image : `${image}, in place of ${former}` };
  });
  return collate(changes, 'text', 'name').map(([text, names]) => {
    const listed = series(names, 'and');
    return names.length === 1 ? `The container ${listed} runs ${text}.` : `The containers ${listed} run ${text}.`;
  });
}

const newAutoUpdate = ({ owner, baseline }: OwnerChange): string[] =>
  onlyIf(
    updatesItself(owner) && !updatesItself(baseline),
    'The operator will move it to newer images by itself, with no review.',
  );

export const IMAGES: EffectReader = {
  id: 'image-changed',
  kind: 'image',
  fields: /image(\.(repository|tag|digest))?$|registry$|autoUpdate\.enabled|^spec\.\w+\.enabled$/i,
  reads: [perOwner((each) => [...changedImages(each), ...newAutoUpdate(each)])],
};
