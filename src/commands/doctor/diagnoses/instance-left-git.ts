import { isProtectedFromPruning, SYNC_OPTIONS } from '../../../kube/argocd';
import { placedName } from '../../../network/model';
import type { Diagnosis } from '../diagnosis';

export const instanceLeftGit: Diagnosis = {
  id: 'instance-left-git',
  severity: 'info',
  description: 'An instance that is protected from pruning is in the cluster and not in the manifests.',
  examine({ instances, live }) {
    const committedIds = new Set(instances.map(({ id }) => id));
    return live.instances.objects
      .filter((instance) => !committedIds.has(placedName(instance)) && !instance.metadata.deletionTimestamp)
      .filter(({ metadata }) => isProtectedFromPruning(metadata.annotations?.[SYNC_OPTIONS]))
      .map((instance) => ({
        subject: placedName(instance),
        message:
          'Not in these manifests, and still in the cluster because it is protected from pruning. To retire it, delete it with --cascade=background, which keeps its volume, and then its base policy.',
      }));
  },
};
