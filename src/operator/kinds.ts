import type { KubeObject } from '../kube/object';

export const API_GROUP = 'openclaw.rocks';
export const CRD_VERSION = 'v1alpha1';
export const API_VERSION = `${API_GROUP}/${CRD_VERSION}`;

export const INSTANCE_KIND = 'OpenClawInstance';
export const CLUSTER_DEFAULTS_KIND = 'OpenClawClusterDefaults';
export const SELF_CONFIG_KIND = 'OpenClawSelfConfig';

export const PLURALS = {
  [INSTANCE_KIND]: 'openclawinstances',
  [CLUSTER_DEFAULTS_KIND]: 'openclawclusterdefaults',
  [SELF_CONFIG_KIND]: 'openclawselfconfigs',
} as const;

export type OpenClawKind = keyof typeof PLURALS;

export const OPENCLAW_KINDS = Object.keys(PLURALS) as readonly OpenClawKind[];

export function isOpenClawKind(kind: string): kind is OpenClawKind {
  return Object.hasOwn(PLURALS, kind);
}

/** The operator reads the OpenClawClusterDefaults of this name and no other. */
export const CLUSTER_DEFAULTS_NAME = 'cluster';

/** The operator adds it to every instance, to back up and release the volume before a deletion. */
export const INSTANCE_FINALIZER = `${API_GROUP}/finalizer`;

/** Ours, on an instance whose policy the operator makes: the release that it was rendered for. */
export const OPERATOR_VERSION_ANNOTATION = 'cdk8s-openclaw/operator-version';

export function isInstanceObject({ apiVersion, kind }: KubeObject): boolean {
  return kind === INSTANCE_KIND && apiVersion === API_VERSION;
}

/** The API group of the roles and bindings that the chart and the operator make. */
export const RBAC_GROUP = 'rbac.authorization.k8s.io';
