import { writtenInstanceSpec } from '../../../config/schema/instance';
import { formatPath } from '../../../data/findings/place';
import { isData, valueAt } from '../../../data/values';
import { schemaAt } from '../../../kube/schema/schema';
import { POLICY_FIELDS } from '../../../operator/schema/later-fields';
import { instanceRule } from '../../rule';

/** The parts of the spec that `static` renders and then takes out, each with the fields that it knows. */
const RENDERED_PARTS = [['security', 'networkPolicy'], POLICY_FIELDS.metricsIngress.path].map((path) => ({
  path,
  known: new Map(Object.entries(schemaAt(writtenInstanceSpec, path)?.properties ?? {})),
}));

export const needsOperatorPolicy = instanceRule({
  id: 'needs-operator-policy',
  severity: 'error',
  waivable: false,
  description:
    'Under `policy: static`, `security.networkPolicy` or `metricsIngress` has a field or value from a newer release, which this package cannot render. It would reach neither the policy nor the operator.',
  check({ policy, spec }, flag) {
    if (policy !== 'static') return;
    for (const { path, known } of RENDERED_PARTS) {
      const part = valueAt(spec, path);
      if (!isData(part)) continue;
      for (const key in part) {
        const field = known.get(key);
        if (field && (field.enum?.includes(part[key]) ?? true)) continue;
        const at = ['spec', ...path, key];
        flag(
          at,
          `${field ? 'The value of ' : ''}${formatPath(at)} is not one that policy: static can render, so it would be lost. Use policy: operator, or remove it.`,
        );
      }
    }
  },
});
