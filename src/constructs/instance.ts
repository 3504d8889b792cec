import { ApiObject, Chart } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { ClusterConfig, InstanceConfig } from '../../imports/config';
import { withAgentSchema } from '../config/agent-schema';
import { reportKeptDefaults, withDefaults } from '../config/defaults';
import { resolveInstance, writtenId } from '../config/instance';
import { withFiles } from '../config/instance-files';
import type { FileScope } from '../config/load/files';
import type { DroppedItems, PlacedPolicy, ResolvedInstance } from '../config/model';
import { defaultPlatform, resolveCluster } from '../config/platform';
import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { within, type Located } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { extended } from '../data/values';
import { isNetworkPolicy, type KubeObject } from '../kube/object';
import { API_VERSION, INSTANCE_KIND } from '../operator/kinds';
import { selectorLabels } from '../operator/pods';
import { Checks } from './checks';
import { Connections } from './connections';
import { formerBlueprints } from './former-instance';
import { editedInstance } from './instance-edits';
import { instanceBlueprint, instanceObject, policyBlueprints } from './instance-objects';
import { setManifests, type Blueprint, type Manifest } from './manifest';
import { Operator } from './operator';
import { originOf } from './origin';
import { plus } from './plus-objects';
import { plainProps, Props } from './props';
import { contentsOf, environmentOf, isA } from './tree';

export interface InstanceProps extends InstanceConfig {
  /**
   * The operator that runs it, which decides the fields that it may have. It is for a plain chart: an Environment has its own.
   * @default - the Operator made earlier in the same chart, or else the default release
   */
  readonly operator?: Operator;
  /**
   * Facts about the cluster, for checks and for peers that are named. It is for a plain chart too.
   * @default - those of the operator
   */
  readonly cluster?: ClusterConfig;
}

/** In a plain chart, paths start from the working folder. */
const filesOf = oncePer<Chart, FileScope>(() => ({ directory: process.cwd(), excluded: [] }));

/** Stands in while the props have no usable name or namespace, so that `apiObject` is always there. */
const UNUSABLE: Blueprint = {
  header: { apiVersion: API_VERSION, kind: INSTANCE_KIND, metadata: { name: 'invalid' } },
  build: () => undefined,
};

/** A construct that was removed still names its former scope. */
const isInTree = ({ node }: IConstruct): boolean =>
  node.scopes.every((each) => !each.node.scope || each.node.scope.node.tryFindChild(each.node.id) === each);

/**
 * One agent: its NetworkPolicies, then its OpenClawInstance. It is a peer for cdk8s-plus, and in our own lists of peers.
 * A mistake in its props fails the command and `app.synth()`. It can be subclassed, and its validations run too.
 * In a plain chart it takes the chart's namespace unless it has its own, and no Namespace is made for it.
 */
export class Instance extends Construct {
  /** The name of the OpenClawInstance. */
  readonly name: string;
  /** Opens connections to and from the agent. */
  readonly connections: Connections = new Connections(this);
  /**
   * The OpenClawInstance, to patch. Its policies follow a patch, and every check sees it. A patch may not rename it,
   * nor, under `policy: static`, touch `security.networkPolicy` or `networking.metricsIngress`, which have left it.
   */
  readonly apiObject!: ApiObject;
  /** The policy that isolates the agent. There is none under `networkPolicy.enabled: false`. */
  readonly basePolicy: ApiObject | undefined;
  /** The policy that opens the metrics port. There is none in `operator` mode, or where nobody may reach that port. */
  readonly metricsPolicy: ApiObject | undefined;
  /** @internal */
  readonly _kind = 'Instance';
  /** @internal */
  readonly _operator: Operator | undefined;
  /** @internal */
  readonly _checked: Props<ResolvedInstance | undefined>;
  /** @internal What is rendered, patches included. Undefined when the props have no usable name or namespace. */
  _resolved: ResolvedInstance | undefined;
  /** @internal What findings call it. */
  _subject: string | undefined;
  /** @internal Whether a lazy value or a resolver gave it another name or namespace than it was made with. */
  _wasRenamed = false;
  /** The ids of the objects that it last made. */
  private _madeIds: readonly string[] = [];
  private readonly _hostPolicies = new Map<IConstruct, PlacedPolicy>();

  constructor(scope: Construct, id: string, props: InstanceProps) {
    super(scope, id);
    props = plainProps(props);
    this.name = props.name;
    const environment = environmentOf(this);
    const operator: unknown = props.operator;
    this._operator = isA(operator, 'Operator') ? operator : Operator._of(this);
    const path = environment ? ['instances', this.node.path.slice(environment.node.path.length + 1)] : [];
    this._checked = new Props(
      this,
      { value: props, origin: originOf(this, props, new.target, path) },
      {
        validate: (written, report, dropped) => this._validate(written, report, dropped),
        build: (instance) => this._build(instance, instance),
        reads: [contentsOf(this)?._checked, this._operator?._checked],
      },
    );
    Checks.of(this).validateFor(this);
  }

  /** Each NetworkPolicy below this construct: those two, the supplemental ones, and those of `connections`. */
  get policies(): ApiObject[] {
    const objects = this.node.findAll().filter((child): child is ApiObject => ApiObject.isApiObject(child));
    return objects.filter((object) => isNetworkPolicy(object));
  }

  /* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- each version of cdk8s-plus has types of its own, and these fit any */

  /** For cdk8s-plus: the agent's pods as a selector. */
  toPodSelectorConfig<PodSelectorConfig>(): PodSelectorConfig {
    const { name = this.name, namespace } = this._resolved ?? {};
    const labelSelector = plus().LabelSelector.of({ labels: selectorLabels(name) });
    return { labelSelector, namespaces: { names: [namespace] } } as PodSelectorConfig;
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

  /** @internal Tells it of the hosts that a SupplementalPolicy names, or that it names none. */
  _addHosts(owner: IConstruct, policy: PlacedPolicy | undefined): void {
    if (policy) this._hostPolicies.set(owner, policy);
    else if (!this._hostPolicies.delete(owner)) return;
    this._build(this._checked.value, this._resolved);
  }

  /** @internal Rebuilds the policies from the object as it will be written. */
  _followEdits(report: Report): void {
    const props = this._checked.value;
    const manifest = this.node.tryFindChild('Resource') as Manifest | undefined;
    if (!props || !manifest) return;
    const built = instanceObject(props);
    let edited: KubeObject;
    try {
      edited = manifest.edited(built);
    } catch {
      // A patch that cannot be applied is reported when the object is collected.
      return;
    }
    if (edited !== built) this._build(props, editedInstance(props, built, edited, report));
  }

  private _validate(
    { value, origin }: Located<unknown>,
    report: Report,
    dropped: DroppedItems[],
  ): ResolvedInstance | undefined {
    const environment = environmentOf(this);
    const platform = this._operator?._checked.value ?? defaultPlatform();
    const { operator, cluster, ...config } = value as InstanceProps;
    if (!environment && operator && operator !== this._operator) {
      const message = `The operator of ${this.node.path} is not an Operator construct. Make one from those props, and pass it.`;
      report(inputFinding('invalid-value', message, origin('operator')));
    }
    // In an Environment those two keys are unknown, as they are in a config.
    const own =
      environment && (cluster !== undefined || (operator && operator !== this._operator))
        ? (value as InstanceConfig)
        : config;
    const { namespace } = Chart.of(this);
    const contents = contentsOf(this);
    const files = contents?.files ?? filesOf(Chart.of(this));
    const placed = namespace === undefined ? own : { ...own, namespace: own.namespace ?? namespace };
    reportKeptDefaults(contents?._checked.value, { value: placed, origin }, report);
    const written = withDefaults(contents?._checked.value, withFiles({ value: placed, origin }, files, report));
    const subject = writtenId(written.value);
    this._wasRenamed ||= this._madeIds.length > 0 && subject !== this._subject;
    this._subject = subject;
    const facts =
      cluster && !environment
        ? resolveCluster({ value: cluster, origin: within(origin, 'cluster') }, report)
        : platform.cluster;
    const instance = resolveInstance(written, { operator: platform.operator, cluster: facts }, report, dropped);
    const addedPolicies = (): PlacedPolicy[] =>
      [...this._hostPolicies].flatMap(([owner, policy]) => (isInTree(owner) ? policy : []));
    return instance && withAgentSchema(extended(instance, { addedPolicies }), files, report);
  }

  private _build(props: ResolvedInstance | undefined, instance: ResolvedInstance | undefined): void {
    this._resolved = instance;
    const policies = instance ? policyBlueprints(instance) : new Map<string, Blueprint>();
    for (const [id, blueprint] of props?.former ? formerBlueprints(props.former) : []) policies.set(id, blueprint);
    policies.set('Resource', props && instance ? instanceBlueprint(props, instance) : UNUSABLE);
    // What the user took out of the tree stays out.
    const removed = this._madeIds.filter((id) => !this.node.tryFindChild(id));
    for (const id of removed) policies.delete(id);
    this._madeIds = [...policies.keys(), ...removed];
    setManifests(this, policies);
    const [apiObject, basePolicy, metricsPolicy] = ['Resource', 'Base', 'Metrics'].map((id) =>
      this.node.tryFindChild(id),
    );
    Object.assign(this, { apiObject, basePolicy, metricsPolicy });
  }
}
