import { formatPath } from '../../../data/findings/place';
import type { Rule } from '../../rule';

export const operatorNotInstalled: Rule = {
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
};
