import { objectRule } from '../../rule';

const DIRECTIONS = [
  ['ingress', 'Ingress'],
  ['egress', 'Egress'],
] as const;

export const ignoredDirection = objectRule({
  id: 'ignored-direction',
  severity: 'warning',
  description: 'An included NetworkPolicy has rules for a direction that its `policyTypes` leaves out.',
  select: ({ policies }) => policies.filter(({ role }) => role === 'included'),
  check({ object: { spec } }, flag) {
    for (const [key, type] of DIRECTIONS) {
      if (!spec[key]?.length || !spec.policyTypes?.length || spec.policyTypes.includes(type)) continue;
      flag(
        ['spec', key],
        `spec.${key} has no effect, since policyTypes leaves out ${type}. Add it there, or remove the rules.`,
      );
    }
  },
});
