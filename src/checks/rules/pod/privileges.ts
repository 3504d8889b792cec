import type { InstanceSpec } from '../../../../imports/openclaw';
import type { ResolvedInstance } from '../../../config/model';
import { formatPath, type Path } from '../../../data/findings/place';
import { shortSeries } from '../../../data/findings/wording';
import { valueAt } from '../../../data/values';
import { POD_SECURITY_LABEL } from '../../../kube/object';
import { privilegesOf, securityOf, type PodSecurityLevel, type PodSpec } from '../../../kube/pod';
import { sourcesOf } from '../../../kube/schema/pod';
import { podOf } from '../../../operator/pod/pod';
import { fieldRule, instanceRule, type FieldFlag, type Flag, type Rule } from '../../rule';

// What the containers of an agent's pod may do: more than is safe, or more than the cluster allows.

const SECURITY = ['spec', 'security'];
const MAX_NAMES = 3;

/** The operator's safe defaults that a spec can undo. */
const SAFE_DEFAULTS = {
  runAsUser: 1000,
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  readOnlyRootFilesystem: true,
};

const RESTRICTED_VOLUMES =
  'configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' ');

/** Flags the privileges that a spec's security contexts give the agent through any of these fields. */
function flagGranted({ security }: InstanceSpec, fields: readonly string[], flag: FieldFlag, fix: string): void {
  for (const key of ['podSecurityContext', 'containerSecurityContext'] as const) {
    if (!security?.[key]) continue;
    for (const { field, text } of privilegesOf({ securityContext: { ...SAFE_DEFAULTS, ...security[key] } })) {
      if (!fields.includes(field)) continue;
      flag(
        [...SECURITY, key, field],
        `is ${JSON.stringify(valueAt(security, [key, field]))}, so the agent ${text}. ${fix}`,
      );
    }
  }
}

/** The kubelet never starts a container that has user 0 and `runAsNonRoot`. */
function flagRefusedByKubelet(pod: PodSpec, flag: Flag): void {
  const inheriting: string[] = [];
  for (const container of pod.containers) {
    const { name, isCustom, path = [], securityContext } = container;
    const { runAsUser, runAsNonRoot } = securityOf(container, pod);
    if (runAsUser !== 0 || !runAsNonRoot) continue;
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
}

function flagRefusedByLevel(
  { namespace, spec }: ResolvedInstance,
  pod: PodSpec,
  level: PodSecurityLevel,
  flag: Flag,
): void {
  const isRestricted = level === 'restricted';
  const refuse = (path: Path, cause: string, field = 'that'): void =>
    flag(
      path,
      `${cause}, and the namespace ${namespace} enforces the Pod Security level ${level}, so the cluster would refuse the pod. Change ${field}, or the namespace's label ${POD_SECURITY_LABEL}.`,
    );
  // Most containers inherit this, so it is reported once, for the pod.
  if (isRestricted && !pod.securityContext.runAsNonRoot) {
    refuse([...SECURITY, 'podSecurityContext', 'runAsNonRoot'], 'The pod may run as root');
    return;
  }
  for (const container of pod.containers) {
    const { name, path = [], ports } = container;
    const at = path.length > 1 ? path : SECURITY;
    const forbidden = privilegesOf(container, pod).find(
      ({ forbiddenBy }) => forbiddenBy === 'baseline' || forbiddenBy === level,
    );
    if (forbidden) refuse(at, `The container ${name} ${forbidden.text}`, `its ${forbidden.field}`);
    else if (ports?.some(({ hostPort }) => hostPort)) refuse(at, `The container ${name} has a hostPort`);
  }
  for (const key of ['sidecarVolumes', 'extraVolumes'] as const) {
    spec[key]?.forEach((volume, index) => {
      const source = sourcesOf(volume).find((kind) =>
        isRestricted ? !RESTRICTED_VOLUMES.includes(kind) : kind === 'hostPath',
      );
      if (source) refuse(['spec', key, index, source], `spec.${key}[${index}] is a ${source} volume`);
    });
  }
}

export const PRIVILEGE_RULES: readonly Rule[] = [
  // Apart from weakened-security, so that a waiver of that warning never lifts this error.
  fieldRule({
    id: 'runs-as-root',
    severity: 'error',
    description: "The pod or the agent's container has `runAsUser: 0`. An agent runs code that a model wrote.",
    check: ({ spec }, flag) => flagGranted(spec, ['runAsUser'], flag, 'Remove it, or use another user ID.'),
  }),
  fieldRule({
    id: 'weakened-security',
    formerly: ['ollama-as-root'],
    severity: 'warning',
    description:
      "`runAsNonRoot: false`, `allowPrivilegeEscalation: true` or `readOnlyRootFilesystem: false` undoes one of the operator's safe defaults. So does the Ollama sidecar, which always runs as root. Give a waiver a `path`, such as `spec.ollama`, to accept only one of these.",
    check({ spec }, flag) {
      flagGranted(spec, ['runAsNonRoot', 'allowPrivilegeEscalation', 'readOnlyRootFilesystem'], flag, 'Remove it.');
      if (!spec.ollama?.enabled) return;
      flag(
        ['spec', 'ollama', 'enabled'],
        "adds a container that runs as root in the agent's pod, as its image demands. Run the model server in a pod of its own, or waive this.",
      );
    },
  }),
  instanceRule({
    id: 'privilege-refused',
    formerly: ['root-not-allowed', 'pod-security-level'],
    severity: 'warning',
    description:
      "The pod asks for a privilege that it will not get, so it never starts. The kubelet refuses a container that has user 0 while `runAsNonRoot` holds for it, as it always does for some of the operator's. And a Namespace that enforces the `baseline` or `restricted` Pod Security level refuses a pod that does not meet it, unless the pod is exempt. Each container's `securityContext`, host ports and kinds of volume are checked. Annotations, and SELinux users and roles, are not.",
    check(instance, flag, context) {
      const { security, initContainers, sidecars } = instance.spec;
      if (security?.podSecurityContext ?? security?.containerSecurityContext ?? initContainers ?? sidecars)
        flagRefusedByKubelet(podOf(context.workloadOf(instance)), flag);
      const namespace = context.cluster.find('Namespace', undefined, instance.namespace);
      const level = namespace?.metadata.labels?.[POD_SECURITY_LABEL];
      if (level === 'baseline' || level === 'restricted')
        flagRefusedByLevel(instance, podOf(context.workloadOf(instance)), level, flag);
    },
  }),
];
