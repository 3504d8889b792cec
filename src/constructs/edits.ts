import { isDeepStrictEqual } from 'node:util';
import { Chart } from 'cdk8s';
import type { Construct, IConstruct } from 'constructs';
import type { BuiltObject, ObjectAddress } from '../build/object';
import { validateContent } from '../config/includes';
import { inputFinding, type Report } from '../data/findings/finding';
import type { Origin } from '../data/findings/place';
import { groupBy } from '../data/groups';
import { isList, valueAt, withoutEmpty } from '../data/values';
import { qualifiedName, type KubeObject, type Labels, type Metadata } from '../kube/object';
import { objectsIn } from '../kube/validate';
import type { Release } from '../operator/release';
import type { Manifest } from './manifest';
import { standIn, type Resolver } from './props';
import type { RecordedConfig } from './read-records';
import { constructError, isInTree, type Records } from './records';

const keyOf = ({ owner, id }: ObjectAddress): string => `${owner} ${id}`;

const identity = ({ apiVersion, kind, metadata }: KubeObject): string =>
  `${apiVersion} ${kind} ${qualifiedName(metadata)}`;

/** Maps and lists, such as finalizers, are added to. Any other value replaces the object's own. */
function withMetadata(object: KubeObject, chartLabels: Labels, additions: readonly Partial<Metadata>[]): KubeObject {
  return [{}, ...additions].reduce((result: KubeObject, { labels, annotations, ...others }: Partial<Metadata>) => {
    const { metadata } = result;
    const joined = Object.entries<unknown>(others).map(([key, value]): [string, unknown] => {
      const own = valueAt(metadata, [key]);
      return [key, isList(own) && isList(value) ? [...new Set([...own, ...value])] : value];
    });
    const maps = {
      labels: { ...chartLabels, ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    };
    return { ...result, metadata: { ...metadata, ...Object.fromEntries(joined), ...withoutEmpty(maps) } };
  }, object);
}

/** Applies cdk8s's escape hatches to the objects of one build, and validates each object that they change. */
export class Editor {
  private readonly manifests: ReadonlyMap<string, readonly Manifest[]>;
  private readonly scopes: ReadonlyMap<string | undefined, Construct>;
  private readonly foreign: ReadonlySet<Origin>;

  constructor(
    private readonly cluster: Records,
    { owners, foreign }: RecordedConfig,
    private readonly resolver: Resolver,
    private readonly release: Release,
    private readonly report: Report,
  ) {
    const ownerOf = ({ node }: Manifest): string | undefined => node.scope && owners.get(node.scope);
    this.manifests = groupBy(cluster.manifests, (each) => keyOf({ owner: ownerOf(each) ?? '', id: each.node.id }));
    this.scopes = new Map(
      cluster.records.flatMap(({ construct }) => (owners.has(construct) ? [[owners.get(construct), construct]] : [])),
    );
    this.foreign = new Set(foreign.map(({ origin }) => origin));
  }

  manifestsOf(address: ObjectAddress): readonly Manifest[] {
    return this.manifests.get(keyOf(address)) ?? [];
  }

  /** The construct that an object belongs to. */
  scopeOf({ owner }: ObjectAddress): Construct {
    return this.scopes.get(owner) ?? this.cluster.chart;
  }

  /** In cdk8s's order: metadata, resolvers, patches. Undefined if the user took the object out of the tree. */
  edit(built: BuiltObject): BuiltObject | undefined {
    const manifests = this.manifestsOf(built);
    const manifest = manifests.at(-1);
    // cdk8s has applied them to an object of the user's own construct.
    if (this.foreign.has(built.origin) && built.role === 'included') return built;
    const construct = manifest ?? this.scopeOf(built);
    if (!isInTree(manifest?.isWithdrawn ? this.scopeOf(built) : construct)) return undefined;
    try {
      const { labels } = Chart.of(construct);
      const additions = manifests.map((each) => each.additions());
      const hasMetadata = [labels, ...additions].some((map) => Object.keys(map).length > 0);
      let object = hasMetadata ? withMetadata(built.object, labels, additions) : built.object;
      if (this.resolver.hasOwn) {
        const resolved = this.resolver.resolve(object, manifest ?? standIn(object)) as KubeObject;
        if (!isDeepStrictEqual(resolved, object)) object = resolved;
      }
      object = manifests.reduce((result, each) => each.patched(result), object);
      return object === built.object ? built : this.validated(built, object, construct, manifest?.patchOrigin);
    } catch (error) {
      const place = (manifest?.patchOrigin ?? built.origin)();
      this.report({ ...constructError(construct, error, place), subject: qualifiedName(built.object.metadata) });
      return built;
    }
  }

  private validated(
    built: BuiltObject,
    edited: KubeObject,
    { node }: IConstruct,
    patchOrigin: Origin | undefined,
  ): BuiltObject {
    const subject = built.instance?.id ?? qualifiedName(built.object.metadata);
    const report: Report = (finding) => {
      const message = `${finding.message} It comes from a patch or a resolver of ${node.path}.`;
      const blame = finding.severity === 'error' && { message, place: patchOrigin?.() ?? finding.place };
      this.report({ ...finding, subject, ...blame });
    };
    const [whole] = objectsIn(edited, built.origin, report);
    const object = whole && validateContent(whole, this.release, report);
    if (!object) return built;
    if (identity(object) === identity(built.object)) return { ...built, object, unedited: built.object };
    const message = `This ${built.object.kind} may not become ${identity(object)}, since other objects and its file go by its name. Set the name in the props.`;
    report(inputFinding('invalid-value', message, built.origin('metadata', 'name')));
    return built;
  }
}
