import { formatPath } from '../../../findings/place';
import { chartValues, INERT_VALUES } from '../../../openclaw/chart/values';
import { isData, valueAt } from '../../../schema/data';
import { schemaAt, type Schema } from '../../../schema/schema';
import type { Rule } from '../../rule';

/** The chart has defaults for some of these that the schema lacks, so only a known one can be told from a choice. */
function differsFromDefault(value: unknown, schema: Schema | undefined): boolean {
  if (isData(value)) return Object.keys(value).some((key) => differsFromDefault(value[key], schemaAt(schema, [key])));
  return schema?.default !== undefined && value !== schema.default;
}

export const inertChartValue: Rule = {
  id: 'inert-chart-value',
  severity: 'warning',
  description:
    "The chart accepts `webhook` and `leaderElection.resourceName`, and no template reads them. It is an info where the value may be the chart's own default, as in a pasted `values.yaml`.",
  check({ environment: { operator } }, report) {
    if (!operator.install) return;
    for (const path of INERT_VALUES) {
      const value = valueAt(operator.written.values, path) ?? undefined;
      if (value === undefined) continue;
      report({
        severity: differsFromDefault(value, schemaAt(chartValues, path)) ? 'warning' : 'info',
        place: operator.origin('values', ...path),
        message: `operator.values.${formatPath(path)} has no effect: the chart accepts it and renders nothing from it. Remove it.`,
      });
    }
  },
};
