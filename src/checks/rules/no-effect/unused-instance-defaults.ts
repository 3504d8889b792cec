import type { Rule } from '../../rule';

export const unusedInstanceDefaults: Rule = {
  id: 'unused-instance-defaults',
  severity: 'warning',
  description: '`instanceDefaults` is set in an environment that has no instance.',
  misses: ['instances', 'include', 'name', 'namespace'],
  check({ environment: { instanceDefaults, instances, origin } }, report) {
    if (!instanceDefaults || instances.length > 0) return;
    report({
      place: origin('instanceDefaults'),
      message: 'instanceDefaults has no effect, since the environment has no instance. Add one, or remove it.',
    });
  },
};
