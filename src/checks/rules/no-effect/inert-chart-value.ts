import { formatPath } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { schemaAt } from '../../../kube/schema/schema';
import { chartValues, INERT_VALUES } from '../../../operator/chart/values';
import type { Rule } from '../../rule';
import { isChoice } from './unused-fields';

export const inertChartValue: Rule = {
  id: 'inert-chart-value',
  severity: 'warning',
  description:
    "The chart accepts `webhook` and `leaderElection.resourceName`, and no template reads them. It is an info where the value is the chart's own default, as in a pasted `values.yaml`.",
  check({ environment: { operator } }, report) {
    if (!operator.install) return;
    for (const path of INERT_VALUES) {
      const value = valueAt(operator.written.values, path) ?? undefined;
      if (value === undefined) continue;
      report({
        severity: isChoice(value, schemaAt(chartValues, path)) ? 'warning' : 'info',
        place: operator.origin('values', ...path),
        message: `operator.values.${formatPath(path)} has no effect: the chart accepts it and renders nothing from it. Remove it.`,
      });
    }
  },
};
