import { placedName } from '../../../network/model';
import { versionOfOperator } from '../../../operator/chart/installed';
import { compareVersions } from '../../../operator/versions';
import type { Diagnosis } from '../diagnosis';

export const operatorVersionDiffers: Diagnosis = {
  id: 'operator-version-differs',
  severity: 'warning',
  description: 'The operator runs another release than the manifests are for.',
  examine: ({ relevantOperators, renderedVersion: rendered }) =>
    relevantOperators.flatMap((operator) => {
      const running = versionOfOperator(operator);
      if (!running || !rendered || compareVersions(running, rendered) === 0) return [];
      return {
        subject: placedName(operator),
        message: `The operator is at ${running} and the manifests are for ${rendered}, so its fields and its policy may differ from what was checked. Sync the operator, or set operator.version to ${running}.`,
      };
    }),
};
