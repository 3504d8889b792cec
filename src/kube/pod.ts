import type { Container, PodSecurityContext, SecurityContext, Volume } from '../../imports/k8s';
import * as schemas from '../../imports/k8s-schemas';
import type { Path } from '../data/findings/place';
import { orElse, valueAt } from '../data/values';
import type { Labels } from './object';
import { wellTyped, type Schema } from './schema/schema';

export interface PodContainer extends Container {
  readonly isInit: boolean;
  /** The user wrote it, and the operator did not add it. */
  readonly isCustom: boolean;
  /** In an instance's pod: the map in the instance that holds its `image` and `resources`, if there is one. */
  readonly path?: Path | undefined;
  /** Ports that it listens on and does not declare. */
  readonly hiddenPorts?: readonly number[] | undefined;
}

/** The pod of an instance or of a workload, with the fields that rules and effects read. */
export interface PodSpec {
  readonly annotations: Labels;
  /** Init containers first, each kind in the pod's order. */
  readonly containers: readonly PodContainer[];
  readonly volumes: readonly Volume[];
  /** What holds for a container that does not say otherwise. */
  readonly securityContext: PodSecurityContext;
  readonly serviceAccountName: string;
  readonly automountServiceAccountToken?: boolean;
  readonly shareProcessNamespace?: boolean;
  readonly runtimeClassName?: string | undefined;
  readonly hostNetwork?: boolean;
  readonly hostPID?: boolean;
  readonly hostIPC?: boolean;
  readonly hostUsers?: boolean;
}

/** False for an init container that ends before the others start. */
export const keepsRunning = ({ isInit, restartPolicy }: PodContainer): boolean => !isInit || restartPolicy === 'Always';

export const claimsOf = ({ volumes }: PodSpec): string[] =>
  volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);

const [TEXT, FLAG]: [Schema, Schema] = [{ type: 'string' }, { type: 'boolean' }];
const ANNOTATIONS: Schema = { type: 'object', additionalProperties: TEXT };

const WRITTEN_SPEC: Schema = {
  type: 'object',
  properties: {
    initContainers: { type: 'array', items: schemas.Container },
    containers: { type: 'array', items: schemas.Container },
    volumes: { type: 'array', items: schemas.Volume },
    securityContext: schemas.PodSecurityContext,
    serviceAccountName: TEXT,
    serviceAccount: TEXT,
    automountServiceAccountToken: FLAG,
    shareProcessNamespace: FLAG,
    runtimeClassName: TEXT,
    hostNetwork: FLAG,
    hostPID: FLAG,
    hostIPC: FLAG,
    hostUsers: FLAG,
  },
};

type WrittenSpec = Partial<Omit<PodSpec, 'containers'>> &
  Partial<Record<'initContainers' | 'containers', readonly Partial<Container>[]>> & { serviceAccount?: string };

/** Reads a workload's pod template, which need not have been validated. */
export function readPodSpec(template: unknown): PodSpec {
  const written = (wellTyped(valueAt(template, ['spec']), WRITTEN_SPEC) ?? {}) as WrittenSpec;
  const { initContainers = [], containers = [], serviceAccount, ...settings } = written;
  return {
    volumes: [],
    securityContext: {},
    ...settings,
    annotations: (wellTyped(valueAt(template, ['metadata', 'annotations']), ANNOTATIONS) ?? {}) as Labels,
    serviceAccountName: [settings.serviceAccountName, serviceAccount].find(Boolean) ?? 'default',
    containers: [...initContainers, ...containers].map((container, index) => ({
      // Some kinds, such as Knative's, let a container go without a name.
      name: `#${index + 1}`,
      ...container,
      isInit: index < initContainers.length,
      isCustom: true,
    })),
  };
}

export type PodSecurityLevel = 'baseline' | 'restricted';

/** Something that a container may do, and that a locked-down container may not. */
export interface Privilege {
  /** The field that decides it. */
  readonly field: keyof SecurityContext | 'volumeMounts';
  /** Completes "The container ...". */
  readonly text: string;
  /** The loosest Pod Security level that forbids it. */
  readonly forbiddenBy?: PodSecurityLevel;
  /** A container has it unless it gives it up, so it says nothing about a new container. */
  readonly isDefault?: true;
}

const BASELINE_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(' ');
const BASELINE_SELINUX_TYPES = ['container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'];

const BASELINE = { forbiddenBy: 'baseline' } as const;
const RESTRICTED = { forbiddenBy: 'restricted' } as const;
const BY_DEFAULT = { ...RESTRICTED, isDefault: true } as const;

type Traits = Pick<Privilege, 'forbiddenBy' | 'isDefault'>;

function capabilityTraits(name: string): Traits {
  if (name === 'NET_BIND_SERVICE') return {};
  return BASELINE_CAPABILITIES.includes(name) ? RESTRICTED : BASELINE;
}

type SecuredContainer = Pick<Container, 'securityContext' | 'volumeMounts'>;
type SecuredPod = Partial<Pick<PodSpec, 'securityContext' | 'volumes'>>;

/** A container's security settings, with its pod's where it has none of its own. */
export function securityOf(container: SecuredContainer, pod: SecuredPod): SecurityContext {
  return { ...pod.securityContext, ...container.securityContext };
}

/** The privileges of one container of a pod. */
export function privilegesOf(container: SecuredContainer, pod: SecuredPod = {}): Privilege[] {
  const privileges: Privilege[] = [];
  const add = (holds: unknown, field: Privilege['field'], text: string, traits?: Traits): void => {
    if (holds) privileges.push({ field, text, ...traits });
  };
  const own = securityOf(container, pod);
  const { runAsUser, runAsNonRoot, capabilities, seccompProfile, appArmorProfile, seLinuxOptions } = own;

  add(own.privileged, 'privileged', 'is privileged', BASELINE);
  add(runAsUser === 0, 'runAsUser', 'runs as root', RESTRICTED);
  add(runAsUser === undefined && !runAsNonRoot, 'runAsNonRoot', 'may run as root', RESTRICTED);
  add(own.runAsGroup === 0, 'runAsGroup', 'runs in the root group');
  for (const name of capabilities?.add ?? [])
    add(true, 'capabilities', `has the capability ${name}`, capabilityTraits(name));
  add(own.procMount === 'Unmasked', 'procMount', 'sees all of /proc', BASELINE);
  add(seccompProfile?.type === 'Unconfined', 'seccompProfile', 'runs without a seccomp profile', BASELINE);
  add(appArmorProfile?.type === 'Unconfined', 'appArmorProfile', 'runs without an AppArmor profile', BASELINE);
  add(own.windowsOptions?.hostProcess, 'windowsOptions', 'runs as a host process', BASELINE);
  if (seLinuxOptions?.type) {
    const traits = BASELINE_SELINUX_TYPES.includes(seLinuxOptions.type) ? {} : BASELINE;
    add(true, 'seLinuxOptions', `runs as the SELinux type ${seLinuxOptions.type}`, traits);
  }
  add(
    orElse(seLinuxOptions?.user, seLinuxOptions?.role ?? ''),
    'seLinuxOptions',
    'has an SELinux user or role',
    BASELINE,
  );
  // These have no level: Pod Security forbids the volume itself, whether or not it is mounted.
  for (const { name, readOnly } of container.volumeMounts ?? []) {
    const path = pod.volumes?.find((volume) => volume.name === name)?.hostPath?.path;
    if (path === undefined) continue;
    add(true, 'volumeMounts', `can read the node's ${path}`);
    add(!readOnly, 'volumeMounts', `can write to the node's ${path}`);
  }

  add(!runAsNonRoot, 'runAsNonRoot', 'is not kept from running as root', BY_DEFAULT);
  add(own.allowPrivilegeEscalation !== false, 'allowPrivilegeEscalation', 'may escalate its privileges', BY_DEFAULT);
  add(!capabilities?.drop?.includes('ALL'), 'capabilities', 'does not drop all capabilities', BY_DEFAULT);
  add(!own.readOnlyRootFilesystem, 'readOnlyRootFilesystem', 'can write to its root file system', { isDefault: true });
  add(!seccompProfile?.type, 'seccompProfile', 'runs without a seccomp profile', BY_DEFAULT);
  return privileges;
}
