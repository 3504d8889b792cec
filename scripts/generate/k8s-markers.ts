import { keyedBy } from '../../src/kube/schema/build';
import type { Schema } from '../../src/kube/schema/schema';

// Kubernetes states these facts in Go comments, which no npm package carries.
// `npm run test:reference` compares the result with the operator's own CRDs.

/** The types to generate, along with all that they refer to. */
export const ROOT_TYPES: readonly string[] = [
  'Affinity',
  'Container',
  'NetworkPolicySpec',
  'PodSecurityContext',
  'Toleration',
  'TopologySpreadConstraint',
  'Volume',
];

const QUANTITY_PATTERN =
  '^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$';

const INT_OR_STRING: Schema = { anyOf: [{ type: 'integer' }, { type: 'string' }], 'x-kubernetes-int-or-string': true };

/** Types that a CRD does not spell out field by field. */
export const OPAQUE_TYPES: Readonly<Record<string, Schema>> = {
  IntOrString: INT_OR_STRING,
  Quantity: { ...INT_OR_STRING, pattern: QUANTITY_PATTERN, constraint: 'quantity' },
  Time: { type: 'string', format: 'date-time' },
  ObjectMeta: { type: 'object' },
};

/** Integer fields are 32 bits wide, except these. */
export const INT64_FIELDS: ReadonlySet<string> = new Set([
  'expirationSeconds',
  'fsGroup',
  'observedGeneration',
  'runAsGroup',
  'runAsUser',
  'seconds',
  'supplementalGroups',
  'terminationGracePeriodSeconds',
  'tolerationSeconds',
]);

/** The API server takes a policy without it, as one that selects every pod. */
export const OPTIONAL_FIELDS: ReadonlySet<string> = new Set(['NetworkPolicySpec.podSelector']);

const ATOMIC: Schema = { 'x-kubernetes-map-type': 'atomic' };
const EMPTY_BY_DEFAULT: Schema = { default: '' };
const OBJECT_NAME: Schema = { default: '', constraint: 'objectName' };
const SHELL_TEXT: Schema = { variables: 'literal' };
const OPEN_WHEN_EMPTY: Schema = { whenNull: 'empty' };
const LABELS: Schema = {
  keyConstraint: 'labelKey',
  additionalProperties: { type: 'string', constraint: 'labelValue' },
};

/** Added to a type, or to `Type.field`. Lists are atomic unless this says otherwise. */
export const MARKERS: Readonly<Record<string, Schema>> = {
  'AzureDiskVolumeSource.fsType': { default: 'ext4' },
  'AzureDiskVolumeSource.readOnly': { default: false },
  'Condition.message': { maxLength: 32768 },
  'Condition.observedGeneration': { minimum: 0 },
  'Condition.reason': { minLength: 1, maxLength: 1024, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' },
  'Condition.status': { enum: ['True', 'False', 'Unknown'] },
  'Condition.type': {
    maxLength: 316,
    pattern:
      '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$',
  },
  ConfigMapEnvSource: ATOMIC,
  'ConfigMapEnvSource.name': OBJECT_NAME,
  ConfigMapKeySelector: ATOMIC,
  'ConfigMapKeySelector.name': OBJECT_NAME,
  ConfigMapProjection: ATOMIC,
  'ConfigMapProjection.name': OBJECT_NAME,
  ConfigMapVolumeSource: ATOMIC,
  'ConfigMapVolumeSource.name': OBJECT_NAME,
  'Container.args': SHELL_TEXT,
  'Container.command': SHELL_TEXT,
  'Container.env': keyedBy('name'),
  'Container.name': { constraint: 'dnsLabel' },
  'Container.ports': keyedBy('containerPort', 'protocol'),
  'Container.volumeDevices': keyedBy('devicePath'),
  'Container.volumeMounts': keyedBy('mountPath'),
  'ContainerPort.containerPort': { constraint: 'port' },
  'ContainerPort.name': { constraint: 'port' },
  'ContainerPort.protocol': { default: 'TCP', constraint: 'protocol' },
  'EnvVar.name': { constraint: 'envName' },
  'EnvVar.value': { variables: 'suspect' },
  'ExecAction.command': SHELL_TEXT,
  'GRPCAction.port': { constraint: 'port' },
  'GRPCAction.service': EMPTY_BY_DEFAULT,
  'HTTPGetAction.port': { constraint: 'port' },
  IPBlock: { constraint: 'ipBlock', unsafeIfBlank: ['except'] },
  'IPBlock.cidr': { constraint: 'cidr' },
  'IPBlock.except': { items: { type: 'string', constraint: 'cidr' } },
  'ISCSIVolumeSource.iscsiInterface': { default: 'default' },
  LabelSelector: { ...ATOMIC, unsafeIfBlank: ['matchExpressions', 'matchLabels'] },
  'LabelSelector.matchLabels': LABELS,
  LabelSelectorRequirement: { constraint: 'selectorRequirement' },
  'LabelSelectorRequirement.key': { constraint: 'labelKey' },
  'LabelSelectorRequirement.values': { items: { type: 'string', constraint: 'labelValue' } },
  LocalObjectReference: ATOMIC,
  'LocalObjectReference.name': OBJECT_NAME,
  'NetworkPolicyEgressRule.ports': OPEN_WHEN_EMPTY,
  'NetworkPolicyEgressRule.to': OPEN_WHEN_EMPTY,
  'NetworkPolicyIngressRule.from': OPEN_WHEN_EMPTY,
  'NetworkPolicyIngressRule.ports': OPEN_WHEN_EMPTY,
  NetworkPolicyPeer: { constraint: 'policyPeer', unsafeIfBlank: ['namespaceSelector', 'podSelector'] },
  NetworkPolicyPort: { constraint: 'policyPort', unsafeIfBlank: ['port'] },
  'NetworkPolicyPort.endPort': { constraint: 'port' },
  'NetworkPolicyPort.port': { constraint: 'port' },
  'NetworkPolicyPort.protocol': { constraint: 'protocol' },
  'NetworkPolicySpec.policyTypes': { maxItems: 2, items: { type: 'string', enum: ['Ingress', 'Egress'] } },
  NodeSelector: ATOMIC,
  NodeSelectorTerm: ATOMIC,
  ObjectFieldSelector: ATOMIC,
  'RBDVolumeSource.keyring': { default: '/etc/ceph/keyring' },
  'RBDVolumeSource.pool': { default: 'rbd' },
  'RBDVolumeSource.user': { default: 'admin' },
  ResourceFieldSelector: ATOMIC,
  'ResourceRequirements.claims': keyedBy('name'),
  'ScaleIOVolumeSource.fsType': { default: 'xfs' },
  'ScaleIOVolumeSource.storageMode': { default: 'ThinProvisioned' },
  SecretEnvSource: ATOMIC,
  'SecretEnvSource.name': OBJECT_NAME,
  SecretKeySelector: ATOMIC,
  'SecretKeySelector.name': OBJECT_NAME,
  SecretProjection: ATOMIC,
  'SecretProjection.name': OBJECT_NAME,
  'TCPSocketAction.port': { constraint: 'port' },
  TypedLocalObjectReference: ATOMIC,
  'Volume.name': { constraint: 'dnsLabel' },
};
