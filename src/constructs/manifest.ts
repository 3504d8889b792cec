import { ApiObject, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import type { RenderedObject } from '../config/model';
import type { Report } from '../data/findings/finding';
import { originIn, type Origin } from '../data/findings/place';
import { valueAt, withoutEmpty } from '../data/values';
import type { KubeObject, Labels, Metadata } from '../kube/object';
import { validate } from '../kube/schema/validate';
import { buildContextOf, type BuildContext } from './build-context';
import { originOf } from './origin';
import { hasOwnResolvers, resolveValue } from './resolve';
import { isA, propsOf } from './tree';

/** One object that a construct makes. */
export interface Blueprint {
  readonly header: Pick<KubeObject, 'apiVersion' | 'kind' | 'metadata'>;
  /** Whether it can come to no object at all, with nothing wrong. */
  readonly mayBeAbsent?: true;
  /** Called at synthesis, since a peer may name an instance that is made later. Undefined if the props are unusable. */
  readonly build: (context: BuildContext) => RenderedObject | undefined;
}

/** For an object that depends on nothing else. */
export const fixed = (rendered: RenderedObject): Blueprint => ({ header: rendered.object, build: () => rendered });

/** cdk8s would write a field that is undefined as null, and a value that is used twice as an alias. */
const copyOf = (object: object): KubeObject => JSON.parse(JSON.stringify(object)) as KubeObject;

/** cdk8s passes a patch through JSON, which would turn NaN into null, and a Map or a lazy value into another thing. */
function refuseLossyValue(patch: JsonPatch): void {
  const operation: unknown = patch._toJson();
  const report: Report = ({ message }) => {
    throw new Error(`the patch's ${message.replace(/ Write plain data\.$/, '')}`);
  };
  validate(
    valueAt(operation, ['value']),
    { variables: 'literal' },
    { origin: originIn(undefined), report, label: ['value'] },
  );
}

const isEmptyMap = (map: Labels | undefined): boolean => map !== undefined && Object.keys(map).length === 0;

/**
 * An ApiObject that keeps its content as it is built. cdk8s's own drops nulls, which `config.raw` must keep,
 * and fails on a map with a key named `constructor`.
 */
export class Manifest extends ApiObject {
  readonly _kind = 'Manifest';
  /** The last call of `addJsonPatch`. */
  patchOrigin: Origin | undefined;
  private readonly jsonPatches: JsonPatch[] = [];

  constructor(
    scope: Construct,
    id: string,
    public blueprint: Blueprint,
  ) {
    const { apiVersion, kind, metadata } = blueprint.header;
    super(scope, id, { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } });
  }

  override addJsonPatch(...operations: JsonPatch[]): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    this.patchOrigin = originOf(this, {}, this.addJsonPatch, [this.node.path]);
    this.jsonPatches.push(...operations);
  }

  override toJson(): KubeObject | undefined {
    for (const scope of this.node.scopes) propsOf(scope)?.resolve();
    const built = this.build(buildContextOf(this))?.object;
    return !built && this.blueprint.mayBeAbsent ? undefined : copyOf(this.edited(built ?? this.blueprint.header));
  }

  /** The object as its construct makes it. */
  build(context: BuildContext): RenderedObject | undefined {
    const built = this.blueprint.build(context);
    if (!built || !(isEmptyMap(built.object.metadata.labels) || isEmptyMap(built.object.metadata.annotations)))
      return built;
    const { labels, annotations, ...rest } = built.object.metadata;
    return { ...built, object: { ...built.object, metadata: { ...rest, ...withoutEmpty({ labels, annotations }) } } };
  }

  /** The object after cdk8s's escape hatches, in cdk8s's order: metadata, resolvers, patches. It is the same if none acts. */
  edited(built: KubeObject): KubeObject {
    const metadata = this.withAdditions(built.metadata);
    let object: unknown = metadata === built.metadata ? built : { ...built, metadata };
    if (hasOwnResolvers(this)) object = resolveValue(object, this);
    if (this.jsonPatches.length === 0) return object as KubeObject;
    this.jsonPatches.forEach(refuseLossyValue);
    return JsonPatch.apply(copyOf(object as KubeObject), ...this.jsonPatches) as KubeObject;
  }

  /** The chart's labels, then the object's own, then what was added through `metadata`. */
  private withAdditions(metadata: Metadata): Metadata {
    const { name, namespace, ...additions } = this.metadata.toJson() as Metadata;
    if (Object.keys(additions).length === 0) return metadata;
    const { labels: outer = {}, annotations: added, ...rest } = additions as Partial<Metadata>;
    const { labels, annotations, ...own } = metadata;
    const inherited: Labels = this.chart.labels;
    const addedLabels = Object.fromEntries(Object.entries(outer).filter(([key, value]) => inherited[key] !== value));
    return {
      ...rest,
      ...own,
      ...withoutEmpty({ labels: { ...outer, ...labels, ...addedLabels }, annotations: { ...annotations, ...added } }),
    };
  }
}

/** Makes a construct's manifests these, by id. One that is there already keeps its patches. */
export function setManifests(scope: Construct, blueprints: ReadonlyMap<string, Blueprint>): void {
  for (const { node } of manifestsOf(scope)) if (!blueprints.has(node.id)) scope.node.tryRemoveChild(node.id);
  for (const [id, blueprint] of blueprints) {
    const existing = scope.node.tryFindChild(id);
    if (isA(existing, 'Manifest')) existing.blueprint = blueprint;
    else new Manifest(scope, id, blueprint);
  }
}

export function manifestsOf(scope: Construct): Manifest[] {
  return scope.node.children.filter((child) => isA(child, 'Manifest'));
}
