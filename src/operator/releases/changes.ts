import type { ClusterDefaultsSpec, InstanceSpec } from '../../../imports/openclaw';
import type { Severity } from '../../data/findings/finding';
import type { RuleDescription } from '../../data/findings/input-rules';
import type { Origin, Place } from '../../data/findings/place';
import type { Data } from '../../data/values';
import type { Schema } from '../../kube/schema/schema';
import type { ManagerPermissions } from '../chart/permissions';
import type { NamedSpec, OpenClawKind } from '../kinds';

/** What the operator's NetworkPolicy can depend on, where not every release has it. */
export type PolicyFeature = 'metricsIngress' | 'allowSameNamespaceIngress' | 'netbird';

export interface AddedField {
  /** Below `spec` or `status`. A step through a list leads to its items. */
  readonly path: readonly [...string[], string];
  readonly schema: Schema;
  /** The operator's policy has this feature where the CRD has this field. */
  readonly policyFeature?: PolicyFeature;
  /** It only shapes the policy, so `policy: static` renders it on any release. */
  readonly isPolicyOnly?: true;
}

export type AddedFields = Readonly<Partial<Record<OpenClawKind, readonly AddedField[]>>>;

/** A key that the operator adds to the agent's config, unless the user set it. */
export interface ConfigAddition {
  readonly path: readonly string[];
  /** Where it varies, one of the right type. */
  readonly value: unknown;
  readonly applies?: (spec: InstanceSpec, config: Data) => boolean;
}

/** An instance, as a release's rules see it. */
export interface CheckedInstance extends NamedSpec {
  /** Takes a path in the spec. */
  readonly origin: Origin;
  /** The operator's release. */
  readonly version: string;
  readonly clusterDefaults: ClusterDefaultsSpec;
  /** The agent's config as the user wrote it. Undefined if it is not in the render. */
  readonly agentConfig: Data | undefined;
  /** The way back to one of the user's own objects in the instance's namespace. */
  readonly originOf: (kind: string, name: string) => Origin | undefined;
}

/** A rule of a release's webhook, or a trap in its code. It holds until a later release `fixes` it. */
export interface ReleaseRule extends RuleDescription {
  readonly id: string;
  /** Keys whose absence it may report. */
  readonly misses?: readonly string[];
  /** For a fault of a pair: it holds only where the image's tag names one of these versions of the agent. */
  readonly agents?: { readonly from?: string; readonly before?: string };
  readonly check: (
    instance: CheckedInstance,
    report: (place: Place, message: string, severity?: Severity) => void,
  ) => void;
}

/** What one release of the operator changes in the one before it. */
export interface ReleaseChanges {
  readonly version: string;
  readonly spec?: AddedFields;
  readonly status?: AddedFields;
  /** Each list replaces the earlier release's. */
  readonly permissions?: Partial<ManagerPermissions>;
  readonly agentConfig?: { readonly adds?: readonly ConfigAddition[]; readonly drops?: readonly ConfigAddition[] };
  readonly rules?: readonly ReleaseRule[];
  /** Rules of earlier releases that no longer hold. */
  readonly fixes?: readonly ReleaseRule[];
}
