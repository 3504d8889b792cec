import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { EnvironmentConfig, Expectation } from '../../imports/config';
import { constructIdOf } from '../build/object';
import { inputFinding } from '../data/findings/input-rules';
import { ownValidations } from './app';
import { ArgoCd } from './argocd';
import { Instance } from './instance';
import { ClusterDefaults, Operator } from './operator';
import { plainProps, recordProps } from './props';
import { LISTED, Recorder } from './recorder';
import { constructsIn, isInTree, type ConstructRecord } from './records';
import type { Synthesis } from './synthesize';

export type EnvironmentProps = EnvironmentConfig;

/**
 * One cluster, which the command renders to `dist/ID`. Its props are an environment of a config, and any part of them
 * may be a `Lazy` value. Any other object in it, such as a workload of cdk8s-plus, is rendered and checked as an
 * included one is.
 */
export class Environment extends Chart {
  /** The operator, made from the `operator` prop. */
  readonly operator: Operator;
  /** The Argo CD objects, if the props have `argocd`. */
  readonly argocd: ArgoCd | undefined;
  /** @internal */
  readonly _isEnvironment = true;

  constructor(scope: Construct, id: string, props: EnvironmentProps = {}) {
    super(scope, id);
    const recorder = Recorder.of(this);
    const plain = plainProps(props);
    recorder.props = recordProps(props, recorder.originOf(Environment, [], this), plain);
    const { argocd, clusterDefaults, instances, included } = recorder.outlineFrom(recorder.props);

    // These constructs only let the user patch what the props make.
    const listed = new Construct(this, LISTED);
    this.operator = new Operator(listed, 'Operator');
    this.argocd = plain.argocd && new ArgoCd(listed, 'ArgoCd', argocd ?? { repoURL: '' });
    if (clusterDefaults) new ClusterDefaults(listed, 'ClusterDefaults', clusterDefaults.value);
    for (const instance of new Map(instances.map((each) => [each.id, each])).values())
      new Instance(listed, instance.id, instance);
    const objects = new Construct(listed, 'Objects');
    recorder.add({ kind: 'included', construct: objects, props: undefined });
    for (const { object } of included) recorder.manifest(objects, constructIdOf(object), object);
  }

  /** The instance `NAMESPACE/NAME`, whether it comes from the props, a file or a construct. */
  findInstance(name: string): Instance | undefined {
    const isNamed = (record: ConstructRecord): boolean =>
      record.kind === 'instance' && record.id === name && isInTree(record.construct);
    return Recorder.of(this).records.find(isNamed)?.construct as Instance | undefined;
  }

  /** Access that must hold, or the render fails: an entry of `expect`, whose ends may be constructs. */
  expect(expectation: Expectation): void {
    const recorder = Recorder.of(this);
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    const props = recordProps(expectation, recorder.originOf(this.expect, ['expect']));
    recorder.add({ kind: 'expectation', construct: this, props });
  }

  /** The objects that the command renders, in an order in which they can be applied. It throws if there is an error. */
  override toJson(): object[] {
    // This runs the validations.
    super.toJson();
    return Recorder.of(this).takeObjects();
  }

  /** @internal */
  _synthesize(): Synthesis {
    const recorder = Recorder.of(this);
    const synthesis = recorder.synthesize();
    const findings = [...synthesis.findings, ...ownValidations(constructsIn(this))];
    if (this.toJson !== Environment.prototype.toJson) {
      const message = `${this.node.path} has a toJson of its own, which the command does not call. Patch its objects, or give the App a resolver.`;
      findings.push(inputFinding('invalid-value', message, recorder.props?.origin()));
    }
    return { ...synthesis, findings };
  }
}
