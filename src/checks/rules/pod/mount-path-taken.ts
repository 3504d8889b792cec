import { posix } from 'node:path';
import { AGENT_CONTAINER } from '../../../operator/pod/containers';
import { podOf } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

export const mountPathTaken = instanceRule({
  id: 'mount-path-taken',
  severity: 'error',
  description:
    "One of `extraVolumeMounts` has a path that the agent's container already mounts, such as `/tmp` or `/home/openclaw/.config`, so the cluster refuses the pod. It is a warning when the path is only spelt another way, since the pod is then accepted and one mount hides the other.",
  check(instance, flag, context) {
    const { extraVolumeMounts } = instance.spec;
    if (!extraVolumeMounts) return;
    const agent = podOf(context.workloadOf(instance)).containers.find(({ name }) => name === AGENT_CONTAINER);
    const taken = agent?.volumeMounts?.filter((mount) => !extraVolumeMounts.includes(mount)) ?? [];
    extraVolumeMounts.forEach(({ mountPath }, index) => {
      const other = taken.find((mount) => mount.mountPath === posix.resolve('/', mountPath));
      if (!other) return;
      const isSame = other.mountPath === mountPath;
      flag(
        ['spec', 'extraVolumeMounts', index, 'mountPath'],
        `spec.extraVolumeMounts[${index}] is at ${other.mountPath}, where the operator mounts its volume ${other.name}, so ${isSame ? 'the cluster would refuse the pod' : 'one would hide the other'}. Use another path, such as one below it.`,
        isSame ? 'error' : 'warning',
      );
    });
  },
});
