import { POLICY_TYPES, readNetworkPolicy } from '../../../network/kinds/network-policy';
import { DIRECTIONS } from '../../../network/model';
import { objectRule } from '../../rule';

export const ignoredDirection = objectRule({
  id: 'ignored-direction',
  severity: 'warning',
  description: 'An included NetworkPolicy has rules for a direction that its `policyTypes` leaves out.',
  select: ({ policies }) => policies.filter(({ role }) => role === 'included'),
  check({ object: policy }, flag) {
    for (const key of DIRECTIONS) {
      if (!policy.spec[key]?.length || readNetworkPolicy(policy)[key]) continue;
      flag(
        ['spec', key],
        `spec.${key} has no effect, since policyTypes leaves out ${POLICY_TYPES[key]}. Add it there, or remove the rules.`,
      );
    }
  },
});
