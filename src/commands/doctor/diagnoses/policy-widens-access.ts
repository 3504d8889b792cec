import type { Workload } from '../../../network/model';
import { isPlain, nameOfPolicy, type Policy } from '../../../network/policy';
import { isInstanceWorkload } from '../../../query/instances';
import { addedAccess } from '../added-access';
import { someOf, type Diagnosis } from '../diagnosis';

function fixFor(policy: Policy, workload: Workload): string {
  return isInstanceWorkload(workload) && isPlain(policy) && policy.metadata.name === workload.name
    ? "That is the operator's policy, made for another spec or release. Get the operator to finish a pass over the committed spec."
    : 'Delete that policy, or commit what it allows under supplementalPolicies or include.';
}

export const policyWidensAccess: Diagnosis = {
  id: 'policy-widens-access',
  severity: 'error',
  description: "A policy that is not committed adds access on the pod's own side. The other end may still refuse it.",
  examine({ committed: { network }, policies, livePolicies }) {
    const committed = new Set(policies.map(({ live }) => live));
    return network.parts.workloads.flatMap((workload) =>
      livePolicies.policiesSelecting(workload).flatMap((policy) => {
        if (committed.has(policy.object)) return [];
        const reviewed = network.policiesSelecting(workload);
        const added = addedAccess(reviewed, [...reviewed, policy], workload);
        if (added.length === 0) return [];
        return {
          subject: network.nameOf(workload),
          message: `The ${isPlain(policy) ? 'NetworkPolicy ' : ''}${nameOfPolicy(policy)} is not committed, and adds ${someOf(added)}. ${fixFor(policy, workload)}`,
        };
      }),
    );
  },
};
