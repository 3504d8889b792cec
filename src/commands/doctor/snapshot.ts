import type { KubeObject } from '../../kube/object';

/** Something that could not be read. */
export interface Gap {
  /** As kubectl and RBAC name it, such as `deployments.apps`. */
  readonly resource: string;
  /** Undefined for a read across the cluster. */
  readonly namespace?: string | undefined;
  /** `forbidden`, or else what kubectl said. */
  readonly reason: string;
}

/** The objects of one kind. A kind that the cluster does not serve has none. */
export interface Reading {
  readonly objects: readonly KubeObject[];
  /** The namespaces that were read, where the whole cluster could not be. */
  readonly only?: ReadonlySet<string> | undefined;
  readonly gaps: readonly Gap[];
}

/** What a cluster held when it was read. */
export type Snapshot = Readonly<
  Record<'instances' | 'policies' | 'deployments' | 'crds' | 'clusterDefaults' | 'foreignPolicies' | 'proxies', Reading>
>;

/** A kind of policy as kubectl and RBAC name it. */
export const policyResource = (group: string, kind: string): string =>
  `${kind.toLowerCase().replace(/y$/, 'ie')}s.${group}`;

export const FORBIDDEN = 'forbidden';

/** Whether an object that a reading lacks is really not there. Without a namespace: anywhere in the cluster. */
export function covers({ only }: Reading, namespace?: string): boolean {
  return only === undefined || (namespace !== undefined && only.has(namespace));
}
