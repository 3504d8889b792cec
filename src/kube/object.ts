import type { NetworkPolicySpec } from '../../imports/k8s';

export type Labels = Readonly<Record<string, string>>;

export const NAME_LABEL = 'app.kubernetes.io/name';
export const INSTANCE_LABEL = 'app.kubernetes.io/instance';

/** The Pod Security level that a Namespace enforces. */
export const POD_SECURITY_LABEL = 'pod-security.kubernetes.io/enforce';

export interface Metadata {
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly labels?: Labels | undefined;
  readonly annotations?: Labels | undefined;
  readonly [field: string]: unknown;
}

/** The keys of metadata that the API server and controllers set. */
export const SERVER_METADATA: readonly string[] = [
  'creationTimestamp',
  'deletionGracePeriodSeconds',
  'deletionTimestamp',
  'generation',
  'managedFields',
  'ownerReferences',
  'resourceVersion',
  'selfLink',
  'uid',
];

/** Any Kubernetes object, as plain data. A field that is undefined is not written. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

export const POLICY_API_VERSION = 'networking.k8s.io/v1';

export interface NetworkPolicy extends KubeObject {
  readonly apiVersion: typeof POLICY_API_VERSION;
  readonly kind: 'NetworkPolicy';
  readonly spec: NetworkPolicySpec;
}

/** Calico has a kind of the same name, so the API version counts too. */
export function isNetworkPolicy(object: Pick<KubeObject, 'apiVersion' | 'kind'>): object is NetworkPolicy {
  return object.kind === 'NetworkPolicy' && object.apiVersion === POLICY_API_VERSION;
}

/** The API group: empty for `v1`. */
export function groupOf({ apiVersion }: Pick<KubeObject, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `namespace/name`, or the name alone for an object outside any namespace. */
export function qualifiedName({ name, namespace }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

/** For looking an object up by the kind and the name that a reference gives. */
export const objectKey = (kind: string, namespace: string | undefined, name: string): string =>
  `${kind} ${namespace ?? ''}/${name}`;
