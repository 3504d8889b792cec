import { isDeepStrictEqual } from 'node:util';
import type { IConstruct } from 'constructs';
import { runChecks } from '../checks/run';
import { describeFinding, type DraftFinding } from '../data/findings/finding';
import { groupBy } from '../data/groups';
import type { KubeObject } from '../kube/object';
import { appStateOf, ownValidations, type Run } from './app';
import { writerFindings } from './cdk8s-writer';
import { copyOf, type Manifest } from './manifest';
import { constructsIn, isInTree, type Records } from './records';
import { synthesize, type Synthesis } from './synthesize';

interface LastBuild {
  readonly synthesis: Synthesis;
  readonly run: Run | undefined;
  /** Outside a run, whoever asks twice may have changed something in between, and gets a new build. */
  readonly asked: Set<unknown>;
  /** What had been added to the metadata of each Manifest, which no hook tells of. */
  readonly additions: ReadonlyMap<Manifest, unknown>;
  /** By the Instance that they are about, or else the chart. */
  errors?: ReadonlyMap<IConstruct, readonly DraftFinding[]>;
}

/** Answers cdk8s's many calls in one synthesis, of `validate` and `toJson`, from one build of a cluster. */
export class SharedBuild {
  private last: LastBuild | undefined;
  private isBuilding = false;

  constructor(private readonly cluster: Records) {}

  invalidate(): void {
    this.last = undefined;
  }

  /** A build that is shared with nobody. */
  synthesize(): Synthesis {
    if (this.isBuilding) throw new Error('it calls toJson() on an object of ours while that is being built');
    this.isBuilding = true;
    try {
      return synthesize(this.cluster);
    } finally {
      this.isBuilding = false;
    }
  }

  /** Runs the rules. */
  check(synthesis: Synthesis, run?: Run): DraftFinding[] {
    return runChecks(synthesis, [...synthesis.findings, ...writerFindings(this.cluster, synthesis.objects, run)]);
  }

  objectOf(manifest: Manifest): KubeObject | undefined {
    const before = this.last?.additions.get(manifest);
    if (before && !isDeepStrictEqual(before, manifest.additions())) this.invalidate();
    return this.buildFor(manifest).synthesis.shown.get(manifest);
  }

  /** Every object of the build that cdk8s has just validated. */
  takeObjects(): KubeObject[] {
    const { synthesis, run } = this.buildFor(this);
    if (!run) this.invalidate();
    return synthesis.objects.map(({ object }) => copyOf(object));
  }

  /** Whether the running synthesis has checked the build as it stands, and found no error. */
  get hasPassed(): boolean {
    return this.last?.run !== undefined && this.last.run === this.run && this.last.errors?.size === 0;
  }

  /** Has cdk8s's validation of an Instance fail with the errors about it, and that of the chart with all others. */
  addValidation(construct: IConstruct): void {
    // This wraps the App's methods, so it must come before one of them is called.
    const app = appStateOf(construct);
    const validate = (): string[] => {
      const { run } = app;
      if (run?.method === 'validate') return [];
      // cdk8s validates a chart before its constructs, and before it writes anything.
      if (construct === this.cluster.chart && (!run || this.last?.run !== run)) {
        // The user's validations go first, since one may edit an object.
        ownValidations(constructsIn(this.cluster.chart));
        this.invalidate();
      }
      const last = this.buildFor(construct);
      last.errors ??= this.prepare(last);
      return (last.errors.get(construct) ?? []).map((error) => `${error.rule}: ${describeFinding(error)}`);
    };
    construct.node.addValidation({ validate });
  }

  private get run(): Run | undefined {
    return appStateOf(this.cluster.chart).run;
  }

  private buildFor(asker: unknown): LastBuild {
    const { run } = this;
    if (!this.last || this.last.run !== run || (!run && this.last.asked.has(asker))) {
      const synthesis = this.synthesize();
      const additions = new Map(this.cluster.manifests.map((manifest) => [manifest, manifest.additions()]));
      this.last = { synthesis, run, asked: new Set(), additions };
    }
    this.last.asked.add(asker);
    return this.last;
  }

  private prepare({ synthesis, run }: LastBuild): NonNullable<LastBuild['errors']> {
    const { chart, props, records } = this.cluster;
    const errors = this.check(synthesis, run).filter(({ severity }) => severity === 'error');
    if (!props && errors.length === 0) this.matchTree(synthesis);
    const instances = new Map(
      records
        .filter(({ kind }) => kind === 'instance')
        .map(({ construct }) => [synthesis.owners.get(construct), construct]),
    );
    return groupBy(errors, ({ subject }) => (subject === undefined ? chart : (instances.get(subject) ?? chart)));
  }

  /** cdk8s writes a plain chart from its ApiObjects, so these must be the objects that lazy values and patches led to. */
  private matchTree({ shown, unshown }: Synthesis): void {
    for (const manifest of this.cluster.manifests.filter((each) => !shown.has(each) && isInTree(each))) {
      manifest.isWithdrawn = true;
      manifest.node.scope?.node.tryRemoveChild(manifest.node.id);
    }
    for (const [{ id, object }, scope] of unshown) {
      const manifest = this.cluster.manifest(scope, id, object);
      shown.set(manifest, object);
      // It comes last in the tree, and should still be applied before its instance.
      scope.node.tryFindChild('Resource')?.node.addDependency(manifest);
    }
  }
}
