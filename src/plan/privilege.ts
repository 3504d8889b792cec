import { series, shortSeries } from '../data/findings/wording';
import { groupBy } from '../data/groups';
import { listAt, textAt, valueAt } from '../data/values';
import { createsRole } from '../operator/derived-names';
import { VOLUMES } from '../operator/volumes';
import type { Change, ObjectChange, OwnerChange } from './change';
import { newAmong, onlyIf, remarksOn, type Remark } from './effect';
import { accountOf, claimsOf, containersOf, podAnnotationsOf, textsAt, volumesOf, type PodOwner } from './pod-owner';
import { idOf, type ClusterState } from './state';

const MAX_CONTAINERS_TO_NAME = 3;

/** A container's setting, or else its pod's. */
const settingsOf =
  (container: unknown, pod: unknown) =>
  (...path: string[]): unknown =>
    valueAt(container, ['securityContext', ...path]) ?? valueAt(pod, ['securityContext', ...path]);

/** What a container may do that one with no settings may not, and whether it may be root. */
function powersOf(container: unknown, pod: unknown): string[] {
  const setting = settingsOf(container, pod);
  const [user, seLinuxType] = [setting('runAsUser'), setting('seLinuxOptions', 'type')];
  return [
    ...onlyIf(setting('privileged'), 'Is privileged'),
    ...onlyIf(user === 0, 'Runs as root'),
    ...onlyIf(user === undefined && setting('runAsNonRoot') !== true, 'May run as root'),
    ...onlyIf(setting('runAsGroup') === 0, 'Runs in the root group'),
    ...textsAt(container, 'securityContext', 'capabilities', 'add').map((name) => `Has the capability ${name}`),
    ...onlyIf(setting('procMount') === 'Unmasked', 'Sees all of /proc'),
    ...onlyIf(setting('seccompProfile', 'type') === 'Unconfined', 'Runs without a seccomp profile'),
    ...onlyIf(setting('appArmorProfile', 'type') === 'Unconfined', 'Runs without an AppArmor profile'),
    ...onlyIf(setting('windowsOptions', 'hostProcess'), 'Runs as a host process'),
    ...(typeof seLinuxType === 'string' ? [`Runs as the SELinux type ${seLinuxType}`] : []),
    ...listAt(container, ['volumeMounts']).flatMap((mount) => {
      const volume = listAt(pod, ['volumes']).find((each) => textAt(each, ['name']) === textAt(mount, ['name']));
      const path = textAt(volume, ['hostPath', 'path']);
      if (path === undefined) return [];
      return [
        `Can read the node's ${path}`,
        ...onlyIf(!valueAt(mount, ['readOnly']), `Can write to the node's ${path}`),
      ];
    }),
  ];
}

/** The restraints that it lacks. A container lacks them by default, so they count only where one had them. */
function libertiesOf(container: unknown, pod: unknown): string[] {
  const setting = settingsOf(container, pod);
  return [
    ...onlyIf(setting('runAsNonRoot') !== true, 'Is no longer kept from running as root'),
    ...onlyIf(setting('allowPrivilegeEscalation') !== false, 'May escalate its privileges'),
    ...onlyIf(
      !textsAt(container, 'securityContext', 'capabilities', 'drop').includes('ALL'),
      'No longer drops all capabilities',
    ),
    ...onlyIf(setting('readOnlyRootFilesystem') !== true, 'Can write to its root file system'),
    ...onlyIf(setting('seccompProfile') === undefined, 'Runs without a seccomp profile'),
  ];
}

function containerGains({ owner, baseline }: OwnerChange): string[] {
  const known = containersOf(baseline);
  const gains = [...containersOf(owner)].flatMap(([name, container]) => {
    const former = known.get(name);
    const gained = (list: typeof powersOf): string[] =>
      newAmong(list(container, owner.pod), former === undefined ? [] : list(former, baseline?.pod));
    return [...new Set([...gained(powersOf), ...(former === undefined ? [] : gained(libertiesOf))])].map((text) => ({
      name,
      text,
    }));
  });
  return [...groupBy(gains, ({ text }) => text)].map(([text, group]) => {
    const names = shortSeries(
      group.map(({ name }) => name),
      MAX_CONTAINERS_TO_NAME,
    );
    return `${text}, in the container${group.length > 1 ? 's' : ''} ${names}.`;
  });
}

/** The operator's own init containers are steps of its set-up, and its terminal is told apart. */
function newContainers({ owner, baseline }: OwnerChange): string[] {
  if (!baseline) return [];
  const known = containersOf(baseline);
  return [...containersOf(owner)].flatMap(([name, container]) => {
    const isInit = valueAt(container, ['isInit']) === true || listAt(owner.pod, ['initContainers']).includes(container);
    const ends = isInit && textAt(container, ['restartPolicy']) !== 'Always';
    const isOperators = valueAt(container, ['isCustom']) === false;
    if (known.has(name) || (isOperators && (ends || name === 'web-terminal'))) return [];
    return `Has a new ${ends ? 'init container' : 'sidecar'}, ${name}.`;
  });
}

const HOST_NAMESPACES = { hostNetwork: 'network', hostPID: 'processes', hostIPC: 'IPC namespace' };

/** Annotations by which an account becomes an identity in AWS, Google Cloud or Azure. */
const CLOUD_IDENTITIES = [
  'eks.amazonaws.com/role-arn',
  'iam.gke.io/gcp-service-account',
  'azure.workload.identity/client-id',
];

/** The same on a pod, for kube2iam and kiam. */
const POD_IDENTITY = 'iam.amazonaws.com/role';

function podPowers(owner: PodOwner, state: ClusterState): string[] {
  const { pod, instance, namespace } = owner;
  const account = state.find('ServiceAccount', namespace, accountOf(owner));
  const annotations = {
    ...account?.metadata.annotations,
    ...(instance && createsRole(instance.spec) && instance.spec.security?.rbac?.serviceAccountAnnotations),
  };
  const identities = [...CLOUD_IDENTITIES.map((key) => annotations[key]), podAnnotationsOf(owner)[POD_IDENTITY]];
  const ownClaims = instance ? VOLUMES.map(({ suffix }) => instance.name + suffix) : [];
  const mounted = new Set(
    [...containersOf(owner).values()]
      .flatMap((each) => listAt(each, ['volumeMounts']))
      .map((mount) => textAt(mount, ['name'])),
  );
  return [
    ...Object.entries(HOST_NAMESPACES).flatMap(([key, what]) =>
      onlyIf(valueAt(pod, [key]), `Shares the node's ${what}.`),
    ),
    ...onlyIf(valueAt(pod, ['shareProcessNamespace']), "Its containers see each other's processes."),
    ...volumesOf(owner).flatMap((volume) => {
      const path = textAt(volume, ['hostPath', 'path']);
      return onlyIf(
        path !== undefined && !mounted.has(textAt(volume, ['name'])),
        `Has the node's ${path ?? ''} as a volume.`,
      );
    }),
    ...newAmong(claimsOf(owner), ownClaims).map((claim) => `Mounts the claim ${claim}.`),
    ...identities.flatMap((identity) => onlyIf(identity, `Acts in the cloud as ${identity ?? ''}.`)),
  ];
}

/** The restraints of a pod, each as the sentence that tells of its loss. */
function podRestraints(owner: PodOwner): string[] {
  const runtime = textAt(owner.pod, ['runtimeClassName']);
  const projectsToken = volumesOf(owner).some((volume) =>
    listAt(volume, ['projected', 'sources']).some((source) => valueAt(source, ['serviceAccountToken'])),
  );
  const hasNoToken = valueAt(owner.pod, ['automountServiceAccountToken']) === false && !projectsToken;
  return [
    ...onlyIf(runtime, `No longer runs under the runtime class ${runtime ?? ''}.`),
    ...onlyIf(hasNoToken, 'Gets a token for the API server.'),
    ...onlyIf(valueAt(owner.pod, ['hostUsers']) === false, 'No longer has a user namespace of its own.'),
  ];
}

function agentGains({ owner, baseline }: OwnerChange): string[] {
  const [before, after] = [baseline, owner].map((each) => {
    const { selfConfigure, webTerminal } = each?.instance?.spec ?? {};
    const terminal = webTerminal?.enabled
      ? [
          '',
          ...onlyIf(!webTerminal.readOnly, 'takes commands'),
          ...onlyIf(!webTerminal.credential, 'asks for no login'),
        ]
      : [];
    return { actions: selfConfigure?.enabled ? (selfConfigure.allowedActions ?? []) : [], terminal };
  });
  if (!before || !after) return [];
  const [actions, traits] = [newAmong(after.actions, before.actions), after.terminal.filter(Boolean)];
  return [
    ...onlyIf(actions.length > 0, `May change its own ${series(actions, 'and')}, through selfConfigure.`),
    ...onlyIf(
      newAmong(after.terminal, before.terminal).length > 0,
      `Has a web terminal${traits.length > 0 ? ` that ${series(traits, 'and')}` : ''}.`,
    ),
  ];
}

/** A pod that mounts its claim has no hostPath of its own to show for it. */
function nodeVolume({ object, earlier }: ObjectChange): string[] {
  const [was, is] = [earlier, object].map(
    (each) => textAt(each, ['spec', 'hostPath', 'path']) ?? textAt(each, ['spec', 'local', 'path']),
  );
  return onlyIf(
    object.kind === 'PersistentVolume' && is !== undefined && is !== was,
    `The PersistentVolume gives the node's ${is ?? ''} to any pod that mounts its claim.`,
  );
}

export function privilegeEffects({ before, after, owners, objects }: Change): Remark[] {
  return [
    ...owners.flatMap((change) => {
      const { owner, baseline } = change;
      return remarksOn(owner.id, [
        ...containerGains(change),
        ...newAmong(podPowers(owner, after), baseline ? podPowers(baseline, before) : []),
        ...agentGains(change),
        ...newAmong(baseline ? podRestraints(baseline) : [], podRestraints(owner)),
        ...newContainers(change),
      ]);
    }),
    ...objects.flatMap((change) => remarksOn(idOf(change.object), nodeVolume(change))),
  ];
}
