import type { Schema } from '../../kube/schema/schema';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND, SELF_CONFIG_KIND, type OpenClawKind } from '../kinds';
import type { AddedField, PolicyFeature } from '../releases/changes';
import { changesUpTo, RELEASES } from '../versions';
import { instanceSpec } from './instance-spec';
import { instanceStatus } from './instance-status';
import { clusterDefaultsSpec, clusterDefaultsStatus, selfConfigSpec, selfConfigStatus } from './other-kinds';

// The schemas of the first built-in release, with the fields that later releases add.

type Part = 'spec' | 'status';

const FIRST_SCHEMAS: Readonly<Record<OpenClawKind, Readonly<Record<Part, Schema>>>> = {
  [INSTANCE_KIND]: { spec: instanceSpec, status: instanceStatus },
  [CLUSTER_DEFAULTS_KIND]: { spec: clusterDefaultsSpec, status: clusterDefaultsStatus },
  [SELF_CONFIG_KIND]: { spec: selfConfigSpec, status: selfConfigStatus },
};

export interface LaterField extends AddedField {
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

type Edit = (parent: Schema, key: string) => Schema;

/** A copy of a schema with `edit` applied to the parent of the field at `path`. Missing parents are added. */
function editing(schema: Schema, path: readonly string[], edit: Edit): Schema {
  if (schema.items) return { ...schema, items: editing(schema.items, path, edit) };
  const [key = '', ...rest] = path;
  if (rest.length === 0) return edit(schema, key);
  return adding(editing(schema.properties?.[key] ?? { type: 'object' }, rest, edit))(schema, key);
}

const adding =
  (field: Schema): Edit =>
  (parent, key) => ({ ...parent, properties: { ...parent.properties, [key]: field } });

function withFields(schema: Schema, fields: readonly AddedField[]): Schema {
  return fields.reduce((grown, field) => editing(grown, field.path, adding(field.schema)), schema);
}

/** The spec or the status of a kind, as the CRD of the nearest built-in release has it. */
export function builtInSchema(kind: OpenClawKind, part: Part, version: string): Schema {
  const fields = changesUpTo(version).flatMap((release) => release[part]?.[kind] ?? []);
  return withFields(FIRST_SCHEMAS[kind][part], fields);
}

function marked({ schema, since, isPolicyOnly }: LaterField): Schema {
  const mark = `Since operator ${since}${isPolicyOnly ? ', or on any release under `policy: static`' : ''}.`;
  return { ...schema, description: `${schema.description ?? ''} ${mark}` };
}

/** The spec for the types and for editors: each later field says which release brought it. */
export function specWithEveryField(kind: OpenClawKind): Schema {
  const fields = laterFields(kind).map((field) => ({ ...field, schema: marked(field) }));
  return withFields(FIRST_SCHEMAS[kind].spec, fields);
}

/** A release's spec as users may write it: with the policy fields that it lacks, and a `hint` for the other fields. */
export function withLaterFields(spec: Schema, kind: OpenClawKind, hint: (since: string) => string): Schema {
  const supplying =
    ({ schema, since, isPolicyOnly }: LaterField): Edit =>
    (parent, key) => {
      if (parent.properties?.[key] ?? parent.nonFields?.[key]) return parent;
      if (isPolicyOnly) return adding(schema)(parent, key);
      return { ...parent, nonFields: { ...parent.nonFields, [key]: hint(since) } };
    };
  return laterFields(kind).reduce((grown, field) => editing(grown, field.path, supplying(field)), spec);
}
