import { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { runChecks } from '../checks/run';
import type { ResolvedInstance, Surroundings } from '../config/model';
import { describeProblem, toFinding, type Finding, type Problem, type Report } from '../findings/finding';
import { originIn } from '../findings/place';
import { defaultOperator } from './standalone';
import { collectObjects } from './placement';

const inventories = new WeakMap<Chart, Inventory>();
const instancesByApp = new WeakMap<IConstruct, Map<string, ResolvedInstance>>();

/** What our constructs in one chart know, gathered so that the checks can see them together. */
export class Inventory {
  readonly instances: ResolvedInstance[] = [];
  readonly problems: Problem[] = [];
  /** The instances of the whole app, which a peer may name. */
  readonly nameable: Map<string, ResolvedInstance>;
  readonly report: Report = (problem) => this.problems.push(problem);
  private declared: Surroundings | undefined;
  private inspection: readonly Problem[] | undefined;

  private constructor(private readonly chart: Chart) {
    const app = chart.node.root;
    this.nameable = instancesByApp.get(app) ?? new Map<string, ResolvedInstance>();
    instancesByApp.set(app, this.nameable);
    // A chart is validated before its children, which reuse this inspection and report their own errors.
    const isAnInstances = ({ subject }: Problem): boolean => subject !== undefined && this.nameable.has(subject);
    chart.node.addValidation({
      validate: () => errorLines(this.inspect().filter((problem) => !isAnInstances(problem))),
    });
  }

  static of(construct: IConstruct): Inventory {
    const chart = Chart.of(construct);
    const inventory = inventories.get(chart) ?? new Inventory(chart);
    inventories.set(chart, inventory);
    inventory.inspection = undefined;
    return inventory;
  }

  /** Those of the chart's Operator, once there is one. */
  get surroundings(): Surroundings {
    return this.declared ?? { operator: defaultOperator(), cluster: {} };
  }

  set surroundings(surroundings: Surroundings) {
    this.declared = surroundings;
  }

  add(instance: ResolvedInstance): void {
    this.instances.push(instance);
    this.nameable.set(instance.id, instance);
  }

  /** Runs the checks that the command runs, on the chart as it is now. */
  inspect(): readonly Problem[] {
    const objects = collectObjects(this.chart);
    const { operator, cluster } = this.declared ?? this.instances[0] ?? this.surroundings;
    const environment = {
      name: this.chart.node.id,
      origin: originIn(undefined),
      operator,
      cluster,
      hasInstanceDefaults: false,
      clusterDefaults: undefined,
      instances: this.instances,
      included: objects.filter(({ role }) => role === 'included'),
      expectations: [],
      waivers: [],
    };
    this.inspection = runChecks({ environment, objects }, this.problems);
    return this.inspection;
  }

  errorsAbout(subject: string): string[] {
    return errorLines((this.inspection ?? this.inspect()).filter((problem) => problem.subject === subject));
  }
}

function errorLines(problems: readonly Problem[]): string[] {
  return problems
    .filter(({ severity }) => severity === 'error')
    .map((problem) => `${problem.rule}: ${describeProblem(problem)}`);
}

/** All that the checks find in a construct's chart. Errors also fail `app.synth()`; warnings show only here. */
export function findingsOf(scope: IConstruct): Finding[] {
  return Inventory.of(scope).inspect().map(toFinding);
}
