import type { Volume } from '../../../../imports/k8s';
import type { Path } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { POD_SECURITY_LABEL } from '../../../kube/object';
import type { PodContainer, PodSpec } from '../../../kube/pod';
import { sourcesOf } from '../../../kube/schema/pod/volume';
import { podOf } from '../../../operator/pod/pod';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';

const BASELINE_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(
    ' ',
  );
const RESTRICTED_SOURCES =
  'configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' ');

const levelsOf = oncePer(
  ({ objects }: CheckContext) =>
    new Map(
      objects
        .filter(({ object }) => object.kind === 'Namespace')
        .map(({ object: { metadata } }) => [metadata.name, metadata.labels?.[POD_SECURITY_LABEL]]),
    ),
);

/** The first thing about a container that the level forbids. */
function containerFault(container: PodContainer, pod: PodSpec, isRestricted: boolean): string | undefined {
  const own = { ...pod.securityContext, ...container.securityContext };
  const allowed = isRestricted ? ['NET_BIND_SERVICE'] : BASELINE_CAPABILITIES;
  const capability = own.capabilities?.add?.find((name) => !allowed.includes(name));
  if (own.privileged) return 'is privileged';
  if (capability !== undefined) return `adds the capability ${capability}`;
  if (container.ports?.some(({ hostPort }) => hostPort)) return 'has a hostPort';
  if (own.seccompProfile?.type === 'Unconfined') return 'has the seccomp profile Unconfined';
  if (!isRestricted) return undefined;
  if (!own.runAsNonRoot || own.runAsUser === 0) return 'may run as root';
  if (own.allowPrivilegeEscalation !== false) return 'does not set allowPrivilegeEscalation to false';
  return own.capabilities?.drop?.includes('ALL') ? undefined : 'does not drop the capability ALL';
}

const forbiddenSource = (volume: Volume, isRestricted: boolean): string | undefined =>
  sourcesOf(volume).find((source) => (isRestricted ? !RESTRICTED_SOURCES.includes(source) : source === 'hostPath'));

export const podSecurityLevel = instanceRule({
  id: 'pod-security-level',
  severity: 'warning',
  description:
    "The instance's Namespace enforces the `baseline` or `restricted` Pod Security level, and the pod does not meet it, so the cluster refuses the pod unless it is exempt. Users, capabilities, privileges, seccomp, host ports and kinds of volume are checked. AppArmor, SELinux and `procMount` are not.",
  check(instance, flag, context) {
    const level = levelsOf(context).get(instance.namespace);
    if (level !== 'baseline' && level !== 'restricted') return;
    const isRestricted = level === 'restricted';
    const refuse = (path: Path, cause: string): void =>
      flag(
        path,
        `${cause}, and the namespace ${instance.namespace} enforces the Pod Security level ${level}, so the cluster would refuse the pod. Change that, or the namespace's label ${POD_SECURITY_LABEL}.`,
      );
    const pod = podOf(context.workloadOf(instance));
    if (isRestricted && !pod.securityContext.runAsNonRoot) {
      refuse(['spec', 'security', 'podSecurityContext', 'runAsNonRoot'], 'The pod may run as root');
      return;
    }
    for (const container of pod.containers) {
      const fault = containerFault(container, pod, isRestricted);
      const { name, path = [] } = container;
      if (fault) refuse(path.length > 1 ? path : ['spec', 'security'], `The container ${name} ${fault}`);
    }
    for (const key of ['sidecarVolumes', 'extraVolumes'] as const) {
      instance.spec[key]?.forEach((volume, index) => {
        const source = forbiddenSource(volume, isRestricted);
        if (source) refuse(['spec', key, index, source], `spec.${key}[${index}] is a ${source} volume`);
      });
    }
  },
});
