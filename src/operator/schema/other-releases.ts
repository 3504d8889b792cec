import { annotationsOf, branchesOf, mapChildren, schemaAt, type Schema } from '../../kube/schema/schema';

/**
 * A schema that lets unknown fields pass, for a release that is newer than the built-in ones.
 * Raw policy rules stay strict, since a field that the cluster drops there turns a narrow rule into an open one.
 */
export function allowingNewerFields(schema: Schema): Schema {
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
 * A supplied CRD's schema, in which each field that is also built in keeps its built-in type, format and required
 * keys, because the code after validation relies on them.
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
