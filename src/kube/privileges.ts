import { listAt, textAt, valueAt } from '../data/values';

export type PodSecurityLevel = 'baseline' | 'restricted';

/** Something that a container may do, and that a locked-down container may not. */
export interface Privilege {
  /** The field that decides it: `volumeMounts`, or a key of a `securityContext`. */
  readonly field: string;
  /** Completes "The container ...". */
  readonly text: string;
  /** The loosest Pod Security level that forbids it. */
  readonly forbiddenBy?: PodSecurityLevel;
  /** A container has it unless it gives it up, so it says nothing about a new container. */
  readonly isDefault?: true;
}

/** Annotations by which a ServiceAccount becomes an identity in AWS, Google Cloud or Azure. */
export const CLOUD_IDENTITIES = [
  'eks.amazonaws.com/role-arn',
  'iam.gke.io/gcp-service-account',
  'azure.workload.identity/client-id',
];

const BASELINE_CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'.split(' ');
const BASELINE_SELINUX_TYPES = ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'];

const BASELINE = { forbiddenBy: 'baseline' } as const;
const RESTRICTED = { forbiddenBy: 'restricted' } as const;
const BY_DEFAULT = { ...RESTRICTED, isDefault: true } as const;

type Traits = Pick<Privilege, 'forbiddenBy' | 'isDefault'>;

function capabilityTraits(name: string): Traits {
  if (name === 'NET_BIND_SERVICE') return {};
  return BASELINE_CAPABILITIES.includes(name) ? RESTRICTED : BASELINE;
}

/** A security setting of a container, or else that of its pod. */
export function securitySetting(container: unknown, pod: unknown, ...path: string[]): unknown {
  return valueAt(container, ['securityContext', ...path]) ?? valueAt(pod, ['securityContext', ...path]);
}

/** The privileges of one container of a pod's spec. Neither needs to have been validated. */
export function privilegesOf(container: unknown, pod: unknown): Privilege[] {
  const privileges: Privilege[] = [];
  const add = (holds: unknown, field: string, text: string, traits?: Traits): void => {
    if (holds) privileges.push({ field, text, ...traits });
  };
  const setting = (...path: string[]): unknown => securitySetting(container, pod, ...path);
  const capabilities = (key: string): string[] =>
    listAt(container, ['securityContext', 'capabilities', key]).filter((name) => typeof name === 'string');
  const [user, mayBeRoot] = [setting('runAsUser'), setting('runAsNonRoot') !== true];
  const [seccomp, seLinuxType] = [setting('seccompProfile', 'type'), setting('seLinuxOptions', 'type')];

  add(setting('privileged'), 'privileged', 'is privileged', BASELINE);
  add(user === 0, 'runAsUser', 'runs as root', RESTRICTED);
  add(user === undefined && mayBeRoot, 'runAsNonRoot', 'may run as root', RESTRICTED);
  add(setting('runAsGroup') === 0, 'runAsGroup', 'runs in the root group');
  for (const name of capabilities('add'))
    add(true, 'capabilities', `has the capability ${name}`, capabilityTraits(name));
  add(setting('procMount') === 'Unmasked', 'procMount', 'sees all of /proc', BASELINE);
  add(seccomp === 'Unconfined', 'seccompProfile', 'runs without a seccomp profile', BASELINE);
  const appArmor = setting('appArmorProfile', 'type');
  add(appArmor === 'Unconfined', 'appArmorProfile', 'runs without an AppArmor profile', BASELINE);
  add(setting('windowsOptions', 'hostProcess'), 'windowsOptions', 'runs as a host process', BASELINE);
  if (typeof seLinuxType === 'string') {
    const traits = BASELINE_SELINUX_TYPES.includes(seLinuxType) ? {} : BASELINE;
    add(true, 'seLinuxOptions', `runs as the SELinux type ${seLinuxType}`, traits);
  }
  // Pod Security forbids the volume, whether or not it is mounted.
  for (const mount of listAt(container, ['volumeMounts'])) {
    const volume = listAt(pod, ['volumes']).find((each) => textAt(each, ['name']) === textAt(mount, ['name']));
    const path = textAt(volume, ['hostPath', 'path']);
    if (path === undefined) continue;
    add(true, 'volumeMounts', `can read the node's ${path}`);
    add(!valueAt(mount, ['readOnly']), 'volumeMounts', `can write to the node's ${path}`);
  }

  add(mayBeRoot, 'runAsNonRoot', 'is not kept from running as root', BY_DEFAULT);
  const mayEscalate = setting('allowPrivilegeEscalation') !== false;
  add(mayEscalate, 'allowPrivilegeEscalation', 'may escalate its privileges', BY_DEFAULT);
  add(!capabilities('drop').includes('ALL'), 'capabilities', 'does not drop all capabilities', BY_DEFAULT);
  const isWritable = setting('readOnlyRootFilesystem') !== true;
  add(isWritable, 'readOnlyRootFilesystem', 'can write to its root file system', { isDefault: true });
  add(seccomp === undefined, 'seccompProfile', 'runs without a seccomp profile', BY_DEFAULT);
  return privileges;
}
