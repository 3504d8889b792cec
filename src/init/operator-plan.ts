import { versionOfOperator } from '../openclaw/chart/deployment';
import { CHART_NAME, DEFAULT_NAMESPACE } from '../openclaw/chart/installation';
import { INSTANCE_LABEL, type KubeObject } from '../manifest/object';
import { BUILT_IN_VERSION } from '../openclaw/versions';
import type { Data } from '../schema/data';

export interface OperatorChoices {
  readonly release?: string | undefined;
  readonly namespace?: string | undefined;
  readonly operatorVersion?: string | undefined;
}

export interface OperatorPlan {
  /** The config's `operator`. */
  readonly settings: Data & { readonly version: string };
  readonly notices: readonly string[];
}

/** A flag wins over what the operator's Deployment among the manifests says, and that over the default. */
export function planOperator(choices: OperatorChoices, values: unknown, objects: readonly KubeObject[]): OperatorPlan {
  const deployment = objects.find((object) => versionOfOperator(object) !== undefined);
  const version =
    choices.operatorVersion?.replace(/^v/, '') ?? (deployment && versionOfOperator(deployment)) ?? BUILT_IN_VERSION;
  const identity = {
    release: choices.release ?? deployment?.metadata.labels?.[INSTANCE_LABEL] ?? CHART_NAME,
    namespace: choices.namespace ?? deployment?.metadata.namespace ?? DEFAULT_NAMESPACE,
  };
  if (deployment && values === undefined) {
    const notice =
      "The operator's own manifests are kept as they are, with install: false. To render it from its Helm values, start again with --values.";
    return { settings: { version, namespace: identity.namespace, install: false }, notices: [notice] };
  }
  if (version === BUILT_IN_VERSION || values !== undefined)
    return { settings: { version, ...identity, values }, notices: [] };
  const notice = `Only the CRDs of ${BUILT_IN_VERSION} are built in, so the config has install: false. To render ${version}, remove that and name its CRD files under operator.crds.`;
  return { settings: { version, ...identity, install: false }, notices: [notice] };
}
