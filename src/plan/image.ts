import { series } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { textAt, valueAt } from '../data/values';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { writeBacks } from '../operator/write-backs';
import type { Change, OwnerChange } from './change';
import { remarksOn, type Remark } from './effect';
import { containersOf, type PodOwner } from './pod-owner';

const imageOf = (container: unknown): string | undefined => textAt(container, ['image']);

const updatesItself = (owner: PodOwner | undefined): boolean =>
  writeBacks(owner?.instance?.spec ?? {}).some(({ cause }) => cause === 'autoUpdate');

/** The operator's init containers that run the agent's image go without saying. */
function imagesOf(owner: PodOwner | undefined): Map<string, string | undefined> {
  const containers = containersOf(owner);
  const agents = imageOf(containers.get(AGENT_CONTAINER));
  const isHelper = (container: unknown): boolean =>
    valueAt(container, ['isCustom']) === false &&
    valueAt(container, ['isInit']) === true &&
    imageOf(container) === agents;
  return new Map(
    [...containers].flatMap(([name, container]) => (isHelper(container) ? [] : [[name, imageOf(container)]])),
  );
}

function changedImages({ owner, earlier, baseline }: OwnerChange): string[] {
  const known = imagesOf(baseline);
  // A new agent's own image is told even if it is the default.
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

export function imageEffects({ owners }: Change): Remark[] {
  return owners.flatMap((change) =>
    remarksOn(change.owner.id, [
      ...changedImages(change),
      ...(updatesItself(change.owner) && !updatesItself(change.baseline)
        ? ['The operator will move it to newer images by itself, with no review.']
        : []),
    ]),
  );
}
