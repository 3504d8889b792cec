import { Chart } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { runChecks } from '../checks/run';
import type { ResolvedInstance, Surroundings } from '../config/model';
import { describeProblem, toFinding, type Finding, type Problem, type Report } from '../findings/finding';
import { originIn } from '../findings/place';
import { groupBy } from '../net/maps';
import { nameableInstances, operatorProblems, type ChartContents } from './neighbours';
import { withOwnChecked } from './own-objects';
import { collectObjects } from './placement';
import { defaultOperator } from './standalone';
import { unwritableText } from './unwritable-text';

type Nameable = ReadonlyMap<string, ResolvedInstance>;

interface Inspection {
  readonly problems: readonly Problem[];
  readonly bySubject: ReadonlyMap<string | undefined, readonly Problem[]>;
  /** The constructs that it has served. */
  readonly asked: Set<IConstruct>;
}

const inventories = new WeakMap<Chart, Inventory>();
const inventoriesByApp = new WeakMap<IConstruct, Inventory[]>();

/** What our constructs in one chart know, gathered so that the checks can see them together. */
export class Inventory implements ChartContents {
  readonly instances: ResolvedInstance[] = [];
  readonly operators: Surroundings[] = [];
  readonly assuming: string[] = [];
  readonly report: Report = (problem) => this.found.push(problem);
  private readonly found: Problem[] = [];
  private readonly app: Inventory[];
  /** The subjects whose errors a construct of their own reports. */
  private readonly claimed = new Set<string | undefined>();
  /** What peers were last resolved against, and what that found. Gone once the app gets another instance. */
  private resolution: { readonly nameable: Nameable; readonly problems: Problem[] } | undefined;
  private inspection: Inspection | undefined;

  private constructor(private readonly chart: Chart) {
    this.app = inventoriesByApp.get(chart.node.root) ?? [];
    this.app.push(this);
    inventoriesByApp.set(chart.node.root, this.app);
    // A chart is validated before its children, which reuse this inspection and report their own errors.
    chart.node.addValidation({
      validate: () => errorLines(this.inspect().problems.filter(({ subject }) => !this.claimed.has(subject))),
    });
  }

  static of(construct: IConstruct): Inventory {
    const chart = Chart.of(construct);
    const inventory = inventories.get(chart) ?? new Inventory(chart);
    inventories.set(chart, inventory);
    inventory.inspection = undefined;
    return inventory;
  }

  /** What has come up while props were checked and peers resolved. */
  get problems(): Problem[] {
    return [...this.found, ...(this.resolution?.problems ?? [])];
  }

  /** Those of the chart's Operator. Without one, the construct is noted, in case the app turns out to have one. */
  surroundingsOf(construct: IConstruct): Surroundings {
    if (this.operators.length === 0) this.assuming.push(construct.node.path);
    return this.operators[0] ?? { operator: defaultOperator(), cluster: {} };
  }

  add(instance: ResolvedInstance): void {
    this.instances.push(instance);
    for (const inventory of this.app) inventory.resolution = inventory.inspection = undefined;
  }

  /** Builds on first use, since a peer may name an instance that is made later, and again if one is. */
  deferred<T>(build: (instances: Nameable, report: Report) => T): () => T {
    let built: { readonly value: T; readonly resolution: object } | undefined;
    return () => {
      const resolution = (this.resolution ??= { nameable: nameableInstances(this, this.app), problems: [] });
      if (built?.resolution !== resolution)
        built = { resolution, value: build(resolution.nameable, (problem) => resolution.problems.push(problem)) };
      return built.value;
    };
  }

  /** Makes a construct's validation fail with the errors about one subject. */
  reportOn(construct: IConstruct, subject: string | undefined): void {
    this.claimed.add(subject);
    construct.node.addValidation({
      validate: () => {
        // One inspection serves each construct once. Whoever asks again may have changed the chart since.
        const { bySubject, asked } = this.inspection?.asked.has(construct) === false ? this.inspection : this.inspect();
        asked.add(construct);
        return errorLines(bySubject.get(subject) ?? []);
      },
    });
  }

  /** Runs the checks that the command runs, on the chart as it is now. */
  inspect(): Inspection {
    const { operator = defaultOperator(), cluster = {} } = this.operators[0] ?? this.instances[0] ?? {};
    const inOwnObjects: Problem[] = [];
    const objects = withOwnChecked(collectObjects(this.chart), operator.release, (problem) =>
      inOwnObjects.push(problem),
    );
    const environment = {
      name: this.chart.node.id,
      origin: originIn(undefined),
      operator,
      cluster,
      instanceDefaults: undefined,
      clusterDefaults: undefined,
      instances: this.instances,
      included: objects.filter(({ role }) => role === 'included'),
      expectations: [],
      waivers: [],
    };
    const earlier = [
      ...this.problems,
      ...inOwnObjects,
      ...operatorProblems(this, this.app),
      ...unwritableText(objects),
    ];
    const problems = runChecks({ environment, objects }, earlier);
    this.inspection = { problems, bySubject: groupBy(problems, ({ subject }) => subject), asked: new Set() };
    return this.inspection;
  }
}

function errorLines(problems: readonly Problem[]): string[] {
  return problems
    .filter(({ severity }) => severity === 'error')
    .map((problem) => `${problem.rule}: ${describeProblem(problem)}`);
}

/** All that the checks find in a construct's chart. Errors also fail `app.synth()`; warnings show only here. */
export function findingsOf(scope: IConstruct): Finding[] {
  return Inventory.of(scope).inspect().problems.map(toFinding);
}
