import { formatPath } from '../../../data/findings/place';
import { amountOf } from '../../../kube/schema/formats';
import { containersSetting } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

const MEBIBYTE = 2 ** 20;

export const memoryTooSmall = instanceRule({
  id: 'memory-too-small',
  severity: 'warning',
  description:
    "A container's memory limit is below 1Mi, as `512m` and `512` are. The cluster takes it, and the container cannot start.",
  check({ spec }, flag) {
    for (const { path, resources } of containersSetting(spec, 'resources')) {
      const limit = resources?.limits?.memory;
      // Zero means no limit.
      if (!path || limit === undefined || !(amountOf(limit) > 0 && amountOf(limit) < MEBIBYTE)) continue;
      const at = [...path, 'resources', 'limits', 'memory'];
      flag(
        at,
        `${formatPath(at)} is ${limit}, which is less than 1Mi, so the container cannot start. A number alone counts bytes, and m is a thousandth of one. Write Mi or Gi.`,
      );
    }
  },
});
