import { within, type Origin } from '../../../data/findings/place';
import { quote } from '../../../data/findings/wording';
import type { Rule } from '../../rule';
import { writtenImages, type WrittenImage } from './images';

const HOST = String.raw`([A-Za-z\d][A-Za-z\d.-]*|\[[\da-fA-F:]+])(:\d+)?`;
const PART = String.raw`[a-z\d]+((\.|__?|-+)[a-z\d]+)*`;
const IMAGE = new RegExp(
  String.raw`^(${HOST}/)?${PART}(/${PART})*(?<tag>:\w[\w.-]{0,127})?(?<digest>@\w+:[\da-f]{32,})?$`,
);
const REGISTRY = new RegExp(`^${HOST}(/${PART})*/*$`);

const NO_PULL = 'so no node could pull it';

function faultOf({ name, appended }: WrittenImage): string | undefined {
  const parts = IMAGE.exec(name.trim())?.groups;
  if (!parts) return `is not an image's name, ${NO_PULL}. Write it in lower case, with no scheme or spaces.`;
  if (parts.digest && appended)
    return `already holds a digest, and the ${appended} is put after it, ${NO_PULL}. Move it to the field beside it.`;
  if (parts.tag && appended === 'tag')
    return `already holds a tag, and another is put after it, ${NO_PULL}. Move it to tag.`;
  return undefined;
}

export const imageName: Rule = {
  id: 'image-name',
  severity: 'warning',
  description:
    'An image would get a name that no node can pull. Most often a `repository` already holds a tag, and the operator or its chart puts another after it. A scheme, as in a `registry` that starts with `https://`, or a capital letter does it too.',
  check(context, report) {
    for (const image of writtenImages(context)) {
      const fault = faultOf(image);
      if (fault)
        report({
          subject: image.subject,
          place: image.place,
          message: `${image.field} is ${quote(image.name)}, which ${fault}`,
        });
    }
    const checkRegistry = (registry: string | undefined, origin: Origin, subject?: string): void => {
      if (!registry || REGISTRY.test(registry)) return;
      const message = `The registry ${quote(registry)} cannot start an image's name, so no node could pull any image of the pod. Write a host and an optional path, with no scheme.`;
      report({ subject, place: origin('registry'), message });
    };
    for (const { id, spec, origin } of context.environment.instances)
      checkRegistry(spec.registry, within(origin, 'spec'), id);
    const defaults = context.cluster.defaults;
    if (defaults) checkRegistry(defaults.value.registry, defaults.origin);
  },
};
