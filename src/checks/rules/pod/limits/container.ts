import type {
  Container,
  ContainerPort,
  ExecAction,
  HTTPGetAction,
  LifecycleHandler,
  Probe,
  ResourceRequirements,
  SeccompProfile,
  SecurityContext,
  VolumeMount,
} from '../../../../../imports/k8s';
import { amountOf } from '../../../../kube/schema/formats';
import { env, envFrom } from './env';
import {
  between,
  both,
  distinct,
  each,
  exactlyOne,
  fields,
  matching,
  needs,
  notBlank,
  notNegative,
  oneOf,
  refuseIf,
  relativePath,
  userId,
  warnIf,
  when,
  type Limit,
  type Refusal,
} from './limit';

export const volumeMounts = each<VolumeMount>(
  fields(
    {
      subPath: relativePath,
      subPathExpr: relativePath,
      mountPropagation: both(notBlank, oneOf('None', 'HostToContainer', 'Bidirectional')),
      recursiveReadOnly: both(notBlank, oneOf('Disabled', 'IfPossible', 'Enabled')),
    },
    needs('mountPath'),
    ({ recursiveReadOnly = '', readOnly, mountPropagation = 'None' }) =>
      refuseIf(
        /^(Enabled|IfPossible)$/.test(recursiveReadOnly) && (!readOnly || mountPropagation !== 'None'),
        'needs readOnly, and no mountPropagation.',
        'recursiveReadOnly',
      ),
    ({ subPath, subPathExpr }) => refuseIf(subPath && subPathExpr, 'has both subPath and subPathExpr. Keep one.'),
  ),
);

export const unprivilegedMounts = each<VolumeMount>(
  fields({
    mountPropagation: (mode) =>
      refuseIf(mode === 'Bidirectional', 'is Bidirectional, which needs a privileged container. Use HostToContainer.'),
  }),
);

export const PROBE_TIMING = {
  initialDelaySeconds: between(0),
  periodSeconds: between(0),
  timeoutSeconds: between(0),
  failureThreshold: between(0),
};

/** The operator's, which a hook has to fit in. */
const GRACE_PERIOD_SECONDS = 30;

const HANDLERS = {
  exec: needs<ExecAction>('command'),
  httpGet: fields<HTTPGetAction>({
    scheme: oneOf('HTTP', 'HTTPS'),
    httpHeaders: each(fields({ name: matching(/^[A-Za-z\d-]+$/, 'letters, digits and dashes') }, needs('name'))),
  }),
};

const probe = fields<Probe>({ ...HANDLERS, ...PROBE_TIMING }, exactlyOne('exec', 'httpGet', 'tcpSocket', 'grpc'));

/** A probe whose failure ends the container. */
const fatalProbe = fields<Probe>({ successThreshold: between(0, 1), terminationGracePeriodSeconds: between(1) }, probe);

const readinessProbe = fields<Probe>(
  {
    successThreshold: between(0),
    terminationGracePeriodSeconds: () => refuseIf(true, 'is not for a readiness probe. Remove it.'),
  },
  probe,
);

const hook = fields<LifecycleHandler>(
  { ...HANDLERS, sleep: fields({ seconds: between(0, GRACE_PERIOD_SECONDS) }) },
  exactlyOne('exec', 'httpGet', 'tcpSocket', 'sleep'),
);

export const escalation: Limit<SecurityContext> = ({ allowPrivilegeEscalation, privileged, capabilities }) =>
  refuseIf(
    allowPrivilegeEscalation === false && (privileged === true || capabilities?.add?.includes('CAP_SYS_ADMIN')),
    'is false, which it cannot be beside privileged or CAP_SYS_ADMIN. Remove one of them.',
    'allowPrivilegeEscalation',
  );

const profile = fields<SeccompProfile>(
  { type: oneOf('RuntimeDefault', 'Localhost', 'Unconfined') },
  needs('type'),
  ({ type, localhostProfile }) =>
    refuseIf(
      (type === 'Localhost') !== (localhostProfile !== undefined),
      'needs localhostProfile under the type Localhost, and under no other.',
    ),
);

const securityContext = fields<SecurityContext>(
  {
    runAsUser: userId,
    runAsGroup: userId,
    seccompProfile: profile,
    appArmorProfile: profile,
  },
  escalation,
);

const STANDARD_RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+)$/;

const amounts: Limit<Readonly<Record<string, string | number>>> = (map) =>
  Object.entries(map).flatMap(([name, quantity]) => [
    ...refuseIf(
      !name.includes('/') && !STANDARD_RESOURCE.test(name),
      'is not a resource. Use cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu.',
      name,
    ),
    ...notNegative(quantity).map((refusal) => ({ ...refusal, path: [name] })),
  ]);

const resources = fields<ResourceRequirements>({ requests: amounts, limits: amounts }, ({ requests = {}, limits }) =>
  Object.entries(requests).flatMap(([name, request]) => {
    const limit = limits?.[name];
    const isDevice = name.includes('/') && !name.includes('kubernetes.io/');
    return refuseIf(
      isDevice && (limit === undefined || amountOf(limit) > amountOf(request)),
      'needs a limit of the same amount, since it cannot be overcommitted.',
      'requests',
      name,
    );
  }),
);

const ports = both<readonly ContainerPort[]>(each(fields({ hostPort: between(0, 65535) })), distinct('name'));

const container = fields<Container>(
  {
    image: matching((image) => image === image.trim(), 'free of spaces at its ends'),
    imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
    terminationMessagePolicy: oneOf('File', 'FallbackToLogsOnError'),
    restartPolicy: oneOf('Always', 'OnFailure', 'Never'),
    env,
    envFrom,
    ports,
    resources,
    securityContext,
    volumeMounts,
    livenessProbe: fatalProbe,
    startupProbe: fatalProbe,
    readinessProbe,
    resizePolicy: both(
      each(
        fields(
          { resourceName: oneOf('cpu', 'memory'), restartPolicy: oneOf('NotRequired', 'RestartContainer') },
          needs('resourceName', 'restartPolicy'),
        ),
      ),
      distinct('resourceName'),
    ),
    lifecycle: fields({ postStart: hook, preStop: hook }),
  },
  needs('image'),
  when((own) => !own.securityContext?.privileged, fields({ volumeMounts: unprivilegedMounts })),
);

const newRestartPolicy = (isSet: unknown, fix: string): readonly Refusal[] =>
  warnIf(isSet, `needs the feature gate ContainerRestartRules. ${fix}`, 'restartPolicy');

export const sidecar = both<Container>(container, ({ restartPolicy }) =>
  newRestartPolicy(restartPolicy, 'Remove it, or move the container to initContainers.'),
);

export const initContainer = both<Container>(container, (own) => {
  if (own.restartPolicy === 'Always') return [];
  const fault = 'is only for an init container with restartPolicy: Always. Set that, or remove it.';
  return [
    ...newRestartPolicy(own.restartPolicy, 'Use Always, or remove it.'),
    ...(['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle'] as const).flatMap((key) =>
      refuseIf(own[key], fault, key),
    ),
  ];
});
