import { formatPath } from '../../../data/findings/place';
import { shortSeries } from '../../../data/findings/wording';
import { podOf } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

const SECURITY = ['spec', 'security'];
const MAX_NAMES = 3;

export const rootNotAllowed = instanceRule({
  id: 'root-not-allowed',
  severity: 'warning',
  description:
    "A container has user 0 while `runAsNonRoot` holds for it, so the kubelet never starts it. The operator sets `runAsNonRoot` for the whole pod, and always for some of its own containers, so the pod's own user cannot be 0.",
  check(instance, flag, context) {
    const { security, initContainers, sidecars } = instance.spec;
    if (!(security?.podSecurityContext ?? security?.containerSecurityContext ?? initContainers ?? sidecars)) return;
    const { containers, securityContext: pod } = podOf(context.workloadOf(instance));
    const refused = containers.filter(
      ({ securityContext: own }) => (own?.runAsUser ?? pod.runAsUser) === 0 && (own?.runAsNonRoot ?? pod.runAsNonRoot),
    );
    const inheriting: string[] = [];
    for (const { name, isCustom, path = [], securityContext } of refused) {
      if (securityContext?.runAsUser === undefined) inheriting.push(name);
      else {
        const at = isCustom ? [...path, 'securityContext'] : [...SECURITY, 'containerSecurityContext'];
        flag(
          [...at, 'runAsUser'],
          `${formatPath(at)}.runAsUser is 0 while runAsNonRoot holds, so the kubelet never starts the container ${name}. Use another user, or set runAsNonRoot to false beside it.`,
        );
      }
    }
    if (inheriting.length === 0) return;
    flag(
      [...SECURITY, 'podSecurityContext', 'runAsUser'],
      `spec.security.podSecurityContext.runAsUser is 0, so the kubelet never starts ${shortSeries(inheriting, MAX_NAMES)}, for which runAsNonRoot holds. Use another user for the pod.`,
    );
  },
});
