import { isDnsLabel, isLabelValue, MAX_LABEL_LENGTH } from '../../../kube/names';
import { commonLabels } from '../../../operator/chart/installation';
import { metricsService } from '../../../operator/chart/workload';
import type { Rule } from '../../rule';

export const operatorName: Rule = {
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
};
