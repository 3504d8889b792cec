import { cached } from '../data/memoize';
import { isData, listAt, textAt, valueAt } from '../data/values';
import type { KubeObject } from '../kube/object';
import { annotationsOf, branchesOf, mapChildren, schemaAt, type Schema } from '../kube/schema/schema';
import { API_GROUP, CRD_VERSION, INSTANCE_KIND, OPENCLAW_KINDS, type OpenClawKind } from './kinds';
import type { AddedField, PolicyFeature, ReleaseChanges } from './releases/changes';
import { FIRST_SCHEMAS } from './schema/first-release';
import {
  changesUpTo,
  compareVersions,
  DEFAULT_VERSION,
  featuresOf,
  isBuiltIn,
  RELEASES,
  type Features,
} from './versions';

// The schemas of any release: those of the first built-in one with the fields that later ones add, or a supplied CRD's.

interface LaterField extends AddedField {
  /** The first release whose CRD has it. */
  readonly since: string;
}

function laterFields(kind: OpenClawKind): LaterField[] {
  return RELEASES.flatMap(({ version, spec }) => spec?.[kind]?.map((field) => ({ ...field, since: version })) ?? []);
}

/** The fields of the instance spec that the operator's policy depends on. */
export const POLICY_FIELDS = Object.fromEntries(
  laterFields(INSTANCE_KIND).flatMap((field) => (field.policyFeature ? [[field.policyFeature, field]] : [])),
) as Readonly<Record<PolicyFeature, LaterField>>;

/** A copy of a schema with `edit` applied to the parent of the field at `path`. Missing parents are added. */
function editing(schema: Schema, path: readonly string[], edit: (parent: Schema, key: string) => Schema): Schema {
  if (schema.items) return { ...schema, items: editing(schema.items, path, edit) };
  const [key = '', ...rest] = path;
  if (rest.length === 0) return edit(schema, key);
  return withField(schema, key, editing(schema.properties?.[key] ?? { type: 'object' }, rest, edit));
}

function withField(parent: Schema, key: string, field: Schema): Schema {
  return { ...parent, properties: { ...parent.properties, [key]: field } };
}

const adding = (root: Schema, { path, schema }: AddedField): Schema =>
  editing(root, path, (parent, key) => withField(parent, key, schema));

/** The spec or the status of a kind, as the CRD of the nearest built-in release has it. */
export function builtInSchema(kind: OpenClawKind, part: 'spec' | 'status', version: string): Schema {
  const fields = changesUpTo(version).flatMap((release) => release[part]?.[kind] ?? []);
  return fields.reduce(adding, FIRST_SCHEMAS[kind][part]);
}

function marked({ schema, since, isPolicyOnly, earlier }: LaterField): Schema {
  const where = isPolicyOnly ? 'under `policy: static`' : earlier && `as \`${earlier.value}\``;
  const mark = `Since operator ${since}${where ? `, or on any release ${where}` : ''}.`;
  return { ...schema, description: `${schema.description ?? ''} ${mark}` };
}

/** The spec for the types and for editors: each later field says which release brought it. */
export function specWithEveryField(kind: OpenClawKind): Schema {
  const fields = laterFields(kind).map((field) => ({ ...field, schema: marked(field) }));
  return fields.reduce(adding, FIRST_SCHEMAS[kind].spec);
}

/** A release's spec as users may write it: with the later fields that work on it, and a `hint` for the others. */
function withLaterFields(spec: Schema, kind: OpenClawKind, hint: (since: string) => string): Schema {
  const supplying = (root: Schema, { path, schema, since, isPolicyOnly, earlier }: LaterField): Schema =>
    editing(root, path, (parent, key) => {
      if (parent.properties?.[key] ?? parent.nonFields?.[key]) return parent;
      if (isPolicyOnly) return withField(parent, key, schema);
      if (earlier) {
        const enumFix = `${earlier.reason} ${hint(since)}`;
        return withField(parent, key, { ...schema, enum: [earlier.value], enumFix });
      }
      return { ...parent, nonFields: { ...parent.nonFields, [key]: hint(since) } };
    });
  return laterFields(kind).reduce(supplying, spec);
}

/**
 * A schema that lets unknown fields pass, for a release that is newer than the built-in ones.
 * Raw policy rules stay strict, since a field that the cluster drops there turns a narrow rule into an open one.
 */
function allowingNewerFields(schema: Schema): Schema {
  if (schema.typeName === 'NetworkPolicyEgressRule' || schema.typeName === 'MetricsIngress') return schema;
  // `nonFields` is cleared, since a newer release may have a field that no known one has.
  return { ...mapChildren(schema, allowingNewerFields), ...(schema.properties && { mayBeNewer: true, nonFields: {} }) };
}

const SHAPE_KEYWORDS = ['type', 'properties', 'items', 'additionalProperties'] as const;
const OTHER_TYPE = 'Its CRD in operator.crds gives it another type than this package can render. Leave it out.';

const elementOf = ({ items, additionalProperties }: Schema): Schema | undefined =>
  items ?? (typeof additionalProperties === 'object' ? additionalProperties : undefined);

/** Whether no value can have both types. */
function conflicts(supplied: Schema | undefined, known: Schema | undefined): boolean {
  if (supplied?.type === undefined || !known) return false;
  const isShared = branchesOf(known).some(({ type = supplied.type }) => type === supplied.type);
  return !isShared || conflicts(elementOf(supplied), elementOf(known));
}

const isOpen = (schema: Schema): boolean =>
  schema['x-kubernetes-preserve-unknown-fields'] === true || Boolean(schema.additionalProperties);

function fieldsOf(supplied: Schema, known: Schema): Schema {
  const fields = Object.entries({ ...(isOpen(supplied) && known.properties), ...supplied.properties });
  const conflicting = fields.filter(([key, field]) => conflicts(field, schemaAt(known, [key]))).map(([key]) => key);
  const properties = Object.fromEntries(fields.filter(([key]) => !conflicting.includes(key)));
  const needed = (known.required ?? []).filter((key) => key in properties);
  return {
    properties,
    // A conflicting key must not slip through as free-form content.
    ...(conflicting.length > 0 && { 'x-kubernetes-preserve-unknown-fields': false, additionalProperties: false }),
    required: [...new Set([...(supplied.required ?? []), ...needed])],
    nonFields: { ...known.nonFields, ...Object.fromEntries(conflicting.map((key) => [key, OTHER_TYPE])) },
  };
}

/**
 * A supplied CRD's schema, in which each field that is also built in keeps its built-in type, format and required
 * keys, because the code after validation relies on them.
 */
function withKnownFields(supplied: Schema, known: Schema | undefined): Schema {
  if (!known) return supplied;
  const isUntyped = known.anyOf !== undefined && !supplied.anyOf && !supplied.type;
  if (isUntyped || SHAPE_KEYWORDS.some((keyword) => known[keyword] && !supplied[keyword]))
    return allowingNewerFields(known);
  const shared = { ...supplied, ...annotationsOf(known), ...(known.properties && fieldsOf(supplied, known)) };
  return mapChildren(shared, (child, key) =>
    withKnownFields(child, key === undefined ? elementOf(known) : schemaAt(known, [key])),
  );
}

/** What one release of the operator accepts and acts on. */
export interface Release {
  readonly version: string;
  /** The built-in releases up to it, oldest first. */
  readonly changes: readonly ReleaseChanges[];
  /** The features of its policy that the CRD in use has the fields for. */
  readonly features: Features;
  /** What each kind's spec is checked against. */
  readonly specs: Readonly<Record<OpenClawKind, Schema>>;
}

/** The spec's schema in a CRD of one of the operator's kinds. */
export function specSchemaOf(crds: readonly KubeObject[], kind: OpenClawKind): Schema | undefined {
  const crd = crds.find(
    (c) => textAt(c, ['spec', 'names', 'kind']) === kind && textAt(c, ['spec', 'group']) === API_GROUP,
  );
  const version = listAt(crd, ['spec', 'versions']).find((entry) => textAt(entry, ['name']) === CRD_VERSION);
  const schema = valueAt(version, ['schema', 'openAPIV3Schema', 'properties', 'spec']);
  return isData(schema) ? schema : undefined;
}

function specOf(kind: OpenClawKind, version: string, crds: readonly KubeObject[], isInstalledHere: boolean): Schema {
  const supplied = specSchemaOf(crds, kind);
  const hint = (since: string): string =>
    `It came with operator ${since}. ${supplied ? 'Use the version and the CRD files of' : 'Set operator.version to'} that release or a later one.`;
  if (supplied) return withLaterFields(withKnownFields(supplied, specWithEveryField(kind)), kind, hint);
  const builtIn = builtInSchema(kind, 'spec', version);
  // Unless this render installs them, the cluster's CRDs for a later release may have more than the built-in ones.
  const isExact = (isInstalledHere && isBuiltIn(version)) || compareVersions(version, DEFAULT_VERSION) <= 0;
  return withLaterFields(isExact ? builtIn : allowingNewerFields(builtIn), kind, hint);
}

function buildRelease(version: string, crds: readonly KubeObject[], isInstalledHere: boolean): Release {
  const supplied = specSchemaOf(crds, INSTANCE_KIND);
  const whenUnknown = `is not a field of operator ${version}. The cluster would drop it.`;
  const specs = OPENCLAW_KINDS.map((kind) => [kind, { ...specOf(kind, version, crds, isInstalledHere), whenUnknown }]);
  return {
    version,
    changes: changesUpTo(version),
    features: featuresOf(version, (path) => !supplied || schemaAt(supplied, path) !== undefined),
    specs: Object.fromEntries(specs) as Release['specs'],
  };
}

const withoutCrds = new Map<string, Release>();

/** `crds` are the release's own, where the user supplied them. Without any, all environments share one result. */
export function describeRelease(version: string, crds: readonly KubeObject[] = [], isInstalledHere = false): Release {
  const build = (): Release => buildRelease(version, crds, isInstalledHere);
  return crds.length > 0 ? build() : cached(withoutCrds, `${version} ${isInstalledHere}`, build);
}
