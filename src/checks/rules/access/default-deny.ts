import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { oncePer, remembering } from '../../../data/memoize';
import { possiblePorts } from '../../../network/allowance';
import { namespaceOf } from '../../../network/model';
import type { Network } from '../../../network/network';
import { isolates, type Policy } from '../../../network/policy';
import { operatorSelector } from '../../../operator/chart/templates';
import { MANAGED_BY_OPERATOR } from '../../../operator/pods';
import type { CheckContext } from '../../context';
import { instanceRule, type Rule } from '../../rule';
import { includedPolicies } from './authored-rules';
import { tcpPort } from './openings';

// A namespace-wide deny also cuts off pods that an instance's policies do not select: its Jobs, and the operator.

/** The policies that keep a namespace's backup Jobs from making any HTTPS connection. */
function policiesBlockingJobs(namespace: string, own: readonly Policy[], network: Network): string[] {
  const isolating = network.policiesSelecting({ namespace, labels: MANAGED_BY_OPERATOR }, 'egress');
  // A policy that selects no known pod may be for the Jobs, by their other labels.
  const possible = own.filter((policy) => network.workloadsSelectedBy(policy).length === 0);
  const isOpen = network
    .rulesOf([...isolating, ...possible], 'egress')
    .some((rule) => possiblePorts(rule).has(tcpPort(443)));
  return isOpen ? [] : isolating.map(({ metadata }) => metadata.name);
}

const blockersIn = oncePer((context: CheckContext) => {
  const byNamespace = groupBy(
    includedPolicies(context).filter((policy) => isolates(policy, 'egress')),
    namespaceOf,
  );
  return remembering((namespace) => {
    const own = byNamespace.get(namespace);
    return own ? policiesBlockingJobs(namespace, own, context.network) : [];
  });
});

const backupCutOff = instanceRule({
  id: 'backup-cut-off',
  severity: 'warning',
  description:
    "A namespace-wide policy isolates the egress of backup and restore Jobs. They lack the instance's labels, so its policies do not let them reach S3.",
  check({ namespace, spec }, flag, context) {
    const cause = spec.backup?.schedule ? ['backup', 'schedule'] : spec.restoreFrom && ['restoreFrom'];
    const names = cause ? blockersIn(context)(namespace) : [];
    if (!cause || names.length === 0) return;
    flag(
      ['spec', ...cause],
      `The backup and restore Jobs are isolated by ${series(names, 'and')}, and the instance's own policies do not select them, so they cannot reach S3 on 443. Include a policy that lets the Jobs' pods out to DNS and to the storage.`,
    );
  },
});

const operatorDenied: Rule = {
  id: 'operator-denied',
  severity: 'error',
  description:
    "`defaultDeny` closes the operator's namespace, and no policy lets the operator out, so it could not reach the API server.",
  check(context, report) {
    const { operator, closedNamespaces = [], origin } = context.environment;
    const { namespace } = operator;
    if (!operator.install || !closedNamespaces.includes(namespace)) return;
    const { network } = context;
    const policies = network.policiesSelecting({ namespace, labels: operatorSelector(operator) }, 'egress');
    if (network.rulesOf(policies, 'egress').length > 0) return;
    report({
      place: origin('namespaces', namespace, 'defaultDeny'),
      message: `The operator runs in ${namespace}, and defaultDeny cuts it off from the API server. Include a policy that lets its pod out, or remove defaultDeny.`,
    });
  },
};

export const DEFAULT_DENY_RULES: readonly Rule[] = [backupCutOff, operatorDenied];
