import { Chart } from 'cdk8s';
import type { Construct, IConstruct } from 'constructs';
import type { ObjectHeader, SingleOwner } from '../build/object';
import type { AddedPolicy, ResolvedInstance } from '../config/model';
import { errorMessage } from '../data/findings/command-error';
import { inputFinding, type DraftFinding } from '../data/findings/finding';
import type { Place } from '../data/findings/place';
import type { Manifest } from './manifest';
import type { Props } from './props';

interface BaseRecord {
  readonly construct: Construct;
  /** Undefined for a construct that only stands for a part of its Environment's props, so that it can be patched. */
  readonly props: Props | undefined;
}

export interface InstanceRecord extends BaseRecord {
  readonly kind: 'instance';
  readonly cluster: Records;
  /** `namespace/name`, unless one of them is lazy. */
  readonly id: string | undefined;
  /** What its props came to when it was made, less their lazy values. It only decides which ApiObjects it has. */
  outline: ResolvedInstance | undefined;
  /** The constructs that add a policy to it. */
  readonly policies: IConstruct[];
}

export interface PolicyRecord extends BaseRecord, Pick<AddedPolicy, 'path' | 'isConnection'> {
  readonly kind: 'policy';
  readonly instance: InstanceRecord | undefined;
}

/** What one construct was told. */
export type ConstructRecord =
  InstanceRecord | PolicyRecord | (BaseRecord & { readonly kind: Exclude<SingleOwner, 'namespaces'> | 'expectation' });

/** All that the constructs of one cluster were told: those of an Environment, or else of a plain chart. */
export interface Records {
  readonly chart: Chart;
  /** The Environment's own. A plain chart has none. */
  readonly props: Props | undefined;
  readonly records: readonly ConstructRecord[];
  readonly manifests: readonly Manifest[];
  /** About how the constructs were used. */
  readonly findings: readonly DraftFinding[];
  manifest(scope: Construct, id: string, header: ObjectHeader): Manifest;
}

/** Not `instanceof`: the command and a package of wrappers may each have their own copy of the classes. */
export const instanceRecordOf = (value: unknown): InstanceRecord | undefined =>
  (value as { readonly _record?: InstanceRecord } | null | undefined)?._record;

export const isEnvironment = (construct: IConstruct): construct is Chart => '_isEnvironment' in construct;

export function environmentOf(construct: IConstruct | undefined): Chart | undefined {
  return !construct || isEnvironment(construct) ? construct : environmentOf(construct.node.scope);
}

/** The chart that stands for a construct's cluster: its Environment, or else its own chart. */
export const clusterOf = (construct: IConstruct): Chart => environmentOf(construct) ?? Chart.of(construct);

/** A cluster's constructs, parents first. An Environment takes in the charts inside it, and a plain chart does not. */
export function constructsIn(cluster: Chart): IConstruct[] {
  const found: IConstruct[] = [];
  const visit = (construct: IConstruct): void => {
    found.push(construct);
    for (const child of construct.node.children)
      if (!Chart.isChart(child) || clusterOf(child) === cluster) visit(child);
  };
  visit(cluster);
  return found;
}

/** A construct that was removed still names its former scope. */
export function isInTree(construct: IConstruct): boolean {
  const { scope, id } = construct.node;
  return !scope || (scope.node.tryFindChild(id) === construct && isInTree(scope));
}

/** For what the user's code throws at synthesis: a lazy value, a resolver, a patch, or a construct of cdk8s-plus. */
export function constructError({ node }: IConstruct, error: unknown, place: Place | undefined): DraftFinding {
  // A failed patch goes on to print the whole object, secrets and all.
  const [reason = ''] = errorMessage(error)
    .replace(/^Failed serializing .*?': (\w*Error: )?/, '')
    .split('\n');
  const message = `${node.path} could not be written: ${reason.replace(/\.$/, '')}. Correct that construct, or its patch.`;
  return inputFinding('construct-error', message, place);
}
