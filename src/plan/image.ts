import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { writeBacks } from '../operator/write-backs';
import { perOwner, type Change, type OwnerChange } from './change';
import { onlyIf, type DraftEffect } from './effect';
import type { PodOwner } from './pod-owner';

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
  return [...groupBy(changes, ({ text }) => text)].map(([text, group]) => {
    const names = series(
      group.map(({ name }) => name),
      'and',
    );
    return group.length === 1 ? `The container ${names} runs ${text}.` : `The containers ${names} run ${text}.`;
  });
}

export const imageEffects = (change: Change): DraftEffect[] =>
  perOwner(change, (each) => [
    ...changedImages(each),
    ...onlyIf(
      updatesItself(each.owner) && !updatesItself(each.baseline),
      'The operator will move it to newer images by itself, with no review.',
    ),
  ]);
