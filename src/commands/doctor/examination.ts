import type { RuleFinding } from '../../checks/rule';
import type { ResolvedEnvironment } from '../../config/model';
import type { Severity } from '../../data/findings/finding';
import { shortSeries } from '../../data/findings/wording';
import { groupBy } from '../../data/groups';
import { listAt, textAt } from '../../data/values';
import type { KubeObject } from '../../kube/object';
import type { Schema } from '../../kube/schema/schema';
import type { LocatedObject } from '../../kube/validate';
import { isOfProxy } from '../../network/kinds/squid';
import { namespaceOf, placedName } from '../../network/model';
import { Network } from '../../network/network';
import type { Policy } from '../../network/policy';
import { readParts } from '../../network/read-parts';
import { isOperator, versionOfOperator, watches } from '../../operator/chart/installed';
import { isInstanceObject, OPERATOR_VERSION_ANNOTATION, type OpenClawKind } from '../../operator/kinds';
import { specSchemaOf } from '../../operator/release';
import { plan, type Plan } from '../../plan/plan';
import type { Snapshot } from './snapshot';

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

/** The manifests beside the cluster: all that a diagnosis may look at. */
export class Examination {
  /** What applying the manifests would do. Its `before` is the live cluster, as far as that was read. */
  readonly sync: Plan;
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

  constructor(
    readonly committed: Committed,
    readonly live: Snapshot,
  ) {
    const liveObjects = Object.values(live).flatMap(({ objects }) => objects.map((object) => ({ object })));
    this.sync = plan({ objects: liveObjects }, { objects: committed.objects });
    const paired = (isWanted: (object: KubeObject) => boolean): Pair[] =>
      committed.objects
        .filter(({ object }) => isWanted(object))
        .map(({ object, origin }) => ({
          object,
          origin,
          id: placedName(object),
          live: this.sync.before.counterpart(object),
        }));
    this.instances = paired(isInstanceObject);
    const objects = [...live.policies.objects, ...live.foreignPolicies.objects];
    this.livePolicies = new Network(readParts(objects, { podCidrs: committed.network.parts.podCidrs }));
    // The committed network leaves out a policy that is named as an instance, so the objects are read again.
    const written = readParts(this.sync.next.cluster.objects, committed.network.parts);
    this.byObject = groupBy([...written.policies, ...this.livePolicies.parts.policies], ({ object }) => object);
    this.policies = paired((object) => this.byObject.has(object));
    this.proxies = paired(isOfProxy);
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
    return specSchemaOf(this.live.crds.objects, kind);
  }
}

/** One question about the cluster: a pure function, with its id beside it. */
export interface Diagnosis {
  readonly id: string;
  readonly severity: Severity;
  /** What it finds, in Markdown, for the page of rules. */
  readonly description: string;
  readonly examine: (examination: Examination) => RuleFinding[];
}

const MAX_NAMED = 5;

export const someOf = (words: readonly string[]): string => shortSeries(words, MAX_NAMED);

/** The message of an object's condition, quoted, if that condition does not hold. */
export function failureMessage(object: object, type: string): string | undefined {
  const condition = listAt(object, ['status', 'conditions']).find((each) => textAt(each, ['type']) === type);
  const message = textAt(condition, ['message']);
  return message && textAt(condition, ['status']) !== 'True' ? JSON.stringify(message) : undefined;
}
