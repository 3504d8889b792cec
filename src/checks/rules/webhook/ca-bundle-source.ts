import { instanceRule } from '../../rule';

export const caBundleSource = instanceRule({
  id: 'ca-bundle-source',
  severity: 'error',
  description: '`security.caBundle` needs exactly one of `configMapName` and `secretName`.',
  check({ spec }, flag) {
    const bundle = spec.security?.caBundle;
    if (!bundle || Boolean(bundle.configMapName) !== Boolean(bundle.secretName)) return;
    flag(
      ['spec', 'security', 'caBundle'],
      bundle.secretName
        ? 'spec.security.caBundle has both configMapName and secretName, and only the ConfigMap would be read. Keep one.'
        : 'spec.security.caBundle names nothing to mount, so the pod could not be created. Set configMapName or secretName.',
    );
  },
});
