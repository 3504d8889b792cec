import type * as k8s from '../../../imports/k8s';
import { series } from '../../data/findings/wording';
import { isLabelValue } from '../names';
import { keyedBy } from './build';
import { amountOf } from './formats';
import {
  AMOUNT,
  DATA_KEY,
  exactlyOne,
  LABEL_KEY,
  needed,
  NEEDED,
  needs,
  oneOf,
  partial,
  RELATIVE_PATH,
  textThatIs,
  USER_ID,
} from './partial';
import type { Schema, ValueCheck } from './schema';

// What the API server demands of a pod: of its containers, its volumes, and the fields that say where it runs.

const POD_FIELD =
  /^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'])|spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$/;
const READABLE_RESOURCE = /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$/;
const MEMORY_DIVISORS = '1Mi 1 1k 1M 1G 1T 1P 1E 1Ki 1Gi 1Ti 1Pi 1Ei'.split(' ');

const fieldRef = (paths: RegExp, examples: string): Schema =>
  partial<k8s.ObjectFieldSelector>({
    apiVersion: oneOf('v1'),
    fieldPath: needed(textThatIs(`a field that can be read here, such as ${examples}`, paths)),
  });

const resourceFieldRef = (containerName: Schema): Schema =>
  partial<k8s.ResourceFieldSelector>(
    { containerName, resource: needed(textThatIs('a request or limit, such as limits.memory', READABLE_RESOURCE)) },
    ({ resource, divisor = '1' }, flag) => {
      const units = resource.endsWith('.cpu') ? ['1m', '1'] : MEMORY_DIVISORS;
      if (!['0', ...units].some((unit) => amountOf(unit) === amountOf(divisor)))
        flag(['divisor'], `is ${divisor}. It must be one unit, such as ${units[0] ?? ''}.`);
    },
  );

const keyRef = partial<k8s.SecretKeySelector>({ name: NEEDED, key: needed(DATA_KEY) });

const valueFrom = partial<k8s.EnvVarSource>(
  {
    secretKeyRef: keyRef,
    configMapKeyRef: keyRef,
    fieldRef: fieldRef(POD_FIELD, 'metadata.name or status.podIP'),
    resourceFieldRef: resourceFieldRef({}),
  },
  exactlyOne('secretKeyRef', 'configMapKeyRef', 'fieldRef', 'resourceFieldRef'),
);

export const envVar = partial<k8s.EnvVar>({ valueFrom }, (variable, flag) => {
  if (variable.value && variable.valueFrom) flag([], 'has both value and valueFrom. Keep one.');
});

export const envFromSource = partial<k8s.EnvFromSource>(
  {
    secretRef: needs('name'),
    configMapRef: needs('name'),
    prefix: textThatIs('printable ASCII with no "="', /^[\x20-\x3c\x3e-\x7e]+$/),
  },
  exactlyOne('secretRef', 'configMapRef'),
);

export const volumeMount = partial<k8s.VolumeMount>(
  {
    mountPath: NEEDED,
    subPath: RELATIVE_PATH,
    subPathExpr: RELATIVE_PATH,
    mountPropagation: { enum: ['None', 'HostToContainer', 'Bidirectional'] },
    recursiveReadOnly: { enum: ['Disabled', 'IfPossible', 'Enabled'] },
  },
  ({ recursiveReadOnly = '', readOnly, mountPropagation = 'None', subPath, subPathExpr }, flag) => {
    if (/^(Enabled|IfPossible)$/.test(recursiveReadOnly) && (!readOnly || mountPropagation !== 'None'))
      flag(['recursiveReadOnly'], 'needs readOnly, and no mountPropagation.');
    if (subPath && subPathExpr) flag([], 'has both subPath and subPathExpr. Keep one.');
  },
);

export const checkUnprivilegedMounts: ValueCheck<readonly k8s.VolumeMount[]> = (mounts, flag) => {
  for (const [index, { mountPropagation }] of mounts.entries()) {
    if (mountPropagation === 'Bidirectional')
      flag([index, 'mountPropagation'], 'is Bidirectional, which needs a privileged container. Use HostToContainer.');
  }
};

/** The operator's grace period, which a hook has to fit in. */
const GRACE_PERIOD_SECONDS = 30;

const header = partial<k8s.HTTPHeader>({ name: needed(textThatIs('letters, digits and dashes', /^[A-Za-z\d-]+$/)) });

const HANDLERS = {
  exec: needs('command'),
  httpGet: partial<k8s.HTTPGetAction>({ scheme: oneOf('HTTP', 'HTTPS'), httpHeaders: { items: header } }),
};

const SECONDS: Schema = { minimum: 0 };
const PROBE_TIMING = { initialDelaySeconds: SECONDS, periodSeconds: SECONDS, timeoutSeconds: SECONDS };

const probe = (successThreshold: Schema, terminationGracePeriodSeconds: Schema): Schema =>
  partial<k8s.Probe>(
    { ...HANDLERS, ...PROBE_TIMING, failureThreshold: { minimum: 0 }, successThreshold, terminationGracePeriodSeconds },
    exactlyOne('exec', 'httpGet', 'tcpSocket', 'grpc'),
  );

/** A probe whose failure ends the container. */
const fatalProbe = probe({ minimum: 0, maximum: 1 }, { minimum: 1 });

const readinessProbe = probe(
  { minimum: 0 },
  { checks: [(_, flag) => flag([], 'is not for a readiness probe. Remove it.')] },
);

const hook = partial<k8s.LifecycleHandler>(
  { ...HANDLERS, sleep: partial<k8s.SleepAction>({ seconds: { minimum: 0, maximum: GRACE_PERIOD_SECONDS } }) },
  exactlyOne('exec', 'httpGet', 'tcpSocket', 'sleep'),
);

export const checkEscalation: ValueCheck<k8s.SecurityContext> = (
  { allowPrivilegeEscalation, privileged, capabilities },
  flag,
) => {
  if (allowPrivilegeEscalation === false && (privileged === true || capabilities?.add?.includes('CAP_SYS_ADMIN')))
    flag(
      ['allowPrivilegeEscalation'],
      'is false, which it cannot be beside privileged or CAP_SYS_ADMIN. Remove one of them.',
    );
};

const profile = partial<k8s.SeccompProfile>(
  { type: { enum: ['RuntimeDefault', 'Localhost', 'Unconfined'] } },
  ({ type, localhostProfile }, flag) => {
    if ((type === 'Localhost') !== (localhostProfile !== undefined))
      flag([], 'needs localhostProfile under the type Localhost, and under no other.');
  },
);

const securityContext = partial<k8s.SecurityContext>(
  { runAsUser: USER_ID, runAsGroup: USER_ID, seccompProfile: profile, appArmorProfile: profile },
  checkEscalation,
);

const STANDARD_RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+)$/;

const checkResourceNames: ValueCheck<object> = (amounts, flag) => {
  for (const name of Object.keys(amounts)) {
    if (!name.includes('/') && !STANDARD_RESOURCE.test(name))
      flag(
        [name],
        'is not a resource. Use cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu.',
      );
  }
};

const amounts: Schema = { additionalProperties: AMOUNT, checks: [checkResourceNames] };

const resources = partial<k8s.ResourceRequirements>(
  { requests: amounts, limits: amounts },
  ({ requests = {}, limits }, flag) => {
    for (const [name, request] of Object.entries(requests)) {
      const limit = limits?.[name];
      const isDevice = name.includes('/') && !name.includes('kubernetes.io/');
      if (isDevice && (limit === undefined || amountOf(limit) > amountOf(request)))
        flag(['requests', name], 'needs a limit of the same amount, since it cannot be overcommitted.');
    }
  },
);

const resizePolicy = partial<k8s.ContainerResizePolicy>({
  resourceName: { enum: ['cpu', 'memory'] },
  restartPolicy: { enum: ['NotRequired', 'RestartContainer'] },
});

const container = (check: ValueCheck<k8s.Container>): Schema =>
  partial<k8s.Container>(
    {
      image: needed(textThatIs('free of spaces at its ends', (image) => image === image.trim())),
      imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never'),
      terminationMessagePolicy: oneOf('File', 'FallbackToLogsOnError'),
      restartPolicy: oneOf('Always', 'OnFailure', 'Never'),
      env: { items: envVar },
      envFrom: { items: envFromSource },
      ports: { items: partial<k8s.ContainerPort>({ hostPort: { minimum: 0, maximum: 65535 } }), ...keyedBy('name') },
      resources,
      securityContext,
      volumeMounts: { items: volumeMount },
      livenessProbe: fatalProbe,
      startupProbe: fatalProbe,
      readinessProbe,
      resizePolicy: { items: resizePolicy, ...keyedBy('resourceName') },
      lifecycle: partial<k8s.Lifecycle>({ postStart: hook, preStop: hook }),
    },
    ({ securityContext: own, volumeMounts = [] }, flag) => {
      if (!own?.privileged)
        checkUnprivilegedMounts(volumeMounts, (path, text) => flag(['volumeMounts', ...path], text));
    },
    check,
  );

const NEEDS_GATE = 'needs the feature gate ContainerRestartRules.';

export const sidecar = container(({ restartPolicy }, flag) => {
  if (restartPolicy)
    flag(['restartPolicy'], `${NEEDS_GATE} Remove it, or move the container to initContainers.`, 'warning');
});

export const initContainer = container((own, flag) => {
  if (own.restartPolicy === 'Always') return;
  if (own.restartPolicy) flag(['restartPolicy'], `${NEEDS_GATE} Use Always, or remove it.`, 'warning');
  for (const key of ['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle'] as const) {
    if (own[key]) flag([key], 'is only for an init container with restartPolicy: Always. Set that, or remove it.');
  }
});

const checkMode: ValueCheck<number> = (value, flag) => {
  if (value < 0 || value > 0o777)
    flag([], `is ${value}, and a file mode is from 0 to 511. For octal, write a 0 first.`);
};

const mode: Schema = { checks: [checkMode] };
const path = needed(RELATIVE_PATH);
const items: Schema = { items: partial<k8s.KeyToPath>({ key: NEEDED, path, mode }) };

const podFields: Schema = {
  items: partial<k8s.DownwardAPIVolumeFile>(
    {
      path,
      mode,
      fieldRef: fieldRef(/^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'])?)$/, 'metadata.labels'),
      resourceFieldRef: resourceFieldRef(NEEDED),
    },
    exactlyOne('fieldRef', 'resourceFieldRef'),
  ),
};

const projection = partial<k8s.VolumeProjection>({
  secret: partial({ name: NEEDED, items }),
  configMap: partial({ name: NEEDED, items }),
  downwardAPI: partial({ items: podFields }),
  serviceAccountToken: partial({ path, expirationSeconds: { minimum: 600, maximum: 2 ** 32 } }),
});

const projected = partial<k8s.ProjectedVolumeSource>(
  { defaultMode: mode, sources: { items: projection } },
  ({ sources = [] }, flag) => {
    const paths = sources.flatMap(
      ({ secret, configMap, downwardAPI }) =>
        (secret ?? configMap ?? downwardAPI)?.items?.map((file) => file.path) ?? [],
    );
    if (new Set(paths).size < paths.length) flag(['sources'], 'puts two files at one path. Rename one.');
  },
);

/** The keys that say what kind of volume it is. With none, it is an `emptyDir`. */
export const sourcesOf = (volume: k8s.Volume): string[] => Object.keys(volume).filter((key) => key !== 'name');

/** The kinds that an old in-tree driver mounts are left out. */
export const volume = partial<k8s.Volume>(
  {
    secret: partial({ secretName: NEEDED, defaultMode: mode, items }),
    configMap: partial({ name: NEEDED, defaultMode: mode, items }),
    projected,
    downwardAPI: partial({ defaultMode: mode, items: podFields }),
    persistentVolumeClaim: needs('claimName'),
    emptyDir: partial({ sizeLimit: AMOUNT }),
    ephemeral: needs('volumeClaimTemplate'),
    csi: needs('driver'),
    nfs: partial({ server: NEEDED, path: needed(textThatIs('an absolute path', /^\//)) }),
    hostPath: partial({
      path: needed(textThatIs('a path with no ".."', (text) => !text.split('/').includes('..'))),
      type: oneOf('DirectoryOrCreate', 'Directory', 'FileOrCreate', 'File', 'Socket', 'CharDevice', 'BlockDevice'),
    }),
  },
  (written, flag) => {
    const sources = sourcesOf(written);
    if (sources.length > 1) flag([], `has ${series(sources, 'and')}, and a volume has one source. Keep one.`);
  },
);

export const toleration = partial<k8s.Toleration>(
  {
    key: LABEL_KEY,
    operator: oneOf('Equal', 'Exists'),
    value: textThatIs("a label's value", isLabelValue),
    effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute'),
  },
  ({ key, operator, value, effect, tolerationSeconds }, flag) => {
    if (!key && operator !== 'Exists') flag([], 'has no key, so its operator must be Exists.');
    if (operator === 'Exists' && value) flag(['value'], 'cannot stand beside the operator Exists. Remove it.');
    if (tolerationSeconds !== undefined && effect !== 'NoExecute')
      flag(['tolerationSeconds'], 'is only for the effect NoExecute. Set that, or remove it.');
  },
);

const labelKeys: Schema = { items: needed(LABEL_KEY) };

const checkLabelKeys: ValueCheck<Partial<k8s.PodAffinityTerm>> = (term, flag) => {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  const { matchLabels = {}, matchExpressions = [] } = labelSelector ?? {};
  const taken = [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key), ...mismatchLabelKeys];
  if (!labelSelector && matchLabelKeys.length + mismatchLabelKeys.length > 0)
    flag(['labelSelector'], 'is missing, and the label keys beside it only add to one. Set it.', 'warning');
  if (matchLabelKeys.some((key, index) => taken.includes(key) || matchLabelKeys.indexOf(key) < index))
    flag(['matchLabelKeys'], 'repeats a key that is selected by already. Remove it.', 'warning');
};

export const spreadConstraint = partial<k8s.TopologySpreadConstraint>(
  {
    topologyKey: NEEDED,
    maxSkew: { minimum: 1 },
    matchLabelKeys: labelKeys,
    minDomains: { minimum: 1 },
    whenUnsatisfiable: { enum: ['DoNotSchedule', 'ScheduleAnyway'] },
    nodeAffinityPolicy: oneOf('Honor', 'Ignore'),
    nodeTaintsPolicy: oneOf('Honor', 'Ignore'),
  },
  checkLabelKeys,
  ({ minDomains, whenUnsatisfiable }, flag) => {
    if (minDomains !== undefined && whenUnsatisfiable !== 'DoNotSchedule')
      flag(['minDomains'], 'is only for whenUnsatisfiable: DoNotSchedule. Set that, or remove it.');
  },
);

const nodeLabel = partial<k8s.NodeSelectorRequirement>(
  { key: needed(LABEL_KEY), operator: { enum: ['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'] } },
  ({ operator, values = [] }, flag) => {
    if (/^(Not)?In$/.test(operator) && values.length === 0) flag([], `needs values under ${operator}.`);
    if (/Exists?$/.test(operator) && values.length > 0) flag([], `cannot have values under ${operator}. Remove them.`);
    if (/^[GL]t$/.test(operator) && values.length !== 1) flag([], `needs exactly one value under ${operator}.`);
  },
);

const nodeField = partial<k8s.NodeSelectorRequirement>(
  { key: { enum: ['metadata.name'] }, operator: { enum: ['In', 'NotIn'] } },
  ({ values }, flag) => {
    if (values?.length !== 1) flag([], 'needs exactly one value.');
  },
);

const nodeTerm = partial<k8s.NodeSelectorTerm>({
  matchExpressions: { items: nodeLabel },
  matchFields: { items: nodeField },
});

const podTerm = partial<k8s.PodAffinityTerm>(
  {
    topologyKey: needed(LABEL_KEY),
    namespaces: { items: { constraint: 'namespace' } },
    matchLabelKeys: labelKeys,
    mismatchLabelKeys: labelKeys,
  },
  checkLabelKeys,
);

const weight: Schema = { minimum: 1, maximum: 100 };

const podAffinity = partial<k8s.PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: { items: podTerm },
  preferredDuringSchedulingIgnoredDuringExecution: { items: partial({ weight, podAffinityTerm: podTerm }) },
});

export const affinity = partial<k8s.Affinity>({
  nodeAffinity: partial<k8s.NodeAffinity>({
    requiredDuringSchedulingIgnoredDuringExecution: partial({ nodeSelectorTerms: needed({ items: nodeTerm }) }),
    preferredDuringSchedulingIgnoredDuringExecution: { items: partial({ weight, preference: nodeTerm }) },
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});
