import type { ClusterDefaultsSpec, InstanceSpec } from '../../imports/openclaw';
import { configTextIn } from '../config/agent-config';
import { originIn } from '../data/findings/place';
import { groupBy } from '../data/groups';
import { isData, textAt, valueAt, without } from '../data/values';
import { builtInScope, isCrd, objectKey, qualifiedName, type KubeObject } from '../kube/object';
import { mapChildren, type Schema } from '../kube/schema/schema';
import { validate } from '../kube/schema/validate';
import type { LocatedObject } from '../kube/validate';
import { identityOf, namespaceOf } from '../network/model';
import { readWorkloads, templateOfUnknownKind } from '../network/read-workloads';
import { versionOfOperator } from '../operator/chart/installed';
import {
  CLUSTER_DEFAULTS_KIND,
  CLUSTER_DEFAULTS_NAME,
  INSTANCE_KIND,
  isInstanceObject,
  OPERATOR_VERSION_ANNOTATION,
} from '../operator/kinds';
import { withClusterDefaults } from '../operator/pod/pod';
import type { ReconciledInstance } from '../operator/pod/template-inputs';
import { specSchemaOf } from '../operator/release';
import { specWithEveryField } from '../operator/schema/later-fields';
import { instanceOwner, workloadOwner, type PodOwner } from './pod-owner';

/** Where an object lands. Only its CRD knows the scope of a custom kind, so that goes by what is written. */
function placeOf(object: KubeObject): string | undefined {
  const scope = isInstanceObject(object) ? 'Namespaced' : builtInScope(object);
  if (scope === undefined) return object.metadata.namespace;
  return scope === 'Namespaced' ? namespaceOf(object) : undefined;
}

export const idOf = (object: KubeObject): string =>
  qualifiedName({ name: object.metadata.name, namespace: placeOf(object) });

/** The built-in schema, with the defaults of the CRD in the manifests. */
function withDefaultsOf(supplied: unknown, schema: Schema): Schema {
  if (!isData(supplied)) return schema;
  const inner = (child: Schema, key = ''): Schema => withDefaultsOf(valueAt(supplied, ['properties', key]), child);
  return { ...mapChildren(schema, inner), default: supplied.default ?? schema.default };
}

/** The objects of one cluster, and the pods that they come to. */
export class ClusterState {
  private readonly byIdentity: ReadonlyMap<string, KubeObject>;
  private readonly byKey: ReadonlyMap<string, LocatedObject>;
  private readonly byKind: ReadonlyMap<string, KubeObject[]>;
  /** The objects from which a controller makes a Secret, by that Secret's `namespace/name`. */
  private readonly secretSources: ReadonlyMap<string, KubeObject>;
  readonly owners: ReadonlyMap<KubeObject, PodOwner>;
  /** A cluster keeps one object of a name: the last. */
  readonly objects: readonly KubeObject[];

  constructor(written: readonly KubeObject[]) {
    this.byIdentity = new Map(written.map((object) => [identityOf(object), object]));
    const objects = (this.objects = [...this.byIdentity.values()]);
    const origin = originIn(undefined);
    this.byKey = new Map(
      objects.map((object) => [objectKey(object.kind, placeOf(object), object.metadata.name), { object, origin }]),
    );
    this.byKind = groupBy(objects, ({ kind }) => kind);
    this.secretSources = new Map(
      this.ofKind('ExternalSecret', 'SealedSecret').map((source) => [
        `${namespaceOf(source)}/${textAt(source, ['spec', 'target', 'name']) ?? source.metadata.name}`,
        source,
      ]),
    );
    const workloads = readWorkloads(objects).flatMap(
      ({ kind, namespace, name }) => this.find(kind, namespace, name) ?? [],
    );
    this.owners = new Map(
      [...this.instanceOwners(), ...[...workloads, ...objects.filter(templateOfUnknownKind)].map(workloadOwner)].map(
        (owner) => [owner.object, owner],
      ),
    );
  }

  ofKind(...kinds: string[]): KubeObject[] {
    return kinds.flatMap((kind) => this.byKind.get(kind) ?? []);
  }

  find(kind: string, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.byKey.get(objectKey(kind, namespace, name))?.object;
  }

  /** This state's version of an object of another. */
  counterpart(object: KubeObject): KubeObject | undefined {
    return this.byIdentity.get(identityOf(object));
  }

  sourceOfSecret(namespace: string, name: string): KubeObject | undefined {
    return this.secretSources.get(`${namespace}/${name}`);
  }

  private contentOf(kind: string, namespace: string, name: string): unknown {
    const object = this.find(kind, namespace, name);
    if (kind === 'ConfigMap') return object && (object.data ?? {});
    if (object) return { data: object.data, stringData: object.stringData };
    const source = this.sourceOfSecret(namespace, name)?.spec;
    return isData(source) ? without(source, ['refreshInterval']) : undefined;
  }

  private agentConfigOf(spec: InstanceSpec, namespace: string): unknown {
    if (!spec.config?.configMapRef) return spec.config?.raw;
    const text = configTextIn({ spec, namespace }, (...name) => this.byKey.get(objectKey(...name)));
    return text && 'config' in text && text.config.isJson ? text.config.value : undefined;
  }

  /** Less any field that the API server would refuse. */
  private clusterDefaults(): ClusterDefaultsSpec | undefined {
    const spec = this.find(CLUSTER_DEFAULTS_KIND, undefined, CLUSTER_DEFAULTS_NAME)?.spec ?? {};
    const quietly = { origin: originIn(undefined), report: () => undefined };
    return validate(spec, specWithEveryField(CLUSTER_DEFAULTS_KIND), quietly) as ClusterDefaultsSpec | undefined;
  }

  private instanceOwners(): PodOwner[] {
    const defaults = this.clusterDefaults();
    const schema = withDefaultsOf(
      specSchemaOf(this.objects.filter(isCrd), INSTANCE_KIND),
      specWithEveryField(INSTANCE_KIND),
    );
    const installed = this.ofKind('Deployment').map(versionOfOperator).find(Boolean);
    return this.objects.filter(isInstanceObject).map((object) => {
      const [{ name, annotations }, namespace] = [object.metadata, namespaceOf(object)];
      const spec = withClusterDefaults(object.spec ?? {}, defaults);
      const instance: ReconciledInstance = {
        name,
        namespace,
        spec,
        schema,
        agentConfig: this.agentConfigOf(spec, namespace),
        contentOf: (kind, named) => this.contentOf(kind, namespace, named),
      };
      return instanceOwner(object, instance, installed ?? annotations?.[OPERATOR_VERSION_ANNOTATION]);
    });
  }
}
