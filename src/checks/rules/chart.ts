import type { ResolvedOperator } from '../../config/model';
import { formatPath } from '../../data/findings/place';
import { valueAt } from '../../data/values';
import { isDnsLabel, isLabelValue, MAX_LABEL_LENGTH } from '../../kube/names';
import { schemaAt } from '../../kube/schema/schema';
import { commonLabels, metricsService, operatorSelector } from '../../operator/chart/templates';
import { CHART_FIELDS, chartValues, INERT_VALUES } from '../../operator/chart/values';
import { describeUnused, isChoice, unusedFields } from '../../operator/fields/field';
import { compareVersions } from '../../operator/versions';
import { flagFor, instanceRule, type Flag, type Rule } from '../rule';

/** A check of the operator, where it is installed from here. Paths are in its config: `['values', 'image']`. */
function installedOperator(check: (operator: ResolvedOperator, flag: Flag) => void): Rule['check'] {
  return ({ environment: { operator } }, report) => {
    if (operator.install) check(operator, flagFor(report, undefined, operator.origin));
  };
}

const checkUnusedValues = installedOperator(({ values, written }, flag) => {
  for (const field of unusedFields(values, chartValues, CHART_FIELDS, undefined))
    flag(['values', ...field.path], `operator.values.${describeUnused(field)}`);
  for (const path of INERT_VALUES) {
    const value = valueAt(written.values, path) ?? undefined;
    if (value === undefined) continue;
    const message = `operator.values.${formatPath(path)} has no effect: the chart accepts it and renders nothing from it. Remove it.`;
    flag(['values', ...path], message, isChoice(value, schemaAt(chartValues, path)) ? 'warning' : 'info');
  }
});

const checkValidValues = installedOperator((operator, flag) => {
  const { fullnameOverride, nameOverride, metrics, podLabels, otlp } = operator.values;
  const nameSource = nameOverride ? ['values', 'nameOverride'] : ['release'];
  const { name } = metricsService(operator).metadata;
  if (metrics.enabled && !(isDnsLabel(name) && /^[a-z]/.test(name))) {
    const message = `The operator's metrics Service would be named ${name}, and a Service's name has at most ${MAX_LABEL_LENGTH} characters, a letter first and no dots. Set operator.values.fullnameOverride to a name that fits.`;
    flag(fullnameOverride ? ['values', 'fullnameOverride'] : nameSource, message);
  }
  for (const [key, value] of Object.entries(commonLabels(operator))) {
    const message = `The operator's label ${key} would be ${value}, and a label has at most ${MAX_LABEL_LENGTH} characters and ends in a letter or digit. Shorten it.`;
    if (!isLabelValue(value)) flag(value === operator.version ? ['version'] : nameSource, message);
  }
  for (const [key, selected] of Object.entries(operatorSelector(operator))) {
    const message = `operator.values.podLabels changes ${key}, which the Deployment selects by, so the cluster would refuse it. Remove that label.`;
    if ((podLabels?.[key] ?? selected) !== selected) flag(['values', 'podLabels', key], message);
  }
  if (!otlp.enabled || otlp.endpoint?.trim()) return;
  flag(
    ['values', 'otlp', 'endpoint'],
    "operator.values.otlp is enabled and has no endpoint to send to. Set otlp.endpoint to the collector's host and port.",
  );
});

export const CHART_RULES: readonly Rule[] = [
  {
    id: 'unused-chart-value',
    formerly: ['inert-chart-value'],
    severity: 'warning',
    description:
      "A chart value belongs to a feature that is off, such as `otlp.endpoint` without `otlp.enabled`. Or no template ever reads it, as with `webhook` and `leaderElection.resourceName`. That is an info where the value is the chart's own default, as in a pasted `values.yaml`.",
    misses: ['enabled'],
    check: checkUnusedValues,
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
    check: installedOperator(({ values, version }, flag) => {
      const tagged = /^v?(\d+\.\d+\.\d+)/.exec(values.image.tag ?? '')?.[1];
      if (tagged === undefined || compareVersions(tagged, version) === 0) return;
      flag(
        ['values', 'image', 'tag'],
        `operator.values.image.tag runs ${tagged}, but the CRDs and the checks are those of ${version}. Set operator.version to ${tagged}, and remove the tag.`,
      );
    }),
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
    id: 'invalid-chart-value',
    formerly: ['operator-name', 'selector-overridden', 'otlp-endpoint'],
    severity: 'error',
    waivable: false,
    description: `The operator could not be installed with these settings:

- The release name, \`nameOverride\`, \`fullnameOverride\` or the version gives its metrics Service a name, or its objects a label, that the cluster refuses.
- \`podLabels\` changes a label that its Deployment selects its pods by.
- \`otlp.enabled\` is set without \`otlp.endpoint\`, which the chart requires.`,
    check: checkValidValues,
  },
];
