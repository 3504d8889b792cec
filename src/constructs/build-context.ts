import { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { FindObject } from '../config/agent-config';
import type { ResolvedInstance } from '../config/model';
import type { Report } from '../data/findings/finding';
import { groupBy } from '../data/groups';
import { objectFinder } from './find-object';
import type { Operator } from './operator';
import { clusterOf, constructsIn, environmentOf, isA } from './tree';

/** What an object may depend on, beside its construct's props. */
export interface BuildContext {
  /** The instances that a peer may name, by `namespace/name`. */
  readonly instances: () => ReadonlyMap<string, ResolvedInstance>;
  /** The user's own objects, and the cluster defaults. */
  readonly find: FindObject;
  readonly isSyncedByArgoCd: () => boolean;
  readonly report: Report;
}

export const instancesAmong = (constructs: readonly IConstruct[]): ResolvedInstance[] =>
  constructs.flatMap((construct) => (isA(construct, 'Instance') && construct._resolved) || []);

/** The Operators that some constructs are or name. */
export function operatorsAmong(constructs: readonly IConstruct[]): Operator[] {
  const operators = constructs.map((construct) => (isA(construct, 'Instance') ? construct._operator : construct));
  return [...new Set(operators.filter((construct) => isA(construct, 'Operator')))];
}

/** Plain charts may spread one cluster over several. These are the instances that exactly one other chart has. */
function instancesNearby(chart: Chart, own: readonly IConstruct[]): ResolvedInstance[] {
  const [operator] = operatorsAmong(own);
  const nearby = chart.node.root.node
    .findAll()
    .filter((other): other is Chart => other !== chart && Chart.isChart(other) && !environmentOf(other))
    .map(constructsIn)
    .filter((theirs) => !operator || operatorsAmong(theirs).every((each) => each === operator))
    .flatMap(instancesAmong);
  return [...groupBy(nearby, ({ id }) => id).values()].filter((namesakes) => namesakes.length === 1).flat();
}

/** Nothing is looked up before it is asked for, so that one object's `toJson()` does not walk the whole tree. */
export function buildContextOf(construct: IConstruct, report: Report = () => undefined): BuildContext {
  const cluster = clusterOf(construct);
  let instances: Map<string, ResolvedInstance> | undefined;
  const findInstances = (): ResolvedInstance[] => {
    const own = constructsIn(cluster);
    return [...(isA(cluster, 'Environment') ? [] : instancesNearby(cluster, own)), ...instancesAmong(own)];
  };
  const context: BuildContext = {
    find: objectFinder(cluster, () => context),
    instances: () => (instances ??= new Map(findInstances().map((instance) => [instance.id, instance]))),
    isSyncedByArgoCd: () => constructsIn(cluster).some((each) => isA(each, 'ArgoCd')),
    report,
  };
  return context;
}
