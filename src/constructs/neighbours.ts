import type { ResolvedInstance, ResolvedOperator, Surroundings } from '../config/model';
import type { Problem } from '../findings/finding';
import { inputProblem } from '../findings/input-rules';
import { groupBy } from '../net/maps';
import { defaultOperator } from './standalone';

// An app may spread one cluster over several charts, or hold several clusters. Only its Operators tell which.

export interface ChartContents {
  readonly instances: readonly ResolvedInstance[];
  /** One for each Operator. */
  readonly operators: readonly Surroundings[];
  /** The paths of the constructs that knew of no Operator, and took the built-in release. */
  readonly assuming: readonly string[];
}

/** The operators that a chart has or names. */
function operatorsOf({ operators, instances }: ChartContents): ResolvedOperator[] {
  const distinct = new Set([...operators, ...instances].map(({ operator }) => operator));
  return [...distinct].filter((operator) => operator !== defaultOperator());
}

/** A chart's own instances, and those that exactly one other chart has, unless another Operator runs that chart. */
export function nameableInstances(own: ChartContents, app: readonly ChartContents[]): Map<string, ResolvedInstance> {
  const others = app.filter((chart) => chart !== own);
  const [operator] = others.length > 0 ? operatorsOf(own) : [];
  const neighbours = others.filter((chart) => !operator || operatorsOf(chart).every((theirs) => theirs === operator));
  const byId = groupBy(
    neighbours.flatMap(({ instances }) => instances),
    ({ id }) => id,
  );
  const unambiguous = [...byId.values()].filter((sameId) => sameId.length === 1).flat();
  return new Map([...unambiguous, ...own.instances].map((instance) => [instance.id, instance]));
}

/** Whether an instance would be checked or rendered otherwise than under the built-in release. */
function matters({ operator, cluster }: Surroundings): boolean {
  const { version, suppliedCrds, values } = operator;
  const settings = [...suppliedCrds, ...(values.watchNamespaces ?? []), ...Object.keys(cluster)];
  return version !== defaultOperator().version || settings.length > 0;
}

/** Where it is not plain which Operator a chart's constructs belong to. */
export function operatorProblems(own: ChartContents, app: readonly ChartContents[]): Problem[] {
  if (operatorsOf(own).length > 1) {
    const message = 'This chart has or names more than one Operator. Give each environment a chart of its own.';
    return [inputProblem('invalid-value', message, undefined)];
  }
  const isHere = own.operators.length > 0;
  if (!(isHere ? own.operators : app.flatMap(({ operators }) => operators)).some(matters)) return [];
  const fault = isHere
    ? "was made before the chart's Operator, so it knows nothing of its release and cluster. Make the Operator first."
    : "is in a chart with no Operator, while the app has one. Pass that as an Instance's operator, or make one in this chart first, with install: false.";
  return own.assuming.map((path) => inputProblem('missing-field', `${path} ${fault}`, undefined));
}
