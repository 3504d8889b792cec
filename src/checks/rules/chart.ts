import { formatPath } from '../../data/findings/place';
import { valueAt } from '../../data/values';
import { isDnsLabel, isLabelValue, MAX_LABEL_LENGTH } from '../../kube/names';
import { schemaAt } from '../../kube/schema/schema';
import { commonLabels, metricsService, operatorSelector } from '../../operator/chart/templates';
import { CHART_FIELDS, chartValues, INERT_VALUES } from '../../operator/chart/values';
import { describeUnused, isChoice, unusedFields } from '../../operator/fields/field';
import { compareVersions } from '../../operator/versions';
import { instanceRule, type Rule } from '../rule';

export const CHART_RULES: readonly Rule[] = [
  {
    id: 'unused-chart-value',
    formerly: ['inert-chart-value'],
    severity: 'warning',
    description:
      "A chart value belongs to a feature that is off, such as `otlp.endpoint` without `otlp.enabled`. Or no template ever reads it, as with `webhook` and `leaderElection.resourceName`. That is an info where the value is the chart's own default, as in a pasted `values.yaml`.",
    misses: ['enabled'],
    check({ environment: { operator } }, report) {
      if (!operator.install) return;
      for (const field of unusedFields(operator.values, chartValues, CHART_FIELDS, undefined)) {
        report({
          place: operator.origin('values', ...field.path),
          message: `operator.values.${describeUnused(field)}`,
        });
      }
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
  },
  {
    id: 'operator-not-installed',
    severity: 'warning',
    description:
      '`operator.release`, `namespace` or `values` is set beside `install: false`, which renders nothing from them. `values.watchNamespaces` is fine, since instances are checked against it.',
    check({ environment: { operator } }, report) {
      if (operator.install) return;
      const values = Object.keys(operator.written.values ?? {}).filter((key) => key !== 'watchNamespaces');
      const own = ['release', 'namespace'].filter((key) => operator.written[key] !== undefined);
      for (const path of [...own.map((key) => [key]), ...values.map((key) => ['values', key])]) {
        report({
          place: operator.origin(...path),
          message: `operator.${formatPath(path)} has no effect while operator.install is false. Set it where the operator is installed, and remove it here.`,
        });
      }
    },
  },
  {
    id: 'operator-image-tag',
    severity: 'warning',
    description:
      "The chart's `image.tag` names another release than `operator.version`, which decides the CRDs and the checks.",
    check({ environment: { operator } }, report) {
      const tagged = /^v?(\d+\.\d+\.\d+)/.exec(operator.values.image.tag ?? '')?.[1];
      if (!operator.install || tagged === undefined || compareVersions(tagged, operator.version) === 0) return;
      report({
        place: operator.origin('values', 'image', 'tag'),
        message: `operator.values.image.tag runs ${tagged}, but the CRDs and the checks are those of ${operator.version}. Set operator.version to ${tagged}, and remove the tag.`,
      });
    },
  },
  instanceRule({
    id: 'unwatched-namespace',
    severity: 'error',
    description:
      "An instance is outside the chart's `watchNamespaces`, so nothing ever starts it. Waive it if another operator watches there.",
    check({ namespace, operator }, flag) {
      const { watchNamespaces } = operator.values;
      if (!watchNamespaces?.length || watchNamespaces.includes(namespace)) return;
      flag(
        ['namespace'],
        `operator.values.watchNamespaces does not list ${namespace}, so the operator would never see this instance. Add it there, or move the instance.`,
      );
    },
  }),
  {
    id: 'operator-name',
    severity: 'error',
    waivable: false,
    description:
      "The release name, `nameOverride`, `fullnameOverride` or the version gives the operator's metrics Service a name, or its objects a label, that the cluster refuses.",
    check({ environment: { operator } }, report) {
      if (!operator.install) return;
      const { fullnameOverride, nameOverride, metrics } = operator.values;
      const nameSource = nameOverride ? ['values', 'nameOverride'] : ['release'];
      const { name } = metricsService(operator).metadata;
      if (metrics.enabled && !(isDnsLabel(name) && /^[a-z]/.test(name))) {
        report({
          place: operator.origin(...(fullnameOverride ? ['values', 'fullnameOverride'] : nameSource)),
          message: `The operator's metrics Service would be named ${name}, and a Service's name has at most ${MAX_LABEL_LENGTH} characters, a letter first and no dots. Set operator.values.fullnameOverride to a name that fits.`,
        });
      }
      for (const [key, value] of Object.entries(commonLabels(operator))) {
        if (isLabelValue(value)) continue;
        report({
          place: operator.origin(...(value === operator.version ? ['version'] : nameSource)),
          message: `The operator's label ${key} would be ${value}, and a label has at most ${MAX_LABEL_LENGTH} characters and ends in a letter or digit. Shorten it.`,
        });
      }
    },
  },
  {
    id: 'selector-overridden',
    severity: 'error',
    waivable: false,
    description: "The chart's `podLabels` changes a label that the operator's Deployment selects its pods by.",
    check({ environment: { operator } }, report) {
      if (!operator.install) return;
      for (const [key, selected] of Object.entries(operatorSelector(operator))) {
        if ((operator.values.podLabels?.[key] ?? selected) === selected) continue;
        report({
          place: operator.origin('values', 'podLabels', key),
          message: `operator.values.podLabels changes ${key}, which the Deployment selects by, so the cluster would refuse it. Remove that label.`,
        });
      }
    },
  },
  {
    id: 'otlp-endpoint',
    severity: 'error',
    waivable: false,
    description: "The chart's `otlp.enabled` is set without `otlp.endpoint`, which the chart requires.",
    check({ environment: { operator } }, report) {
      const { enabled, endpoint } = operator.values.otlp;
      if (!operator.install || !enabled || endpoint?.trim()) return;
      report({
        place: operator.origin('values', 'otlp', 'endpoint'),
        message:
          "operator.values.otlp is enabled and has no endpoint to send to. Set otlp.endpoint to the collector's host and port.",
      });
    },
  },
];
