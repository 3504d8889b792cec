import type { Path } from '../data/findings/place';
import { pathsWhere, textAt } from '../data/values';
import type { KubeObject } from './object';
import { privilegesOf, type PodContainer, type PodSecurityLevel, type PodSpec } from './pod';
import { sourcesOf } from './schema/pod';

// The Pod Security Standards, as Kubernetes 1.34 enforces them.

export const RESTRICTED_VOLUMES =
  'configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' ');

const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|[rw]mem)))$/;

const HOST_NAMESPACES = { hostNetwork: 'network', hostPID: 'processes', hostIPC: 'IPC namespace' } as const;

export const APP_ARMOR_PREFIX = 'container.apparmor.security.beta.kubernetes.io/';

/** The annotations that take AppArmor off a container. */
export const unconfiningAnnotations = ({ annotations }: PodSpec): string[] =>
  Object.entries(annotations)
    .filter(([key, value]) => key.startsWith(APP_ARMOR_PREFIX) && !/^$|^runtime\/default$|^localhost\//.test(value))
    .map(([key]) => key);

/** Something that a pod must not have. */
export interface Violation {
  /** A sentence, less its full stop. */
  readonly cause: string;
  /** In the object that runs the pod. Undefined for what a controller adds. */
  readonly path: Path | undefined;
}

/** Where an object has a key. Each kind keeps its pod in another place. */
export const pathOfKey = (object: KubeObject, key: string): Path | undefined =>
  pathsWhere(object, (_value, path) => path.at(-1) === key)[0];

const pathOfItem = (object: KubeObject, list: RegExp, name: string): Path | undefined =>
  pathsWhere(object, (value, path) => list.test(String(path.at(-2))) && textAt(value, ['name']) === name)[0];

/** The volumes whose source is not allowed. */
export function volumesOutside(isAllowed: (source: string) => boolean, pod: PodSpec, object: KubeObject): Violation[] {
  return pod.volumes.flatMap((volume) => {
    const source = sourcesOf(volume).find((each) => !isAllowed(each));
    if (source === undefined) return [];
    const path = pathOfItem(object, /volumes$/i, volume.name);
    return { cause: `The volume ${volume.name} is a ${source} volume`, path: path && [...path, source] };
  });
}

/** Completes "The container ...". */
function forbiddenIn(container: PodContainer, pod: PodSpec, level: PodSecurityLevel): string | undefined {
  const { ports, livenessProbe, readinessProbe, startupProbe, lifecycle } = container;
  const privilege = privilegesOf(container, pod).find(({ forbiddenBy }) =>
    [level, 'baseline'].includes(forbiddenBy ?? ''),
  );
  if (privilege) return `${privilege.text} (securityContext.${privilege.field})`;
  if (ports?.some(({ hostPort }) => hostPort)) return 'has a hostPort';
  const handlers = [livenessProbe, readinessProbe, startupProbe, lifecycle?.postStart, lifecycle?.preStop];
  const callsHost = handlers.some((handler) => [handler?.httpGet?.host, handler?.tcpSocket?.host].some(Boolean));
  return callsHost ? 'has the node call another host, in a probe or a hook' : undefined;
}

/** Why a level refuses the pod of an object. */
export function violationsOf(level: PodSecurityLevel, pod: PodSpec, object: KubeObject): Violation[] {
  const at = (key: string, cause: string): Violation => ({ cause, path: pathOfKey(object, key) });
  const containers = pod.containers.flatMap((container) => {
    const { name, path = [], isCustom } = container;
    const text = forbiddenIn(container, pod, level);
    if (text === undefined) return [];
    const written = isCustom ? pathOfItem(object, /containers$|^sidecars$/i, name) : undefined;
    return { cause: `The container ${name} ${text}`, path: path.length > 1 ? path : written };
  });
  const isAllowed = (source: string): boolean =>
    level === 'restricted' ? RESTRICTED_VOLUMES.includes(source) : source !== 'hostPath';
  return [
    ...Object.entries(HOST_NAMESPACES)
      .filter(([key]) => pod[key as keyof typeof HOST_NAMESPACES])
      .map(([key, what]) => at(key, `The pod shares the node's ${what}`)),
    ...(pod.securityContext.sysctls ?? [])
      .filter(({ name }) => !SAFE_SYSCTL.test(name))
      .map(({ name }) => at('sysctls', `The pod sets the sysctl ${name}`)),
    ...unconfiningAnnotations(pod).map((key) => at(key, 'A container runs without an AppArmor profile')),
    ...containers,
    ...volumesOutside(isAllowed, pod, object),
  ];
}
