import { declaredInstance } from '../../../query/declared-instance';
import type { Rule } from '../../rule';
import { breachesOf } from './breaches';

export const staleException: Rule = {
  id: 'stale-exception',
  severity: 'warning',
  description:
    "A guardrail's exception names an instance that is not there, or that keeps the guardrail anyway. Remove it, or it will hide the next breach.",
  misses: ['instances', 'include', 'files', 'name', 'namespace', 'rules'],
  check(context, report) {
    for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
      guardrail.except?.forEach(({ instance: id }, index) => {
        const [namespace, name = ''] = id.split('/');
        const instance = declaredInstance(context.environment, namespace, name);
        const hasFinding = (): boolean =>
          context.findings.some(
            ({ rule, subject, instance: about }) => guardrail.rules?.includes(rule) && [subject, about].includes(id),
          );
        if (instance && (hasFinding() || breachesOf(guardrail, instance, context).length > 0)) return;
        const why = instance ? 'which keeps it anyway' : 'which is not an instance of this environment';
        report({
          place: origin('except', index),
          message: `The guardrail ${guardrail.name} excepts ${id}, ${why}. Remove the exception.`,
        });
      });
    }
  },
};
