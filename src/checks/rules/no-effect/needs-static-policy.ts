import { narrowedKeys } from '../../../build/policies/narrowing';
import { valueAt } from '../../../data/values';
import { POLICY_FIELDS } from '../../../operator/schema/later-fields';
import { instanceRule } from '../../rule';

const POLICY_ONLY = Object.values(POLICY_FIELDS).filter(({ isPolicyOnly }) => isPolicyOnly);

export const needsStaticPolicy = instanceRule({
  id: 'needs-static-policy',
  severity: 'error',
  waivable: false,
  description:
    "Under `policy: operator`, an instance narrows `egress`, or sets `metricsIngress` or `allowSameNamespaceIngress` for a release that lacks it. An added policy cannot narrow the operator's, so access would stay wider than it reads.",
  check({ policy, spec, egress, operator }, flag) {
    if (policy !== 'operator') return;
    for (const { path, since, policyFeature } of POLICY_ONLY) {
      if ((policyFeature && operator.release.features[policyFeature]) || valueAt(spec, path) === undefined) continue;
      flag(
        ['spec', ...path],
        `spec.${path.join('.')} came with operator ${since}, and the CRD in use for ${operator.version} would drop it. Use policy: static, which renders it on any release, or upgrade the operator and its CRDs.`,
      );
    }
    for (const key of narrowedKeys(egress)) {
      flag(
        ['egress', key],
        `egress.${key} cannot narrow the policy that the operator makes. Use policy: static, or set it to anywhere.`,
      );
    }
  },
});
