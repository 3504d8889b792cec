import { dirname, join, resolve } from 'node:path';
import { Chart, type ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { EnvironmentConfig, Expectation } from '../../imports/config';
import { resolveParts, resolveSettings, type Settings } from '../config/environment';
import type { FileScope } from '../config/load/files';
import type { ResolvedEnvironment } from '../config/model';
import type { Report } from '../data/findings/finding';
import { inputFinding } from '../data/findings/input-rules';
import { within, type Origin } from '../data/findings/place';
import { OUTPUT_FOLDER } from '../kube/layout';
import { objectsIn } from '../kube/validate';
import { ArgoCd } from './argocd/argocd';
import { validationFindings } from './checks';
import { ClusterDefaults } from './cluster-defaults';
import { Contents } from './contents';
import { ExpectedAccess } from './expected-access';
import type { Instance } from './instance';
import { Operator } from './operator';
import { foreignOrigin, originOf, withOrigin } from './origin';
import { plainProps, Props } from './props';
import { Team } from './team';
import { constructsIn, isA } from './tree';

export type EnvironmentProps = EnvironmentConfig;

/** The context key under which the command says where a plain config's file patterns are looked up. */
export const FILES_CONTEXT = 'cdk8s-openclaw:files';

/** Patterns in an App start from the file that writes them, as imports do. */
function filesBeside(origin: Origin): FileScope {
  const file = origin().source?.file;
  const directory = resolve(file === undefined ? '.' : dirname(file));
  return { directory, excluded: [join(directory, OUTPUT_FOLDER)] };
}

/**
 * One cluster, which the command renders to `dist/ID`. Its props are an environment of a config.
 * Any other object in it, such as a workload of cdk8s-plus, is rendered and checked as an included one is.
 *
 * `Lazy` values work inside the props, but `operator`, `argocd`, `clusterDefaults` and `instances` cannot be lazy as a
 * whole. Nothing can be lazy in `include`, `objects`, `teams`, or the value of a patch.
 */
export class Environment extends Chart {
  /** The operator, made from the `operator` prop. */
  readonly operator: Operator;
  /** The Argo CD objects, if the props have `argocd`. */
  readonly argocd: ArgoCd | undefined;
  /** @internal */
  readonly _kind = 'Environment';
  /** @internal */
  readonly _files: FileScope;
  /** @internal */
  readonly _checked: Props<Settings>;
  /** @internal */
  readonly _namespaces: Construct;
  /** @internal */
  readonly _contents: Contents;
  private readonly _teams: readonly Team[];
  private readonly _made: Construct;
  private readonly _expected: ExpectedAccess[] = [];
  private readonly _report: Report = (finding) => this._checked.misuses.push(finding);

  constructor(scope: Construct, id: string, props: EnvironmentProps = {}) {
    super(scope, id);
    props = plainProps(props);
    const origin = originOf(this, props, new.target, []);
    // These keys make constructs, so they cannot wait for a lazy value. What is inside them can.
    const { operator, argocd, clusterDefaults, instances, objects, include, teams, instanceDefaults, ...settings } =
      props;
    this._files = (this.node.tryGetContext(FILES_CONTEXT) as FileScope | undefined) ?? filesBeside(origin);
    this._checked = new Props(this, { value: settings, origin }, { validate: resolveSettings });
    const value = { operator, argocd, clusterDefaults, instances, objects, include, teams };
    const parts = resolveParts({ value, origin }, this._report);

    // One scope holds what the props make, so that no id of ours clashes with one of the user's.
    const made = (this._made = new Construct(this, 'cdk8s-openclaw'));
    this._namespaces = new Construct(made, 'Namespaces');
    this.operator = new Operator(made, 'Operator', withOrigin(parts.operator));
    this.argocd = parts.argocd && new ArgoCd(made, 'ArgoCd', withOrigin(parts.argocd));
    if (parts.clusterDefaults) new ClusterDefaults(made, 'ClusterDefaults', withOrigin(parts.clusterDefaults));
    const defaults = { value: instanceDefaults, origin: within(origin, 'instanceDefaults') };
    this._contents = new Contents(made, 'Contents', { operator: this.operator, files: this._files, defaults });
    this._contents.addMembers(parts.members);
    this._teams = parts.teams.map(
      ([name, config]) =>
        new Team(made, name, { config, operator: this.operator, over: this._contents, report: this._report }),
    );
  }

  /** The instance `NAMESPACE/NAME`, whether it comes from the props, a file or a construct. */
  findInstance(name: string): Instance | undefined {
    return constructsIn(this)
      .filter((construct) => isA(construct, 'Instance'))
      .find(({ _subject }) => _subject === name);
  }

  /** Access that must hold, or the render fails: an entry of `expect`, whose ends may be constructs. */
  expect(expectation: Expectation): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    const origin = originOf(this, {}, this.expect, ['expect']);
    const id = `Expect ${this._expected.length + 1}`;
    this._expected.push(new ExpectedAccess(this._made, id, { value: expectation, origin }));
  }

  /** @internal Asked here, since the caller may have another copy of cdk8s. */
  get _hasOwnToJson(): boolean {
    return this.toJson !== Chart.prototype.toJson;
  }

  /** @internal */
  _settings(): Omit<ResolvedEnvironment, 'instances' | 'included'> {
    const { value, written } = this._checked;
    return {
      ...value,
      name: this.node.id,
      origin: written.origin,
      operator: this.operator._checked.value.operator,
      instanceDefaults: this._contents._checked.value,
      teams: this._teams.map(({ resolved }) => resolved),
      expectations: [
        ...[value, ...this._teams].flatMap(({ expectations }) => expectations),
        ...this._expected.flatMap(({ _checked }) => _checked.value),
      ],
      waivers: [value, ...this._teams].flatMap(({ waivers }) => waivers),
    };
  }

  /** @internal A plain ApiObject that is an instance, or a List that may hold one, goes the way of an included one. */
  _adopt(apiObject: ApiObject): void {
    const { node, kind } = apiObject;
    const origin = foreignOrigin(apiObject, this._checked.written.origin);
    this._contents.addObjects(objectsIn(apiObject.toJson(), origin, this._report));
    validationFindings(apiObject).forEach(this._report);
    for (const child of node.children) {
      const message = `${child.node.path} would be left out, since the ${kind} that is its scope is replaced by constructs of ours. Give it another scope.`;
      this._report(inputFinding('invalid-value', message, origin()));
    }
    node.scope?.node.tryRemoveChild(node.id);
  }
}
