import type { InstanceSpec } from '../../imports/openclaw';
import type { RenderedObject, ResolvedEnvironment, ResolvedInstance } from '../config/model';
import type { DraftFinding } from '../data/findings/finding';
import { isNetworkPolicy, type NetworkPolicy } from '../kube/object';
import type { Network } from '../network/network';
import { networkIn } from '../query/context';
import { isInstanceWorkload, type InstanceWorkload } from '../query/instances';
import type { PreviousRender } from './previous-render';

/** What only the command knows, since a library user's app has no output folder of ours. */
export interface OutputFacts {
  /** The text of each file, by its path below the environment's folder. */
  readonly files: ReadonlyMap<string, string>;
  /** The spec, by `namespace/name`, of each instance whose file this render changes, moves or removes. */
  readonly previousSpecs: ReadonlyMap<string, InstanceSpec>;
  /** Those of them that nothing protected from pruning. */
  readonly previouslyPrunable?: ReadonlySet<string>;
  /** Undefined for the first render into a folder. */
  readonly previous?: PreviousRender | undefined;
  /** The output folder from the root of its Git repository, where that is known. */
  readonly pathInRepository?: string | undefined;
}

export interface CheckInput {
  readonly environment: ResolvedEnvironment;
  readonly objects: readonly RenderedObject[];
  readonly output?: OutputFacts;
}

/** All that a rule may look at. What is costly is worked out on first use, and shared. */
export class CheckContext implements CheckInput {
  readonly environment: ResolvedEnvironment;
  readonly objects: readonly RenderedObject[];
  readonly output: OutputFacts | undefined;
  readonly policies: readonly RenderedObject<NetworkPolicy>[];
  private builtNetwork: Network | undefined;

  constructor(
    { environment, objects, output }: CheckInput,
    /** What has been found so far. */
    readonly findings: readonly DraftFinding[] = [],
  ) {
    this.environment = environment;
    this.objects = objects;
    this.output = output;
    this.policies = objects.filter((rendered): rendered is RenderedObject<NetworkPolicy> =>
      isNetworkPolicy(rendered.object),
    );
  }

  get network(): Network {
    return (this.builtNetwork ??= networkIn(this.environment, this.objects));
  }

  workloadOf({ id }: ResolvedInstance): InstanceWorkload {
    const workload = this.network.find(id).find(isInstanceWorkload);
    if (!workload) throw new Error(`The instance ${id} is not among the rendered objects.`);
    return workload;
  }
}
