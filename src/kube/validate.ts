import * as k8s from '../../imports/k8s-schemas';
import { about, inputFinding, type Report } from '../data/findings/finding';
import { originIn, within, type Origin, type Source } from '../data/findings/place';
import { isData, isList, textAt, valueAt } from '../data/values';
import { qualifiedName, SERVER_METADATA, type KubeObject, type NetworkPolicy } from './object';
import { annotations, formatted, labels, object } from './schema/build';
import type { Schema } from './schema/schema';
import { validate } from './schema/validate';

/** An object from a file, and where each part of it was written. */
export interface LocatedObject<T extends KubeObject = KubeObject> {
  readonly object: T;
  readonly origin: Origin;
}

/** The other keys of ObjectMeta. They are accepted with any value. */
const OTHER_METADATA = ['finalizers', 'generateName', ...SERVER_METADATA];

const ENVELOPE_FIELDS = {
  apiVersion: formatted('The API group and version, such as apps/v1.', 'apiVersion'),
  kind: formatted('The kind, such as ConfigMap.', 'kind'),
  metadata: object(
    "The object's name and namespace.",
    {
      name: formatted("The object's name. Argo CD cannot track an object without one.", 'pathSegment'),
      namespace: formatted("The object's namespace.", 'namespace'),
      labels: labels('Labels.'),
      annotations: { ...annotations('Annotations.'), variables: 'literal' },
      ...Object.fromEntries(OTHER_METADATA.map((key) => [key, {}])),
    },
    { required: ['name'], whenUnknown: 'is not a field of Kubernetes metadata. The cluster would drop it.' },
  ),
};

const OPEN: Schema = { 'x-kubernetes-preserve-unknown-fields': true };

export const ANY_OBJECT = object('A manifest.', ENVELOPE_FIELDS, { required: Object.keys(ENVELOPE_FIELDS), ...OPEN });

/** The schema of a whole object of a kind that has a spec and nothing else. */
export function objectWithSpec(kind: string, spec: Schema): Schema {
  const whenUnknown = `is not a field of ${kind}. The cluster would drop it.`;
  return object(kind, { ...ENVELOPE_FIELDS, spec, status: {} }, { required: ANY_OBJECT.required, whenUnknown });
}

export const POLICY = objectWithSpec('a NetworkPolicy', k8s.NetworkPolicySpec);

/** How a finding names an object. */
function subjectOf(value: unknown): string | undefined {
  const name = textAt(value, ['metadata', 'name']);
  return name && qualifiedName({ name, namespace: textAt(value, ['metadata', 'namespace']) });
}

/** The objects in a value, with `List`s opened. Only their kind and metadata are checked. */
export function objectsIn(value: unknown, origin: Origin, report: Report, schema = ANY_OBJECT): LocatedObject[] {
  const items = isList(value) ? value : valueAt(value, ['items']);
  const kind = textAt(value, ['kind']);
  if (isList(value) || (kind?.endsWith('List') && items !== undefined && (isList(items) || items === null))) {
    // The API leaves the kind off the items of a typed list.
    const implied = kind &&
      kind !== 'List' && { apiVersion: valueAt(value, ['apiVersion']), kind: kind.slice(0, -'List'.length) };
    const itemsOrigin = isList(value) ? origin : within(origin, 'items');
    return (isList(items) ? items : []).flatMap((item, index) =>
      objectsIn(implied && isData(item) ? { ...implied, ...item } : item, within(itemsOrigin, index), report, schema),
    );
  }
  if (items !== undefined) {
    const message = `This ${kind ?? 'object'} has items, so kubectl and Argo CD would take it for a List, and apply those in its place. Write each item as an object of its own, or remove the key.`;
    report({ ...inputFinding('invalid-value', message, origin('items')), subject: subjectOf(value) });
    return [];
  }
  const checked = validate(value, schema, { origin, report: about(subjectOf(value), report) }) as
    KubeObject | undefined;
  return checked ? [{ object: checked, origin }] : [];
}

export function objectsOf(
  documents: readonly { readonly value: unknown; readonly source: Source }[],
  report: Report,
  schema = ANY_OBJECT,
): LocatedObject[] {
  return documents.flatMap(({ value, source }) => objectsIn(value, originIn(source), report, schema));
}

/** A NetworkPolicy as the API server would check it, and more strictly: an unknown field is an error. */
export function checkPolicy(
  { object: written, origin }: LocatedObject,
  report: Report,
  schema = POLICY,
): NetworkPolicy | undefined {
  const policy = validate(written, schema, { origin, report: about(subjectOf(written), report) }) as
    KubeObject | undefined;
  return policy && ({ spec: {}, ...policy } as NetworkPolicy);
}
