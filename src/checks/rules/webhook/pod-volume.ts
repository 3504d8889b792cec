import type { VolumeMount } from '../../../../imports/k8s';
import { formatPath, type Path } from '../../../data/findings/place';
import { didYouMean, quote } from '../../../data/findings/wording';
import { operatorVolumes } from '../../../operator/pod/pod';
import { instanceRule } from '../../rule';

export const podVolume = instanceRule({
  id: 'pod-volume',
  severity: 'error',
  description:
    'A mount names a volume that the pod does not have, or two volumes have one name. The cluster accepts the instance and refuses its pod.',
  check(instance, flag, context) {
    const { spec } = instance;
    if (!(spec.extraVolumes ?? spec.sidecarVolumes ?? spec.extraVolumeMounts ?? spec.sidecars ?? spec.initContainers))
      return;
    const volumes = new Set(operatorVolumes(context.workloadOf(instance).spec));
    for (const key of ['sidecarVolumes', 'extraVolumes'] as const) {
      spec[key]?.forEach(({ name }, index) => {
        if (volumes.has(name)) {
          flag(
            ['spec', key, index, 'name'],
            `spec.${key}[${index}] is named ${quote(name)}, and the pod already has a volume of that name. Rename it.`,
          );
        }
        volumes.add(name);
      });
    }
    const checkMounts = (path: Path, mounts: readonly VolumeMount[] | undefined): void =>
      mounts?.forEach(({ name }, index) => {
        if (volumes.has(name)) return;
        flag(
          [...path, index, 'name'],
          `${formatPath([...path, index])} mounts ${quote(name)}, and the pod has no such volume.${didYouMean(name, [...volumes])} Add it to spec.extraVolumes.`,
        );
      });
    checkMounts(['spec', 'extraVolumeMounts'], spec.extraVolumeMounts);
    for (const key of ['initContainers', 'sidecars'] as const) {
      spec[key]?.forEach(({ volumeMounts }, index) => checkMounts(['spec', key, index, 'volumeMounts'], volumeMounts));
    }
  },
});
