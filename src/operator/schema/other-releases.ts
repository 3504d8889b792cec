import { annotationsOf, branchesOf, mapChildren, schemaAt, type Schema } from '../../kube/schema/schema';

/** Raw policy rules stay strict: a dropped field there turns a narrow rule into an open one. */
export function allowingNewerFields(schema: Schema): Schema {
  if (schema.typeName === 'NetworkPolicyEgressRule' || schema.typeName === 'MetricsIngress') return schema;
  // What no known release has, a newer one may.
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
  const refused = fields.filter(([key, field]) => conflicts(field, schemaAt(known, [key]))).map(([key]) => key);
  const properties = Object.fromEntries(fields.filter(([key]) => !refused.includes(key)));
  const needed = (known.required ?? []).filter((key) => key in properties);
  return {
    properties,
    // A refused key must not slip through as free-form content.
    ...(refused.length > 0 && { 'x-kubernetes-preserve-unknown-fields': false, additionalProperties: false }),
    required: [...new Set([...(supplied.required ?? []), ...needed])],
    nonFields: { ...known.nonFields, ...Object.fromEntries(refused.map((key) => [key, OTHER_TYPE])) },
  };
}

/**
 * A supplied CRD's schema, held to the types, formats and required keys of the fields that it shares with the
 * built-in one. All code past validation trusts those.
 */
export function withKnownFields(supplied: Schema, known: Schema | undefined): Schema {
  if (!known) return supplied;
  const isUntyped = known.anyOf !== undefined && !supplied.anyOf && !supplied.type;
  if (isUntyped || SHAPE_KEYWORDS.some((keyword) => known[keyword] && !supplied[keyword]))
    return allowingNewerFields(known);
  const shared = { ...supplied, ...annotationsOf(known), ...(known.properties && fieldsOf(supplied, known)) };
  return mapChildren(shared, (child, key) =>
    withKnownFields(child, key === undefined ? elementOf(known) : schemaAt(known, [key])),
  );
}
