import { groupOf, type KubeObject } from './object';

/** The cluster-scoped kinds that Kubernetes itself serves. */
const CLUSTER_SCOPED_KINDS: ReadonlySet<string> = new Set([
  'APIService',
  'CertificateSigningRequest',
  'ClusterRole',
  'ClusterRoleBinding',
  'ClusterTrustBundle',
  'CSIDriver',
  'CSINode',
  'CustomResourceDefinition',
  'DeviceClass',
  'FlowSchema',
  'IngressClass',
  'IPAddress',
  'MutatingAdmissionPolicy',
  'MutatingAdmissionPolicyBinding',
  'MutatingWebhookConfiguration',
  'Namespace',
  'Node',
  'PersistentVolume',
  'PriorityClass',
  'PriorityLevelConfiguration',
  'ResourceSlice',
  'RuntimeClass',
  'ServiceCIDR',
  'StorageClass',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
  'ValidatingWebhookConfiguration',
  'VolumeAttachment',
  'VolumeAttributesClass',
]);

const BUILT_IN_GROUP =
  /^(|apps|autoscaling|batch|policy|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

export type Scope = 'Cluster' | 'Namespaced';

/** Undefined for a custom kind, whose scope only its CRD knows. */
export function builtInScope(object: KubeObject): Scope | undefined {
  if (!BUILT_IN_GROUP.test(groupOf(object))) return undefined;
  return CLUSTER_SCOPED_KINDS.has(object.kind) ? 'Cluster' : 'Namespaced';
}

/** For a custom kind whose CRD is not at hand. */
export const soundsClusterScoped = (kind: string): boolean =>
  /^(Cluster|Global)|Cluster[wW]ide|Class$|AdminNetworkPolicy$/.test(kind);

export const isCrd = (object: KubeObject): boolean => object.kind === 'CustomResourceDefinition';

export const isNamespace = (object: KubeObject): boolean => object.kind === 'Namespace' && object.apiVersion === 'v1';
