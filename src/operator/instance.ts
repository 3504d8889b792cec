import type { ClusterDefaultsSpec, InstanceSpec } from '../../imports/openclaw';
import type { Origin } from '../data/findings/place';
import type { Data } from '../data/values';
import type { KubeObject } from '../kube/object';
import type { Schema } from '../kube/schema/schema';
import type { LocatedObject } from '../kube/validate';
import type { Workload } from '../network/model';
import type { Policy } from '../network/policy';
import type { INSTANCE_KIND } from './kinds';

/** An OpenClawInstance in a cluster, as the operator there reads it. */
export interface ClusterInstance extends Workload {
  readonly kind: typeof INSTANCE_KIND;
  readonly object: KubeObject;
  /** Takes a path in the object. */
  readonly origin: Origin;
  /** The object's spec, with what the cluster defaults add to it. */
  readonly spec: InstanceSpec;
  /** The schema of the spec in the cluster's CRD. */
  readonly schema: Schema;
  readonly clusterDefaults: ClusterDefaultsSpec | undefined;
  /** The agent's own config as the user wrote it. Undefined if the manifests lack it, or it does not parse. */
  readonly agentConfig: Data | undefined;
  /** False for a config that needs JSON5, which the operator passes on unread. */
  readonly isConfigJson: boolean;
  readonly operatorVersion: string;
  /** Nothing names the operator's release, so `operatorVersion` is the default one. */
  readonly isVersionAssumed: boolean;
  /** The policy that the operator makes for it in the cluster. None in static mode. */
  readonly operatorPolicy: Policy | undefined;
  /** An object in its namespace. For a Secret that a controller makes, this is the object that it is made from. */
  readonly find: (kind: string, name: string) => LocatedObject | undefined;
}
