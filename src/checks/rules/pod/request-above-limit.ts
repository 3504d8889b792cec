import { formatPath } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { amountOf } from '../../../kube/schema/formats';
import { containersSetting } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

export const requestAboveLimit = instanceRule({
  id: 'request-above-limit',
  severity: 'error',
  description:
    'A container requests more than its limit, so the cluster refuses the pod. The operator fills in each request and limit that is left out, so a large request alone, or a small limit alone, can do this.',
  check(instance, flag) {
    for (const { path, resources } of containersSetting(instance.spec, 'resources')) {
      if (!path || !resources?.requests) continue;

      for (const [name, request] of Object.entries(resources.requests)) {
        const limit = resources.limits?.[name];
        if (limit === undefined || amountOf(request) <= amountOf(limit)) continue;
        const [requestPath, limitPath] = [
          [...path, 'resources', 'requests', name],
          [...path, 'resources', 'limits', name],
        ];
        const [requested, limited] = [formatPath(requestPath), formatPath(limitPath)];
        const refused = 'so the cluster would refuse the pod';
        if (!valueAt(instance, requestPath)) {
          flag(
            limitPath,
            `${limited} is ${limit}, below the operator's default request of ${request}, ${refused}. Set ${requested} too.`,
          );
        } else if (!valueAt(instance, limitPath)) {
          flag(
            requestPath,
            `${requested} is ${request}, above the operator's default limit of ${limit}, ${refused}. Set ${limited} too.`,
          );
        } else {
          flag(
            requestPath,
            `${requested} is ${request}, above its limit of ${limit}, ${refused}. Lower it, or raise the limit.`,
          );
        }
      }
    }
  },
});
