import { isData, listAt, textAt, valueAt, type Data } from '../data/values';
import { qualifiedName, type KubeObject, type Labels } from '../kube/object';
import { namespaceOf } from '../network/model';
import { labelsAt, podTemplateOf, templateOfUnknownKind } from '../network/read-workloads';
import { orElse } from '../operator/chart/installation';
import { AGENT_CONTAINER } from '../operator/pod/containers';
import { imageOf } from '../operator/pod/images';
import { podOf, serviceAccountOf, type PodContainer } from '../operator/pod/pod';
import type { ReconciledInstance } from '../operator/pod/template-inputs';
import { apiServerUsers } from '../operator/policy';
import { claimOf, VOLUMES } from '../operator/volumes';

/** An instance or a workload, with its pod. */
export interface PodOwner {
  /** `namespace/name`. */
  readonly id: string;
  readonly namespace: string;
  readonly object: KubeObject;
  /** The pod's spec. A workload's has not been validated, and an instance's has only what effects are about. */
  readonly pod: unknown;
  readonly instance?: ReconciledInstance;
  /** The operator's release, where the manifests tell it. */
  readonly operatorVersion?: string | undefined;
}

export const templateOf = (object: KubeObject): unknown => podTemplateOf(object) ?? templateOfUnknownKind(object);

export function workloadOwner(object: KubeObject): PodOwner {
  const namespace = namespaceOf(object);
  const id = qualifiedName({ name: object.metadata.name, namespace });
  return { id, namespace, object, pod: valueAt(templateOf(object), ['spec']) };
}

function instancePodSpec({ name, spec, schema }: ReconciledInstance): Data {
  const { containers, securityContext } = podOf(spec);
  const completed = (container: PodContainer): Data => ({
    ...container,
    image: imageOf(container, spec, schema),
    ...(container.name === 'chromium' && !container.isCustom && { env: spec.chromium?.extraEnv }),
    ...(container.name === AGENT_CONTAINER && {
      env: spec.env,
      envFrom: spec.envFrom,
      securityContext: { readOnlyRootFilesystem: true, ...container.securityContext },
    }),
  });
  const claims = [
    ...VOLUMES.map((volume) => claimOf(volume, name, spec)),
    spec.ollama?.enabled && spec.ollama.storage?.existingClaim,
  ].filter(Boolean);
  return {
    containers: containers.map(completed),
    securityContext: {
      ...spec.security?.podSecurityContext,
      ...securityContext,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    serviceAccountName: serviceAccountOf(name, spec),
    automountServiceAccountToken: apiServerUsers(spec).length > 0,
    shareProcessNamespace: spec.shareProcessNamespace ?? true,
    runtimeClassName: spec.availability?.runtimeClassName,
    volumes: [
      ...claims.map((claimName) => ({ persistentVolumeClaim: { claimName } })),
      ...(spec.sidecarVolumes ?? []),
      ...(spec.extraVolumes ?? []),
    ],
  };
}

export function instanceOwner(object: KubeObject, instance: ReconciledInstance, operatorVersion?: string): PodOwner {
  let pod: Data | undefined;
  return {
    id: qualifiedName(instance),
    namespace: instance.namespace,
    object,
    instance,
    operatorVersion,
    // Most instances of a fleet are unchanged, and never asked for it.
    get pod() {
      return (pod ??= instancePodSpec(instance));
    },
  };
}

/** The same instance with nothing set: what every agent has is no news about a new one. */
export function withoutSettings({ object, instance }: PodOwner): PodOwner | undefined {
  return instance && instanceOwner(object, { ...instance, spec: {}, agentConfig: undefined });
}

/** Whether it is suspended and sets nothing but its claims, as `movedFrom` leaves an instance. */
export function onlyHoldsClaims({ instance, object: { spec } }: PodOwner): boolean {
  const hasOnly = (value: unknown, ...keys: string[]): boolean =>
    Object.keys(isData(value) ? value : {}).every((key) => keys.includes(key));
  return (
    instance?.spec.suspended === true &&
    hasOnly(spec, 'suspended', 'security', 'storage', 'chromium') &&
    hasOnly(valueAt(spec, ['security']), 'networkPolicy') &&
    hasOnly(valueAt(spec, ['chromium']), 'enabled', 'persistence')
  );
}

/** By name, init containers too. Some kinds, such as Knative's, need no name, and then it goes by position. */
export function containersOf(owner: PodOwner | undefined): Map<string, unknown> {
  const all = ['initContainers', 'containers'].flatMap((key) => listAt(owner?.pod, [key]));
  return new Map(all.map((container, index) => [textAt(container, ['name']) ?? `#${index + 1}`, container]));
}

export function podAnnotationsOf(owner: PodOwner | undefined): Labels {
  if (owner?.instance) return labelsAt(owner.instance.spec, ['podAnnotations']);
  return labelsAt(owner && templateOf(owner.object), ['metadata', 'annotations']);
}

export const volumesOf = (owner: PodOwner | undefined): readonly unknown[] => listAt(owner?.pod, ['volumes']);

export const claimsOf = (owner: PodOwner | undefined): string[] =>
  volumesOf(owner).flatMap((volume) => textAt(volume, ['persistentVolumeClaim', 'claimName']) ?? []);

export function accountOf(owner: PodOwner): string {
  if (owner.instance) return serviceAccountOf(owner.instance.name, owner.instance.spec);
  return orElse(textAt(owner.pod, ['serviceAccountName']), textAt(owner.pod, ['serviceAccount']) ?? 'default');
}

/** The items of a list that are text. */
export const textsAt = (root: unknown, ...path: string[]): string[] =>
  listAt(root, path).filter((item) => typeof item === 'string');
