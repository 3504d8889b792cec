import type { InstanceSpec } from '../../../imports/openclaw';
import type { ResolvedEnvironment } from '../../config/model';
import { groupBy } from '../../data/groups';
import { cached } from '../../data/memoize';
import type { KubeObject } from '../../kube/object';
import type { Schema } from '../../kube/schema/schema';
import type { LocatedObject } from '../../kube/validate';
import { isOfProxy } from '../../network/kinds/squid';
import { identityOf, namespaceOf, placedName } from '../../network/model';
import { Network } from '../../network/network';
import type { Policy } from '../../network/policy';
import { readParts } from '../../network/read-parts';
import { isOperator, versionOfOperator, watches } from '../../operator/chart/installed';
import { isInstanceObject, OPERATOR_VERSION_ANNOTATION, type OpenClawKind } from '../../operator/kinds';
import { specSchemaOf } from '../../operator/release';
import type { Reading, Snapshot } from './snapshot';

/** What the cluster should hold. */
export interface Committed {
  readonly objects: readonly LocatedObject[];
  readonly network: Network;
  readonly environment?: ResolvedEnvironment | undefined;
}

/** A committed object, and its namesake in the cluster. */
export interface Pair extends LocatedObject {
  readonly id: string;
  readonly live: KubeObject | undefined;
}

export const specOf = (instance: KubeObject): InstanceSpec => instance.spec ?? {};

function paired(
  { objects }: Committed,
  reading: Pick<Reading, 'objects'>,
  isOfKind: (object: KubeObject) => boolean,
): Pair[] {
  const live = new Map(reading.objects.map((object) => [identityOf(object), object]));
  return objects
    .filter(({ object }) => isOfKind(object))
    .map(({ object, origin }) => ({ object, origin, id: placedName(object), live: live.get(identityOf(object)) }));
}

/** The manifests beside the cluster: all that a diagnosis may look at. */
export class Examination {
  readonly instances: readonly Pair[];
  /** Of each kind that is evaluated. */
  readonly policies: readonly Pair[];
  /** The Deployment, the Service and the ConfigMap of each agent's proxy. */
  readonly proxies: readonly Pair[];
  /** The cluster's policies, to evaluate. */
  readonly livePolicies: Network;
  /** The cluster's Deployments that run the operator. */
  readonly operators: readonly KubeObject[];
  /** The committed one, unless the operator is installed by other means. */
  readonly renderedOperator: LocatedObject | undefined;
  private readonly byObject: ReadonlyMap<KubeObject | undefined, readonly Policy[]>;
  private readonly schemas = new Map<OpenClawKind, Schema | undefined>();

  constructor(
    readonly committed: Committed,
    readonly live: Snapshot,
  ) {
    this.instances = paired(committed, live.instances, isInstanceObject);
    const objects = [...live.policies.objects, ...live.foreignPolicies.objects];
    this.livePolicies = new Network(readParts(objects, { podCidrs: committed.network.parts.podCidrs }));
    // Not the committed network's, which lacks a policy that is named as an instance.
    const written = readParts(
      committed.objects.map(({ object }) => object),
      committed.network.parts,
    );
    this.byObject = groupBy([...written.policies, ...this.livePolicies.parts.policies], ({ object }) => object);
    this.policies = paired(committed, { objects }, (object) => this.byObject.has(object));
    this.proxies = paired(committed, live.proxies, isOfProxy);
    this.renderedOperator = committed.objects.find(({ object }) => isOperator(object));
    const renderedId = this.renderedOperator && placedName(this.renderedOperator.object);
    this.operators = live.deployments.objects.filter(
      (object) => isOperator(object) || placedName(object) === renderedId,
    );
  }

  /** What a committed or a live object comes to. Nothing, if it cannot be evaluated. */
  policiesIn(object: KubeObject): readonly Policy[] {
    return this.byObject.get(object) ?? [];
  }

  /** The operators that these manifests render or depend on. A cluster may have one for each team. */
  get relevantOperators(): KubeObject[] {
    const renderedId = this.renderedOperator && placedName(this.renderedOperator.object);
    return this.operators.filter(
      (operator) =>
        placedName(operator) === renderedId ||
        this.instances.some(({ object }) => watches(operator, namespaceOf(object))),
    );
  }

  /** The release that the manifests were made for, where they say. */
  get renderedVersion(): string | undefined {
    return (
      (this.renderedOperator && versionOfOperator(this.renderedOperator.object)) ??
      this.committed.environment?.operator.version ??
      this.instances.map(({ object }) => object.metadata.annotations?.[OPERATOR_VERSION_ANNOTATION]).find(Boolean)
    );
  }

  /** The schema of a kind's spec in the installed CRD, if that could be read. */
  installedSchema(kind: OpenClawKind): Schema | undefined {
    return cached(this.schemas, kind, () => specSchemaOf(this.live.crds.objects, kind));
  }
}
