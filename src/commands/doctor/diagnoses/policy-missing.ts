import { groupOf, isNetworkPolicy, type KubeObject } from '../../../kube/object';
import { DIRECTIONS, namespaceOf } from '../../../network/model';
import { isolates, type Policy } from '../../../network/policy';
import { someOf, type Diagnosis } from '../diagnosis';
import type { Examination } from '../examination';
import { covers, policyResource, type Snapshot } from '../snapshot';

function effectOf(policies: readonly Policy[], { committed: { network }, livePolicies }: Examination): string {
  const exposed = policies.flatMap((policy) =>
    network
      .workloadsSelectedBy(policy)
      .flatMap((workload) =>
        DIRECTIONS.filter(
          (direction) => isolates(policy, direction) && !livePolicies.isIsolated(workload, direction),
        ).map((direction) => `the ${direction} of ${network.nameOf(workload)}`),
      ),
  );
  return exposed.length > 0 ? `, so nothing restricts ${someOf(exposed)}` : '';
}

function wasRead(object: KubeObject, { policies, foreignPolicies }: Snapshot): boolean {
  if (isNetworkPolicy(object)) return covers(policies, namespaceOf(object));
  const own = policyResource(groupOf(object), object.kind);
  return !foreignPolicies.gaps.some(
    ({ resource, namespace }) =>
      resource === own && (namespace === undefined || namespace === object.metadata.namespace),
  );
}

export const policyMissing: Diagnosis = {
  id: 'policy-missing',
  severity: 'error',
  description: 'A committed policy is not in the cluster.',
  examine: (examination) =>
    examination.policies
      .filter(({ object, live }) => !live && wasRead(object, examination.live))
      .map(({ id, object, origin }) => ({
        subject: id,
        place: origin(),
        message: `This ${object.kind} is committed and is not in the cluster${effectOf(examination.policiesIn(object), examination)}. Sync its Application${isNetworkPolicy(object) ? '' : ', and check that the cluster has that kind'}.`,
      })),
};
