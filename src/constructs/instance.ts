import { ApiObject, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import type { InstanceConfig } from '../../imports/config';
import { instanceHeader } from '../build/instance';
import { plus } from '../build/proxy-workload';
import { withDefaults } from '../config/defaults';
import { validateInstance, writtenId } from '../config/instance';
import type { Platform, ResolvedInstance } from '../config/model';
import type { Located } from '../data/findings/place';
import { isData, valueAt } from '../data/values';
import { selectorLabels } from '../operator/pods';
import { declareAccess } from './access';
import { Connections } from './connections';
import { inChartNamespace } from './read-records';
import { Recorder } from './recorder';
import { environmentOf, isInTree, type InstanceRecord } from './records';

export type InstanceProps = InstanceConfig;

/** What the props come to for now. Files and lazy values wait for synthesis, as does the report of any mistake. */
function outlineOf(written: Located<unknown>, { operator, cluster }: Platform): ResolvedInstance | undefined {
  const platform = { operator, cluster };
  return validateInstance(written, { platform, policies: new Map(), report: () => undefined, dropped: [] });
}

/** A selector that lacks a name or a namespace would match more pods, so the object that holds it must fail. */
function required(value: string | undefined, key: string, { node }: Construct): string {
  const produce = (): never => {
    throw new Error(
      `it needs the ${key} of ${node.path}, which is missing, or inside a lazy value. Set that key itself`,
    );
  };
  return value ?? (Lazy.any({ produce }) as string);
}

/**
 * One agent: its NetworkPolicies, then its OpenClawInstance. It is a peer for cdk8s-plus, and in our own lists of peers.
 * A mistake in its props fails the command and `app.synth()`. It can be subclassed, and its validations run too.
 * In a plain chart it takes the chart's namespace unless it has its own, and no Namespace is made for it.
 */
export class Instance extends Construct {
  /** The name of the OpenClawInstance, which its Service and StatefulSet take too. */
  readonly name: string;
  /** Its namespace: from its props, or else from its chart or `instanceDefaults`. */
  readonly namespace: string;
  /** Opens connections to and from the agent. */
  readonly connections: Connections;
  /**
   * The OpenClawInstance, to patch. Its policies follow a patch, and every check sees it. A patch may not rename it,
   * nor, under `policy: static`, touch `security.networkPolicy` or `networking.metricsIngress`, which have left it.
   */
  readonly apiObject: ApiObject;
  /** The policy that isolates the agent. There is none under `networkPolicy.enabled: false`. */
  readonly basePolicy: ApiObject | undefined;
  /** The policy that opens the metrics port. There is none in `operator` mode, or where nobody may reach that port, as by default. */
  readonly metricsPolicy: ApiObject | undefined;
  /** @internal */
  readonly _record: InstanceRecord;

  constructor(scope: Construct, id: string, props: InstanceProps) {
    super(scope, id);
    const cluster = Recorder.of(this);
    const environment = environmentOf(this);
    const path = environment ? ['instances', this.node.path.slice(environment.node.path.length + 1)] : [];
    const recorded = cluster.recordProps(this, props, Instance, path);
    const written = recorded && withDefaults(cluster.outline.instanceDefaults, inChartNamespace(this, recorded));
    // One that stands for an instance of the Environment's props is given that instance's outline.
    const outline = written ? outlineOf(written, cluster.outline) : (props as ResolvedInstance);
    const value: unknown = written?.value ?? props;
    // The outline has left out a default namespace that is lazy.
    const lazyDefault = isData(value) ? valueAt(cluster.props?.value, ['instanceDefaults', 'namespace']) : undefined;
    this.name = valueAt(value, ['name']) as string;
    this.namespace = (valueAt(value, ['namespace']) ?? lazyDefault) as string;
    this._record = cluster.add({
      kind: 'instance',
      construct: this,
      cluster,
      props: recorded,
      id: writtenId(value),
      outline,
      policies: [],
    });
    this.connections = new Connections(this._record);
    declareAccess(this._record);
    this.apiObject = cluster.manifest(this, 'Resource', instanceHeader(this.name, this.namespace, outline?.labels));
    [this.basePolicy, this.metricsPolicy] = ['Base', 'Metrics'].map(
      (key) => this.node.tryFindChild(key) as ApiObject | undefined,
    );
    cluster.build.addValidation(this);
  }

  /**
   * Every policy of the agent so far, of any kind: the two above, those for its hosts and its proxy, the supplemental
   * ones, and those of `connections` and of a `SupplementalPolicy`. One that only a lazy value brings is not among them.
   * Nor are `POLICY.ipv6` and `POLICY.entities`, which are made from a policy after its patches.
   */
  get policies(): ApiObject[] {
    const scopes = new Set([this, ...this._record.policies].filter(isInTree).flatMap(({ node }) => node.findAll()));
    return [...scopes].filter(
      (each): each is ApiObject => ApiObject.isApiObject(each) && each.kind.endsWith('NetworkPolicy'),
    );
  }

  /* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- each version of cdk8s-plus has types of its own, and these fit any */

  /** For cdk8s-plus: the agent's pods as a selector. */
  toPodSelectorConfig<PodSelectorConfig>(): PodSelectorConfig {
    const labelSelector = plus().LabelSelector.of({ labels: selectorLabels(required(this.name, 'name', this)) });
    return { labelSelector, namespaces: { names: [required(this.namespace, 'namespace', this)] } } as PodSelectorConfig;
  }

  /** For cdk8s-plus: the agent's pods as a peer. */
  toNetworkPolicyPeerConfig<NetworkPolicyPeerConfig>(): NetworkPolicyPeerConfig {
    return { podSelector: this.toPodSelectorConfig() } as NetworkPolicyPeerConfig;
  }

  /* eslint-enable @typescript-eslint/no-unnecessary-type-parameters */

  /** For cdk8s-plus. */
  toPodSelector(): this {
    return this;
  }
}
