import { instanceRule } from '../../rule';

export const emptySupplementalPolicy = instanceRule({
  id: 'empty-supplemental-policy',
  severity: 'warning',
  description:
    'A supplemental policy has no rule. With `enabled: false`, that means it matches no policy of `instanceDefaults`, and so drops none.',
  misses: ['supplementalPolicies'],
  check({ supplementalPolicies }, flag) {
    supplementalPolicies?.forEach(({ name, enabled, ingress, egress }, index) => {
      if (ingress?.length || egress?.length) return;
      flag(
        ['supplementalPolicies', index],
        enabled === false
          ? `The supplemental policy ${name} is switched off, but instanceDefaults has none of that name to drop. Check the name, or remove it.`
          : `The supplemental policy ${name} has no ingress or egress rule, so it allows nothing. Add one, or remove it.`,
      );
    });
  },
});
