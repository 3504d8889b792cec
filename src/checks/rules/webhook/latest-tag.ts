import { counted } from '../../../data/findings/wording';
import type { Rule } from '../../rule';

const CONSEQUENCE = 'so what runs can change with no commit';

export const latestTag: Rule = {
  id: 'latest-tag',
  severity: 'warning',
  description:
    "An instance's `image` has the tag `latest`, or no tag, and no digest. Instances with no `image` at all run `latest` too, and share one info.",
  misses: ['image'],
  check(context, report) {
    const defaults = context.cluster.defaults?.value.image;
    if (defaults?.digest) return;
    let withoutImage = 0;
    for (const { id, spec, origin } of context.environment.instances) {
      if (!spec.image) withoutImage++;
      else if (!spec.image.digest && (spec.image.tag ?? 'latest') === 'latest') {
        const cause = spec.image.tag ? 'spec.image.tag is latest' : 'spec.image has no tag, which means latest';
        const message = `${cause}, ${CONSEQUENCE}. Set a version or a digest.`;
        report({ subject: id, place: origin('spec', 'image', 'tag'), message });
      }
    }
    // A tag in the cluster defaults has a rule of its own.
    if (withoutImage === 0 || (defaults?.tag ?? 'latest') !== 'latest') return;
    report({
      severity: 'info',
      message: `${context.environment.name} has ${counted(withoutImage, 'instance')} with no spec.image, which means the tag latest, ${CONSEQUENCE}. Set spec.image.tag, for example in instanceDefaults.`,
    });
  },
};
