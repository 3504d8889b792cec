import { policyName } from '../../../build/policies/base';
import type { Rule } from '../../rule';

const RESERVED = ['base', 'metrics'];

export const reservedPolicyName: Rule = {
  id: 'reserved-policy-name',
  severity: 'error',
  waivable: false,
  description:
    "A supplemental policy is named `base` or `metrics`. Those are the instance's own policies, even while its settings render none.",
  check({ policies }, report) {
    for (const {
      object: {
        metadata: { name },
      },
      role,
      instance,
      origin,
    } of policies) {
      if (role !== 'supplemental' || !instance) continue;
      const reserved = RESERVED.find((suffix) => name === policyName(instance.name, suffix));
      if (!reserved) continue;
      const place = origin();
      report({
        subject: instance.id,
        place: { ...place, path: [...place.path, 'name'] },
        message: `A supplemental policy named ${reserved} would be ${name}, which is kept for the instance's own ${reserved} policy. Rename it.`,
      });
    }
  },
};
