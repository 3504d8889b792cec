import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { EnvironmentConfig, Expectation } from '../../imports/config';
import { includedObject } from '../build/build';
import { inputFinding } from '../data/findings/finding';
import { ownValidations } from './app';
import { ArgoCd } from './argocd';
import { Instance } from './instance';
import { ClusterDefaults, Operator } from './operator';
import { plainProps, recordProps } from './props';
import { Recorder } from './recorder';
import { constructsIn, isInTree } from './records';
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

    // These constructs only let the user patch what the props make. They share a scope, so that no id clashes.
    const listed = new Construct(this, 'cdk8s-openclaw');
    recorder.isListing = true;
    this.operator = new Operator(listed, 'Operator');
    this.argocd = plain.argocd && new ArgoCd(listed, 'ArgoCd', argocd ?? { repoURL: '' });
    if (clusterDefaults) new ClusterDefaults(listed, 'ClusterDefaults', clusterDefaults.value);
    for (const instance of new Map(instances.map((each) => [each.id, each])).values())
      new Instance(listed, instance.id, instance);
    const objects = new Construct(listed, 'Objects');
    recorder.add({ kind: 'included', construct: objects, props: undefined });
    for (const { id: key, object } of included.map(includedObject)) recorder.manifest(objects, key, object);
    recorder.isListing = false;
  }

  /** The instance `NAMESPACE/NAME`, whether it comes from the props, a file or a construct. */
  findInstance(name: string): Instance | undefined {
    return Recorder.of(this).instances.get(name)?.find(isInTree) as Instance | undefined;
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
    const { build } = Recorder.of(this);
    // This validates the whole App, which `app.synth()` need not do again for each Environment.
    if (!build.hasPassed) super.toJson();
    return build.takeObjects();
  }

  /** @internal */
  _synthesize(): Synthesis {
    const recorder = Recorder.of(this);
    // The user's validations go first, since one may edit an object.
    const findings = ownValidations(constructsIn(this));
    if (this.toJson !== Environment.prototype.toJson) {
      const message = `${this.node.path} has a toJson of its own, which the command does not call. Patch its objects, or give the App a resolver.`;
      findings.push(inputFinding('invalid-value', message, recorder.props?.origin()));
    }
    const synthesis = recorder.build.synthesize();
    return { ...synthesis, findings: [...synthesis.findings, ...findings] };
  }
}
