import { foreignName } from '../../../network/caveats/caveat';
import { someOf, type Diagnosis } from '../diagnosis';

export const policyNotEvaluated: Diagnosis = {
  id: 'policy-not-evaluated',
  severity: 'warning',
  description:
    'A Cilium, Calico or similar policy that is not committed can apply to these pods. What it denies is not worked out.',
  examine({ committed: { network }, livePolicies }) {
    const namespaces = new Set(network.parts.workloads.map(({ namespace }) => namespace));
    const reviewed = new Set(network.parts.foreignPolicies.map(foreignName));
    const names = livePolicies.parts.foreignPolicies
      .filter(({ namespace }) => namespace === undefined || namespaces.has(namespace))
      .map(foreignName)
      .filter((name) => !reviewed.has(name));
    const message = `Not committed, and able to allow or deny more than the manifests show: ${someOf(names)}. Review each by hand, and add it to include if it belongs here.`;
    return names.length > 0 ? [{ message }] : [];
  },
};
