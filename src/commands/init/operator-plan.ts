import type { Report } from '../../data/findings/finding';
import { inputFinding } from '../../data/findings/input-rules';
import { series } from '../../data/findings/wording';
import type { Data } from '../../data/values';
import { INSTANCE_LABEL, type KubeObject } from '../../kube/object';
import { CHART_NAME, DEFAULT_NAMESPACE } from '../../operator/chart/installation';
import { versionOfOperator } from '../../operator/chart/installed';
import { BUILT_IN_VERSIONS, DEFAULT_VERSION, isBuiltIn, NEWEST_KNOWN_VERSION } from '../../operator/versions';
import type { ChartRelease } from './chart-release';

export interface OperatorChoices {
  readonly release?: string | undefined;
  readonly namespace?: string | undefined;
  readonly operatorVersion?: string | undefined;
}

/** What is known of an install that is taken over. */
interface Install {
  readonly values: unknown;
  readonly objects: readonly KubeObject[];
  readonly chartRelease?: ChartRelease | undefined;
}

interface OperatorPlan {
  /** The config's `operator`. */
  readonly settings: Data;
  readonly notices: readonly string[];
}

const KEPT_AS_IT_IS =
  "The operator's own manifests are kept as they are, with install: false. To render it from its Helm values, start again with --values.";

const VERSION_ASSUMED = `Nothing that was given says which release of the operator runs, so the config has ${DEFAULT_VERSION}. If another runs, set operator.version to it before you sync.`;

/** A flag wins over what the install says of itself. Only a new repository gets the newest release. */
export function planOperator(
  { release, namespace, operatorVersion }: OperatorChoices,
  install: Install | undefined,
  report: Report,
): OperatorPlan {
  const { values, objects = [], chartRelease } = install ?? {};
  const deployment = objects.find((object) => versionOfOperator(object) !== undefined);
  const known =
    operatorVersion?.replace(/^v/, '') ?? chartRelease?.version ?? (deployment && versionOfOperator(deployment));
  if (known === undefined && chartRelease) {
    const message = `This ${chartRelease.installer.object.kind} names no exact version of the chart, and a guess could change the operator. Name the one that runs with --operator-version.`;
    report(inputFinding('invalid-value', message, chartRelease.versionPlace));
  }
  const version = known ?? (install ? DEFAULT_VERSION : NEWEST_KNOWN_VERSION);
  if (values === undefined && (deployment || !isBuiltIn(version))) {
    const noCrds = `Only ${series(BUILT_IN_VERSIONS, 'and')} are built in, so the config has install: false. To render ${version}, remove that and name its CRD files under operator.crds.`;
    // A release or namespace that was asked for stays, so that a finding says it has no effect.
    return {
      settings: { version, release, namespace, install: false },
      notices: [deployment ? KEPT_AS_IT_IS : noCrds],
    };
  }
  const settings = {
    version,
    release: release ?? chartRelease?.release ?? deployment?.metadata.labels?.[INSTANCE_LABEL] ?? CHART_NAME,
    namespace: namespace ?? chartRelease?.namespace ?? deployment?.metadata.namespace ?? DEFAULT_NAMESPACE,
    values,
  };
  return { settings, notices: install && known === undefined ? [VERSION_ASSUMED] : [] };
}
