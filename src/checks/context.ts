import type { RenderedObject, ResolvedEnvironment, ResolvedInstance } from '../config/model';
import type { DraftFinding } from '../data/findings/finding';
import { isNetworkPolicy, type NetworkPolicy } from '../kube/object';
import type { Network } from '../network/network';
import type { ClusterInstance } from '../operator/instance';
import { INSTANCE_KIND } from '../operator/kinds';
import type { ObjectInFile } from '../plan/change';
import { Cluster } from '../query/cluster';

/** What only the command knows, since a library user's app has no output folder of ours. */
export interface OutputFacts {
  /** The text of each file, by its path below the environment's folder. */
  readonly files: ReadonlyMap<string, string>;
  /** The objects that the output folder holds. It is `objects` itself where no file changes. */
  readonly previous?: readonly ObjectInFile[] | undefined;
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
  /** The cluster once this render is applied. */
  readonly cluster: Cluster;

  constructor(
    { environment, objects, output }: CheckInput,
    /** What has been found so far. */
    readonly findings: readonly DraftFinding[] = [],
  ) {
    this.environment = environment;
    this.objects = objects;
    this.output = output;
    this.cluster = Cluster.of(objects, environment);
    this.policies = objects.filter((rendered): rendered is RenderedObject<NetworkPolicy> =>
      isNetworkPolicy(rendered.object),
    );
  }

  get network(): Network {
    return this.cluster.network;
  }

  /** What an instance of the config comes to in the cluster. */
  workloadOf({ id, namespace, name }: ResolvedInstance): ClusterInstance {
    const object = this.cluster.find(INSTANCE_KIND, namespace, name);
    if (!object) throw new Error(`The instance ${id} is not among the rendered objects.`);
    return this.cluster.instanceOf(object);
  }
}
