import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { cached } from '../../../data/memoize';
import { possiblePorts } from '../../../network/allowance';
import { namespaceOf } from '../../../network/model';
import { isolates } from '../../../network/policy';
import { MANAGED_BY_OPERATOR } from '../../../operator/pods';
import type { Rule } from '../../rule';
import { includedPolicies } from './authored-rules';
import { tcpPort } from './openings';

export const backupCutOff: Rule = {
  id: 'backup-cut-off',
  severity: 'warning',
  description:
    "A namespace-wide policy isolates the egress of backup and restore Jobs. They lack the instance's labels, so its policies do not let them reach S3.",
  check(context, report) {
    const egressPolicies = includedPolicies(context).filter((policy) => isolates(policy, 'egress'));
    const byNamespace = groupBy(egressPolicies, namespaceOf);
    const blockers = new Map<string, string[]>();
    const blockersIn = (namespace: string): string[] => {
      const network = context.network;
      const isolating = network.policiesSelecting({ namespace, labels: MANAGED_BY_OPERATOR }, 'egress');
      // A policy that selects no known pod may be for the Jobs, by their other labels.
      const possible = byNamespace.get(namespace)?.filter((policy) => network.workloadsSelectedBy(policy).length === 0);
      const isOpen = network
        .rulesOf([...isolating, ...(possible ?? [])], 'egress')
        .some((rule) => possiblePorts(rule).has(tcpPort(443)));
      return isOpen ? [] : isolating.map(({ metadata }) => metadata.name);
    };
    for (const { id, namespace, spec, origin } of context.environment.instances) {
      const cause = spec.backup?.schedule ? ['backup', 'schedule'] : spec.restoreFrom && ['restoreFrom'];
      if (!cause || !byNamespace.has(namespace)) continue;
      const names = cached(blockers, namespace, () => blockersIn(namespace));
      if (names.length === 0) continue;
      report({
        subject: id,
        place: origin('spec', ...cause),
        message: `The backup and restore Jobs are isolated by ${series(names, 'and')}, and the instance's own policies do not select them, so they cannot reach S3 on 443. Include a policy that lets the Jobs' pods out to DNS and to the storage.`,
      });
    }
  },
};
