import { clusterDefaultsOf } from '../../cluster-defaults';
import { instanceRule } from '../../rule';

export const autoUpdateWithDigest = instanceRule({
  id: 'auto-update-with-digest',
  severity: 'warning',
  description: '`autoUpdate` is on and a digest pins the image, so no update is ever installed.',
  check({ spec: { autoUpdate, image } }, flag, context) {
    if (!autoUpdate?.enabled) return;
    if (!image?.digest && !clusterDefaultsOf(context)?.value.image?.digest) return;
    const digest = image?.digest ? 'spec.image.digest' : "the cluster defaults' image.digest";
    flag(
      ['spec', 'autoUpdate', 'enabled'],
      `spec.autoUpdate is enabled, but ${digest} pins the image, so it is never updated. Remove one of the two.`,
    );
  },
});
