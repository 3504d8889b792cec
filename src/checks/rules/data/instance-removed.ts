import { policyName } from '../../../build/policies/base';
import { departures, type Departure } from '../../departures';
import type { Rule } from '../../rule';

function fateOf({ namespace, name, spec, isPruned }: Departure): string {
  if (isPruned)
    return 'The instance has left the render and was not protected from pruning, so it will be deleted by Argo CD. To keep it, put it back before you merge.';
  return `The instance has left the render. It is protected from pruning, so it ${spec.suspended ? 'stays, suspended,' : 'keeps running'} under its base policy, and loses its other policies. To retire it, run "kubectl delete -n ${namespace} openclawinstance/${name}" after the sync, then delete the NetworkPolicy ${policyName(name, 'base')}.`;
}

export const instanceRemoved: Rule = {
  id: 'instance-removed',
  severity: 'info',
  description:
    'An instance of the previous render is not in this one. The notice says whether Argo CD will keep it or delete it.',
  misses: ['instances', 'include', 'name', 'namespace', 'apiVersion'],
  check(context, report) {
    const { argocd, origin } = context.environment;
    if (!argocd) return;
    for (const departure of departures(context))
      report({ subject: departure.id, place: origin('instances'), message: fateOf(departure) });
  },
};
