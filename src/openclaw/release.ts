import type { KubeObject } from '../manifest/object';
import { isData, isList, textAt, valueAt } from '../schema/data';
import { annotationsOf, mapChildren, schemaAt, type Schema } from '../schema/schema';
import { DEFINITIONS, OPENCLAW_KINDS } from './crds';
import { API_GROUP, CRD_VERSION, INSTANCE_KIND, type OpenClawKind } from './kinds';
import { LATER_FIELDS, withLaterFields, type LaterFieldName } from './schema/later-fields';
import { BUILT_IN_VERSION, compareVersions, featuresOf, type Features } from './versions';

/** What one release of the operator accepts and acts on. */
export interface Release {
  readonly version: string;
  /** The later fields that both its code and its CRD have. */
  readonly features: Features;
  /** What each kind's spec is checked against. */
  readonly specs: Readonly<Record<OpenClawKind, Schema>>;
}

/** The spec's schema in a CRD of one of the operator's kinds. */
export function specSchemaOf(crds: readonly KubeObject[], kind: OpenClawKind): Schema | undefined {
  const crd = crds.find(
    (c) => textAt(c, ['spec', 'names', 'kind']) === kind && textAt(c, ['spec', 'group']) === API_GROUP,
  );
  const versions = valueAt(crd, ['spec', 'versions']);
  const version = isList(versions) ? versions.find((entry) => textAt(entry, ['name']) === CRD_VERSION) : undefined;
  const schema = valueAt(version, ['schema', 'openAPIV3Schema', 'properties', 'spec']);
  return isData(schema) ? schema : undefined;
}

/** Raw policy rules stay strict: a dropped field there turns a narrow rule into an open one. */
function allowingNewerFields(schema: Schema): Schema {
  if (schema.typeName === 'NetworkPolicyEgressRule' || schema.typeName === 'MetricsIngress') return schema;
  return { ...mapChildren(schema, allowingNewerFields), ...(schema.properties && { mayBeNewer: true }) };
}

/** Gives a supplied CRD the formats that we know for the fields it shares with the built-in one. */
function withKnownFormats(supplied: Schema, known: Schema | undefined): Schema {
  if (!known) return supplied;
  if (known.properties && !supplied.properties) return allowingNewerFields(known);
  if (supplied.type !== known.type) return supplied;
  const element =
    known.items ?? (typeof known.additionalProperties === 'object' ? known.additionalProperties : undefined);
  const merged = mapChildren(supplied, (child, key) =>
    withKnownFormats(child, key === undefined ? element : schemaAt(known, [key])),
  );
  return { ...merged, ...annotationsOf(known) };
}

function specOf(kind: OpenClawKind, version: string, crds: readonly KubeObject[]): Schema {
  const complete = (spec: Schema): Schema => (kind === INSTANCE_KIND ? withLaterFields(spec) : spec);
  const builtIn = complete(DEFINITIONS[kind].spec);
  const supplied = specSchemaOf(crds, kind);
  if (supplied) return complete(withKnownFormats(supplied, builtIn));
  return compareVersions(version, BUILT_IN_VERSION) > 0 ? allowingNewerFields(builtIn) : builtIn;
}

/** `crds` are the release's own, where the user supplied them. */
export function describeRelease(version: string, crds: readonly KubeObject[] = []): Release {
  const supplied = specSchemaOf(crds, INSTANCE_KIND);
  const inCrd = (name: LaterFieldName): boolean =>
    !supplied || schemaAt(supplied, LATER_FIELDS[name].path) !== undefined;
  const features = Object.entries(featuresOf(version)).map(([name, has]) => [
    name,
    has && inCrd(name as LaterFieldName),
  ]);
  const whenUnknown = `is not a field of operator ${version}. The cluster would drop it.`;
  const specs = OPENCLAW_KINDS.map((kind) => [kind, { ...specOf(kind, version, crds), whenUnknown }]);
  return {
    version,
    features: Object.fromEntries(features) as Features,
    specs: Object.fromEntries(specs) as Release['specs'],
  };
}
