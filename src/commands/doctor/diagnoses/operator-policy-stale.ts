import { originIn } from '../../../data/findings/place';
import type { KubeObject } from '../../../kube/object';
import { namespacePeer, type Policy } from '../../../network/policy';
import { versionOfOperator, watches } from '../../../operator/chart/installed';
import type { ClusterInstance } from '../../../operator/instance';
import { applicationPorts } from '../../../operator/pods';
import { instancePolicy } from '../../../operator/policy';
import { Cluster } from '../../../query/cluster';
import { addedAccess } from '../added-access';
import { someOf, type Diagnosis, type Symptom } from '../diagnosis';
import type { Examination, Pair } from '../examination';
import { covers } from '../snapshot';

const FIELD = ['spec', 'security', 'networkPolicy', 'allowedIngressNamespaces'];
const FIX = 'Fix any finding above about the operator or this instance, or let policy: static commit the whole policy.';

/** The instance as the operator that runs would see it. */
function asRunning(live: KubeObject, { operators, renderedVersion }: Examination): ClusterInstance | undefined {
  const { name, namespace = '' } = live.metadata;
  const operator = operators.find((each) => watches(each, namespace));
  const operatorVersion = (operator && versionOfOperator(operator)) ?? renderedVersion;
  return new Cluster([], { operatorVersion }).instanceOf({ ...live, metadata: { name, namespace } });
}

/** The listed namespaces that these policies keep from some application port. */
function shutOut(instance: ClusterInstance, policies: readonly Policy[]): string[] {
  const ports = applicationPorts(instance.spec).map(({ protocol, targetPort: port }) => ({ protocol, port }));
  return (instance.spec.security?.networkPolicy?.allowedIngressNamespaces ?? []).filter((namespace) => {
    const origin = originIn(undefined);
    const rules = { ingress: [{ origin, peers: [namespacePeer(namespace)], ports }], egress: [] };
    return addedAccess(policies, [instancePolicy({ ...instance, origin }, instance.name, rules)], instance).length > 0;
  });
}

function examineOne({ id: subject, live, origin }: Pair, examination: Examination): Symptom[] {
  const instance = live && asRunning(live, examination);
  if (!instance?.operatorPolicy || !covers(examination.live.policies, instance.namespace)) return [];
  const selecting = examination.livePolicies.policiesSelecting(instance);
  const own = selecting.filter(({ metadata }) => metadata.name === instance.name);
  if (own.length === 0) return [{ subject, message: `The operator has made no NetworkPolicy for its pods. ${FIX}` }];

  const namespaces = shutOut(instance, own);
  if (namespaces.length > 0) {
    const blocked = shutOut(instance, selecting);
    const effect =
      blocked.length > 0 ? `Traffic from ${someOf(blocked)} is blocked.` : 'Another policy still admits that traffic.';
    const message = `allowedIngressNamespaces lists ${someOf(namespaces)}, which the operator's live NetworkPolicy lacks. ${effect} ${FIX}`;
    return [{ subject, message, place: origin(...FIELD) }];
  }
  const lacking = addedAccess(own, [instance.operatorPolicy], instance);
  const message = `The operator's live NetworkPolicy lacks ${someOf(lacking)}, which release ${instance.operatorVersion} allows for this spec. ${FIX}`;
  return lacking.length > 0 ? [{ subject, message }] : [];
}

export const operatorPolicyStale: Diagnosis = {
  id: 'operator-policy-stale',
  severity: 'error',
  description: "The operator's own policy is absent, or lacks a namespace that the instance lists, or another rule.",
  examine: (examination) => examination.instances.flatMap((pair) => examineOne(pair, examination)),
};
