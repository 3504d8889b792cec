import { ApiObject, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import type { ObjectHeader } from '../build/object';
import type { Report } from '../data/findings/finding';
import { originIn, type Origin, type Path } from '../data/findings/place';
import { valueAt, withoutEmpty } from '../data/values';
import type { KubeObject, Labels, Metadata } from '../kube/object';
import { validate } from '../kube/schema/validate';

/** What a Manifest needs of the cluster that it is in. */
export interface ManifestHost {
  originOf(callee: CallableFunction, path: Path): Origin;
  readonly build: {
    objectOf(manifest: Manifest): KubeObject | undefined;
    /** Says that the last build is out of date. */
    invalidate(): void;
  };
}

/** cdk8s would write a field that is undefined as null, and a value that is used twice as an alias. */
export const copyOf = (object: object): KubeObject => JSON.parse(JSON.stringify(object)) as KubeObject;

/** cdk8s passes a patch through JSON, which would turn NaN into null, and a Map or a lazy value into another thing. */
function refuseLossyValue(patch: JsonPatch): void {
  const report: Report = ({ message }) => {
    throw new Error(`the patch's ${message.replace(/ Write plain data\.$/, '')}`);
  };
  const value = valueAt(patch._toJson(), ['value']);
  validate(value, { variables: 'literal' }, { origin: originIn(undefined), report, label: ['value'] });
}

/** An ApiObject with no content of its own. It records the user's edits, and shows its object in the cluster's build. */
export class Manifest extends ApiObject {
  readonly _isManifest = true;
  /** The last call of `addJsonPatch`. */
  patchOrigin: Origin | undefined;
  /** We took it out of the tree, since the build had no object for it. If the user does that, the object goes too. */
  isWithdrawn = false;
  private readonly jsonPatches: JsonPatch[] = [];
  private readonly initialLabels: Labels;

  constructor(
    scope: Construct,
    id: string,
    { apiVersion, kind, metadata: { name, namespace, labels } }: ObjectHeader,
    private readonly host: ManifestHost,
  ) {
    // A lazy name is produced with the props, and must not be produced again with the metadata.
    const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
    super(scope, id, { apiVersion, kind, metadata: { name: text(name), namespace: text(namespace), labels } });
    this.initialLabels = { ...this.chart.labels, ...labels };
    Object.assign(this, { name });
  }

  override addJsonPatch(...operations: JsonPatch[]): void {
    // eslint-disable-next-line @typescript-eslint/unbound-method -- it only marks where the user's part of the stack starts
    this.patchOrigin = this.host.originOf(this.addJsonPatch, [this.node.path]);
    this.jsonPatches.push(...operations);
    this.host.build.invalidate();
  }

  override toJson(): KubeObject | undefined {
    const object = this.host.build.objectOf(this);
    return object && copyOf(object);
  }

  /** What was added through `metadata`. */
  additions(): Partial<Metadata> {
    const { name, namespace, labels = {}, ...others } = (this.metadata.toJson() ?? {}) as Partial<Metadata>;
    const added = Object.entries(labels).filter(([key]) => this.metadata.getLabel(key) !== this.initialLabels[key]);
    return { ...others, ...withoutEmpty({ labels: Object.fromEntries(added) }) };
  }

  patched(object: KubeObject): KubeObject {
    if (this.jsonPatches.length === 0) return object;
    this.jsonPatches.forEach(refuseLossyValue);
    return JsonPatch.apply(copyOf(object), ...this.jsonPatches) as KubeObject;
  }
}

/** Not `instanceof`: the command and a package of wrappers may each have their own copy of the class. */
export const isManifest = (construct: object): construct is Manifest => '_isManifest' in construct;
