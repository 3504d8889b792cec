import { formatPath, type Path } from '../../../data/findings/place';
import { counted, quote } from '../../../data/findings/wording';
import { textAt } from '../../../data/values';
import { PINNED_SIDECARS } from '../../../operator/admission';
import { containersSetting } from '../../../operator/pod/containers';
import { eachInstance, fieldRule, flagFor, inTurn, type Flag, type Rule } from '../../rule';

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

/** `appended` is what is put after the name. A container of the user's own has none, since its name is whole. */
function whyNoImage(name: string, appended: 'tag' | 'digest' | undefined): string | undefined {
  const parts = IMAGE.exec(name.trim())?.groups;
  if (!parts) return `is not an image's name, ${NO_PULL}. Write it in lower case, with no scheme or spaces.`;
  if (parts.digest && appended)
    return `already holds a digest, and the ${appended} is put after it, ${NO_PULL}. Move it to the field beside it.`;
  if (parts.tag && appended === 'tag')
    return `already holds a tag, and another is put after it, ${NO_PULL}. Move it to tag.`;
  return undefined;
}

/** Checks the image's name at a path in `root`. `owner` says whose path that is, unless it is an instance's. */
function checkName(root: unknown, path: Path, flag: Flag, owner = ''): void {
  const name = textAt(root, path);
  if (!name) return;
  const field = owner + formatPath(path);
  const suffix = textAt(root, [...path.slice(0, -1), 'digest']) ? 'digest' : 'tag';
  const why = whyNoImage(name, path.at(-1) === 'repository' ? suffix : undefined);
  if (why) flag(path, `${field} is ${quote(name)}, which ${why}`);
  if (!name.startsWith(FORMER_REGISTRY)) return;
  const fix = owner ? 'Remove it, to get the default' : 'Name the image where it is published now';
  const message = `${field} is under ${FORMER_REGISTRY}, where pulls are refused since the project moved to ${CURRENT_REGISTRY}, so the pod would never start. ${fix}.`;
  flag(path, message);
}

function checkRegistry(registry: string | undefined, path: Path, flag: Flag): void {
  if (!registry || REGISTRY.test(registry)) return;
  const message = `The registry ${quote(registry)} cannot start an image's name, so no node could pull any image of the pod. Write a host and an optional path, with no scheme.`;
  flag(path, message);
}

const UV_IMAGE = ['runtimeDeps', 'uvImage', 'repository'];

const checkInstances = eachInstance((instance, flag) => {
  checkRegistry(instance.spec.registry, ['spec', 'registry'], flag);
  checkName(instance, ['spec', ...UV_IMAGE], flag);
  for (const { path, isCustom } of containersSetting(instance.spec, 'image'))
    if (path) checkName(instance, isCustom ? [...path, 'image'] : [...path, 'image', 'repository'], flag);
});

const checkPlatform: Rule['check'] = ({ environment: { operator }, cluster: { defaults } }, report) => {
  if (operator.install)
    checkName(operator, ['values', 'image', 'repository'], flagFor(report, undefined, operator.origin), 'operator.');
  if (!defaults) return;
  // The defaults' `image.repository` is left out, since it never reaches an instance.
  const flag = flagFor(report, undefined, defaults.origin);
  checkRegistry(defaults.value.registry, ['registry'], flag);
  checkName(defaults.value, UV_IMAGE, flag, "The cluster defaults' ");
};

export const IMAGE_RULES: readonly Rule[] = [
  {
    id: 'image-name',
    formerly: ['former-registry'],
    severity: 'warning',
    description:
      "An image would get a name that no node can pull. Most often a `repository` already holds a tag, and the operator or its chart puts another after it. A scheme, as in a `registry` that starts with `https://`, or a capital letter does it too. So does a path under `openclaw-rocks`, the operator project's former name, which values copied from charts 0.32.0 to 0.34.4 have.",
    check: inTurn(checkInstances, checkPlatform),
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
