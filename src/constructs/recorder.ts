import { isDeepStrictEqual } from 'node:util';
import { App, Chart, YamlOutputType } from 'cdk8s';
import type { Construct, IConstruct } from 'constructs';
import type { ObjectHeader } from '../build/object';
import { runChecks } from '../checks/run';
import { resolveEnvironment } from '../config/environment';
import { callSite } from '../config/load/call-site';
import type { ResolvedEnvironment } from '../config/model';
import { describeFinding, toFindings, type DraftFinding, type Finding, type Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { originIn, type Located, type Origin, type Path, type Source } from '../data/findings/place';
import { groupBy } from '../data/groups';
import { cached } from '../data/memoize';
import type { KubeObject } from '../kube/object';
import { appStateOf, type Run } from './app';
import { copyOf, Manifest, type ManifestHost } from './manifest';
import { plainProps, recordProps, type Props } from './props';
import { filesAt } from './read-records';
import { clusterOf, constructsIn, isEnvironment, isInTree, type ConstructRecord, type Records } from './records';
import { synthesize, type Synthesis } from './synthesize';
import { unwritableText } from './unwritable-text';

/** Kept on the chart, since each copy of this package must see the same. */
const RECORDER = Symbol.for('cdk8s-openclaw.recorder');

/** The id of the scope that holds what an Environment's props list, so that no id of ours clashes with the user's. */
export const LISTED = 'cdk8s-openclaw';

type RecordedChart = Chart & { [RECORDER]?: Recorder };

const ignore: Report = () => undefined;

const subclassesBetween = (type: unknown, base: object): number =>
  typeof type === 'function' && type !== base ? 1 + subclassesBetween(Object.getPrototypeOf(type), base) : 0;

/** One build, which cdk8s's many calls in one synthesis share. */
interface SharedBuild {
  readonly synthesis: Synthesis;
  readonly run: Run | undefined;
  /** Outside a run, whoever asks twice may have changed something in between, and gets a new build. */
  readonly asked: Set<unknown>;
  /** What had been added to the metadata of each Manifest, which no hook tells of. */
  readonly additions: ReadonlyMap<Manifest, unknown>;
  /** By the instance that they are about. */
  errors?: ReadonlyMap<string | undefined, readonly DraftFinding[]>;
}

/** Keeps the records of one cluster's constructs, and shows cdk8s what they come to. */
export class Recorder implements Records, ManifestHost {
  readonly records: ConstructRecord[] = [];
  readonly manifests: Manifest[] = [];
  readonly findings: DraftFinding[] = [];
  props: Props | undefined;
  private outlined: ResolvedEnvironment | undefined;
  private readonly byScope = new Map<IConstruct, Map<string, Manifest>>();
  /** Constructs that one line makes in a loop share a source, so that a mistake on that line is one finding. */
  private readonly sources = new Map<string, Source | undefined>();
  private last: SharedBuild | undefined;
  private isBuilding = false;

  constructor(readonly chart: Chart) {}

  static of(construct: IConstruct): Recorder {
    const chart: RecordedChart = clusterOf(construct);
    if (!chart[RECORDER]) (chart[RECORDER] = new Recorder(chart)).validate(chart);
    return chart[RECORDER];
  }

  /** Where the last argument of a running call of `callee` is written. Findings show `path` before each path in it. */
  originOf(callee: CallableFunction | NewableFunction, path: Path, construct?: IConstruct): Origin {
    const prefix = isEnvironment(this.chart) ? ['environments', this.chart.node.id, ...path] : path;
    return callSite(callee, prefix, this.sources, subclassesBetween(construct?.constructor, callee));
  }

  add<T extends ConstructRecord>(record: T): T {
    this.records.push(record);
    this.invalidate();
    return record;
  }

  /** A construct's props, unless it only stands for a part of its Environment's. */
  recordProps(construct: IConstruct, props: object, type: NewableFunction, path: Path): Props | undefined {
    const isListed = this.props && construct.node.scope === this.chart.node.tryFindChild(LISTED);
    return isListed ? undefined : recordProps(props, this.originOf(type, path, construct), plainProps(props));
  }

  /** The Environment's props, or the chart's Operator, less lazy values. It only decides which ApiObjects there are. */
  get outline(): ResolvedEnvironment {
    return this.outlined ?? this.outlineFrom({ value: {}, origin: originIn(undefined) });
  }

  /** Sets the outline from these props of an environment. Their mistakes are reported at synthesis. */
  outlineFrom(props: Located<unknown>): ResolvedEnvironment {
    return (this.outlined = resolveEnvironment({ ...props, name: this.chart.node.id, filesAt }, ignore));
  }

  /** A construct's Manifest of this id, which is made if it never had one. One that the user removed stays out. */
  manifest(scope: IConstruct, id: string, header: ObjectHeader): Manifest {
    const known = cached(this.byScope, scope, () => new Map<string, Manifest>());
    const existing = known.get(id);
    if (existing && !existing.isWithdrawn) return existing;
    const manifest = new Manifest(scope as Construct, id, header, this);
    known.set(id, manifest);
    this.manifests.push(manifest);
    return manifest;
  }

  invalidate(): void {
    this.last = undefined;
  }

  synthesize(): Synthesis {
    if (this.isBuilding) throw new Error('it calls toJson() on an object of ours while that is being built');
    this.isBuilding = true;
    try {
      return synthesize(this);
    } finally {
      this.isBuilding = false;
    }
  }

  /** Runs the rules. */
  check(synthesis: Synthesis, isWrittenByCdk8s: boolean): DraftFinding[] {
    const spoilt = isWrittenByCdk8s
      ? unwritableText(synthesis.objects.filter(({ role }) => this.props ?? role !== 'included'))
      : [];
    return runChecks(synthesis, [...synthesis.findings, ...spoilt]);
  }

  objectOf(manifest: Manifest): KubeObject | undefined {
    if (
      this.last?.additions.has(manifest) &&
      !isDeepStrictEqual(this.last.additions.get(manifest), manifest.additions())
    )
      this.invalidate();
    return this.shared(manifest).synthesis.shown.get(manifest);
  }

  /** Every object of the build that the chart's validation has just made. */
  takeObjects(): KubeObject[] {
    const { synthesis, run } = this.shared(this);
    if (!run) this.invalidate();
    return synthesis.objects.map(({ object }) => copyOf(object));
  }

  /** Has cdk8s's validation of an Instance fail with the errors about it, and that of the chart with all others. */
  validate(construct: IConstruct): void {
    const app = appStateOf(construct);
    construct.node.addValidation({
      validate: () => {
        const { run } = app;
        if (run?.by === 'command') return [];
        // cdk8s validates a chart before its constructs, and before it writes anything.
        if (construct === this.chart && !run) this.invalidate();
        const shared = this.shared(construct);
        const errors = (shared.errors ??= this.prepareForCdk8s(shared));
        const owner = shared.synthesis.owners.get(construct);
        const own = construct === this.chart || owner !== undefined ? (errors.get(owner) ?? []) : [];
        return own.map((finding) => `${finding.rule}: ${describeFinding(finding)}`);
      },
    });
  }

  private shared(asker: unknown): SharedBuild {
    const { run } = appStateOf(this.chart);
    if (!this.last || this.last.run !== run || (!run && this.last.asked.has(asker))) {
      const synthesis = this.synthesize();
      const additions = new Map(this.manifests.map((manifest) => [manifest, manifest.additions()]));
      this.last = { synthesis, run, asked: new Set(), additions };
    }
    this.last.asked.add(asker);
    return this.last;
  }

  private prepareForCdk8s({ synthesis, run }: SharedBuild): NonNullable<SharedBuild['errors']> {
    const findings = this.check(synthesis, !this.props || run !== undefined);
    if (this.props && run) findings.push(...this.writtenOneByOne());
    const errors = findings.filter(({ severity }) => severity === 'error');
    if (!this.props && errors.length === 0) this.matchTree(synthesis);
    const instances = this.records.filter(({ kind }) => kind === 'instance');
    const ids = new Set(
      instances.flatMap(({ construct }) => (isInTree(construct) && synthesis.owners.get(construct)) || []),
    );
    return groupBy(errors, ({ subject = '' }) => (ids.has(subject) ? subject : undefined));
  }

  /** cdk8s writes a plain chart from its ApiObjects, so these must be the objects that lazy values and patches led to. */
  private matchTree({ shown, unshown }: Synthesis): void {
    for (const manifest of this.manifests.filter((each) => !shown.has(each) && isInTree(each))) {
      manifest.isWithdrawn = true;
      manifest.node.scope?.node.tryRemoveChild(manifest.node.id);
    }
    for (const [{ id, object }, scope] of unshown) shown.set(this.manifest(scope, id, object), object);
  }

  /** Only an Environment's `toJson` has all of its objects as the command renders them. */
  private writtenOneByOne(): DraftFinding[] {
    const inner = constructsIn(this.chart).find((each) => each !== this.chart && Chart.isChart(each));
    const isByResource = App.of(this.chart).yamlOutputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
    if (!inner && !isByResource) return [];
    const [cause, fix] = inner
      ? [`the chart ${inner.node.path}`, 'make it a Construct']
      : ['a folder for each chart', 'choose another yamlOutputType'];
    const message = `app.synth() would write ${cause} without asking the Environment, and so give other objects than the command. Render with the command, or ${fix}.`;
    return [inputFinding('invalid-value', message, this.props?.origin())];
  }
}

/** All that the checks find in a construct's Environment or chart. Errors also fail `app.synth()`; warnings show only here. */
export function findingsOf(scope: IConstruct): Finding[] {
  const chart: RecordedChart = clusterOf(scope);
  const recorder = chart[RECORDER] ?? new Recorder(chart);
  return toFindings(recorder.check(recorder.synthesize(), !recorder.props));
}
