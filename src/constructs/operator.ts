import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { OperatorConfig } from '../../imports/config';
import type { ClusterDefaultsSpec } from '../../imports/openclaw';
import { CLUSTER_DEFAULTS_HEADER, operatorObjects } from '../build/operator';
import { originIn } from '../data/findings/place';
import { appStateOf } from './app';
import { Recorder } from './recorder';
import { environmentOf } from './records';

export type OperatorProps = OperatorConfig;

/**
 * The OpenClaw operator: what its Helm chart renders, under the same names, with its CRDs. An Environment makes its own.
 * A plain chart may have one, whose release then decides the fields of that chart's instances.
 */
export class Operator extends Construct {
  /** Its Deployment, to patch. There is none under `install: false`. */
  readonly apiObject: ApiObject | undefined;

  constructor(scope: Construct, id: string, props: OperatorProps = {}) {
    super(scope, id);
    const recorder = Recorder.of(this);
    const recorded = recorder.recordProps(this, props, Operator, ['operator']);
    recorder.add({ kind: 'operator', construct: this, props: recorded });
    const isPlainChart = !environmentOf(this);
    if (isPlainChart) {
      const { operator } = recorder.outlineFrom({ value: { operator: recorded?.value }, origin: originIn(undefined) });
      appStateOf(this).releases.add(operator.version);
    }
    for (const { id: key, object } of operatorObjects(recorder.outline, isPlainChart))
      recorder.manifest(this, key, object);
    [this.apiObject] = this.objectsOfKind('Deployment');
    this.node.defaultChild = this.apiObject;
  }

  /** The operator's objects of one kind, such as `ClusterRole`, to patch. */
  objectsOfKind(kind: string): ApiObject[] {
    return this.node.children.filter(
      (child): child is ApiObject => ApiObject.isApiObject(child) && child.kind === kind,
    );
  }
}

/** The OpenClawClusterDefaults singleton, under the one name that the operator reads. */
export class ClusterDefaults extends Construct {
  /** The OpenClawClusterDefaults, to patch. */
  readonly apiObject: ApiObject;

  constructor(scope: Construct, id: string, props: ClusterDefaultsSpec) {
    super(scope, id);
    const recorder = Recorder.of(this);
    const recorded = recorder.recordProps(this, props, ClusterDefaults, environmentOf(this) ? ['clusterDefaults'] : []);
    recorder.add({ kind: 'clusterDefaults', construct: this, props: recorded });
    this.apiObject = recorder.manifest(this, 'Resource', CLUSTER_DEFAULTS_HEADER);
  }
}
