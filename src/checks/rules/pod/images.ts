import { formatPath, within, type Located, type Origin, type Path, type Place } from '../../../data/findings/place';
import { counted, quote } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { textAt } from '../../../data/values';
import { PINNED_SIDECARS } from '../../../operator/admission';
import { containersOf } from '../../../operator/pod/containers';
import type { CheckContext } from '../../context';
import { fieldRule, type Rule } from '../../rule';

// Whether each image can be pulled, and stays the same until a commit changes it.

const HOST = String.raw`([A-Za-z\d][A-Za-z\d.-]*|\[[\da-fA-F:]+])(:\d+)?`;
const PART = String.raw`[a-z\d]+((\.|__?|-+)[a-z\d]+)*`;
const IMAGE = new RegExp(
  String.raw`^(${HOST}/)?${PART}(/${PART})*(?<tag>:\w[\w.-]{0,127})?(?<digest>@\w+:[\da-f]{32,})?$`,
);
const REGISTRY = new RegExp(`^${HOST}(/${PART})*/*$`);
const [FORMER_REGISTRY, CURRENT_REGISTRY] = ['ghcr.io/openclaw-rocks/', 'ghcr.io/paperclipinc/'];

const NO_PULL = 'so no node could pull it';
const UNPINNED = 'so what runs can change with no commit';

/** The name of an image, as the user wrote it. */
interface WrittenImage {
  readonly name: string;
  /** What is put after the name. Undefined for a container of the user's own, whose name is whole. */
  readonly appended: 'tag' | 'digest' | undefined;
  readonly field: string;
  readonly place: Place;
  readonly subject?: string | undefined;
}

/** The images that the instances, the cluster defaults and the operator's values name. */
const writtenImages = oncePer(({ environment: { instances, operator }, cluster: { defaults } }: CheckContext) => {
  const images: WrittenImage[] = [];
  const add = ({ value, origin }: Located<unknown>, path: Path, owner: string, subject?: string): void => {
    const name = textAt(value, path);
    if (!name) return;
    const suffix = textAt(value, [...path.slice(0, -1), 'digest']) ? 'digest' : 'tag';
    const appended = path.at(-1) === 'repository' ? suffix : undefined;
    images.push({ name, appended, field: owner + formatPath(path), place: origin(...path), subject });
  };
  const uvImage = ['runtimeDeps', 'uvImage', 'repository'];
  // The defaults' `image.repository` is left out, since it never reaches an instance.
  if (defaults) add(defaults, uvImage, "The cluster defaults' ");
  for (const instance of instances) {
    const located = { value: instance, origin: instance.origin };
    add(located, ['spec', ...uvImage], '', instance.id);
    for (const { path, isCustom } of containersOf(instance.spec))
      if (path) add(located, isCustom ? [...path, 'image'] : [...path, 'image', 'repository'], '', instance.id);
  }
  if (operator.install)
    add({ value: operator, origin: operator.origin }, ['values', 'image', 'repository'], 'operator.');
  return images;
});

function whyNoImage({ name, appended }: WrittenImage): string | undefined {
  const parts = IMAGE.exec(name.trim())?.groups;
  if (!parts) return `is not an image's name, ${NO_PULL}. Write it in lower case, with no scheme or spaces.`;
  if (parts.digest && appended)
    return `already holds a digest, and the ${appended} is put after it, ${NO_PULL}. Move it to the field beside it.`;
  if (parts.tag && appended === 'tag')
    return `already holds a tag, and another is put after it, ${NO_PULL}. Move it to tag.`;
  return undefined;
}

export const IMAGE_RULES: readonly Rule[] = [
  {
    id: 'image-name',
    severity: 'warning',
    description:
      'An image would get a name that no node can pull. Most often a `repository` already holds a tag, and the operator or its chart puts another after it. A scheme, as in a `registry` that starts with `https://`, or a capital letter does it too.',
    check(context, report) {
      for (const image of writtenImages(context)) {
        const [{ subject, place, field, name }, why] = [image, whyNoImage(image)];
        if (why) report({ subject, place, message: `${field} is ${quote(name)}, which ${why}` });
      }
      const checkRegistry = (registry: string | undefined, origin: Origin, subject?: string): void => {
        if (!registry || REGISTRY.test(registry)) return;
        const message = `The registry ${quote(registry)} cannot start an image's name, so no node could pull any image of the pod. Write a host and an optional path, with no scheme.`;
        report({ subject, place: origin('registry'), message });
      };
      for (const { id, spec, origin } of context.environment.instances)
        checkRegistry(spec.registry, within(origin, 'spec'), id);
      const { defaults } = context.cluster;
      if (defaults) checkRegistry(defaults.value.registry, defaults.origin);
    },
  },
  {
    id: 'former-registry',
    severity: 'warning',
    description:
      "An image is under `openclaw-rocks`, the operator project's former name, where pulls are refused. Charts 0.32.0 to 0.34.4 had that path as their default, so values copied from them have it too.",
    check(context, report) {
      for (const { name, field, place, subject } of writtenImages(context)) {
        if (!name.startsWith(FORMER_REGISTRY)) continue;
        const fix =
          subject === undefined ? 'Remove it, to get the default' : 'Name the image where it is published now';
        const message = `${field} is under ${FORMER_REGISTRY}, where pulls are refused since the project moved to ${CURRENT_REGISTRY}, so the pod would never start. ${fix}.`;
        report({ subject, place, message });
      }
    },
  },
  {
    id: 'latest-tag',
    severity: 'warning',
    description:
      "An instance's `image` has the tag `latest`, or no tag, and no digest. Instances with no `image` at all run `latest` too, and share one info.",
    misses: ['image'],
    check({ environment, cluster }, report) {
      const defaults = cluster.defaults?.value.image;
      if (defaults?.digest) return;
      let withoutImage = 0;
      for (const { id, spec, origin } of environment.instances) {
        if (!spec.image) withoutImage++;
        else if (!spec.image.digest && (spec.image.tag ?? 'latest') === 'latest') {
          const cause = spec.image.tag ? 'spec.image.tag is latest' : 'spec.image has no tag, which means latest';
          const message = `${cause}, ${UNPINNED}. Set a version or a digest.`;
          report({ subject: id, place: origin('spec', 'image', 'tag'), message });
        }
      }
      // Another rule reports a tag in the cluster defaults.
      if (withoutImage === 0 || (defaults?.tag ?? 'latest') !== 'latest') return;
      const message = `${environment.name} has ${counted(withoutImage, 'instance')} with no spec.image, which means the tag latest, ${UNPINNED}. Set spec.image.tag, for example in instanceDefaults.`;
      report({ severity: 'info', message });
    },
  },
  fieldRule({
    id: 'unpinned-sidecar',
    severity: 'warning',
    description:
      "The Chromium, Ollama or terminal sidecar has no digest. It shares the agent's pod, and a tag can move.",
    misses: ['image', 'digest'],
    check({ spec }, flag) {
      for (const key of PINNED_SIDECARS) {
        if (spec[key]?.enabled && !spec[key].image?.digest)
          flag(['spec', key, 'image', 'digest'], `is not set, ${UNPINNED}. Set it to the digest of the image.`);
      }
    },
  }),
];
