import type { Severity } from '../../data/findings/finding';
import { formatPath, type Path } from '../../data/findings/place';
import type { Data } from '../../data/values';
import type { Schema } from '../../kube/schema/schema';

// The parts that a table of fields is written in. `S` is all that its conditions may look at.

/** The kind of object that a field goes into, or the operator's own loop for one that goes into none. */
export type FieldReader =
  | 'ConfigMap'
  | 'CronJob'
  | 'HorizontalPodAutoscaler'
  | 'HTTPRoute'
  | 'Ingress'
  | 'Job'
  | 'NetworkPolicy'
  | 'PersistentVolumeClaim'
  | 'PodDisruptionBudget'
  | 'PrometheusRule'
  | 'Role'
  | 'Secret'
  | 'Service'
  | 'ServiceAccount'
  | 'ServiceMonitor'
  | 'StatefulSet'
  | 'controller';

/** One field as it was written. */
export interface WrittenField {
  readonly path: Path;
  readonly value: unknown;
  readonly parent: Data;
  readonly parentSchema: Schema | undefined;
}

/** Why a field is not read, and how to say so. */
export interface Unread {
  /** Completes "FIELD has no effect". */
  readonly reason: string;
  readonly fix?: string;
  /** The rule that reports it, where that is not the table's usual one. */
  readonly rule?: string;
  readonly severity?: Severity;
  /** A value that equals its default is passed over, unless writing it is a wish that will not be met. */
  readonly evenAsDefault?: true;
}

export type Condition<S> = (settings: S, field: WrittenField) => Unread | undefined;

export interface Field<S> {
  /** Undefined for a map whose fields have their own, and for a field that nothing reads. */
  readonly reader?: FieldReader;
  /** It is read unless one of these holds. The first that does is reported. */
  readonly unless: readonly Condition<S>[];
  /** Of the map, or of each map in the list. */
  readonly fields?: FieldTable<S>;
  /** For a map whose keys are the user's: what may hold for any of them. */
  readonly eachKey?: Field<S>;
}

export type FieldTable<S> = Readonly<Record<string, Field<S>>>;

export function when<S>(
  holds: (settings: S, field: WrittenField) => unknown,
  reason: string,
  more?: Omit<Unread, 'reason'>,
): Condition<S> {
  const unread = { reason, ...more };
  return (settings, field) => (holds(settings, field) ? unread : undefined);
}

export function readInto<S>(reader: FieldReader, ...unless: Condition<S>[]): Field<S> {
  return { reader, unless };
}

/** A map of the user's own keys, some of which are not read. */
export function keysInto<S>(reader: FieldReader, ...unless: Condition<S>[]): Field<S> {
  return { reader, unless: [], eachKey: { reader, unless } };
}

export function neverRead<S>(reason: string, more?: Omit<Unread, 'reason'>): Field<S> {
  return { unless: [when(() => true, reason, more)] };
}

export function group<S>(fields: FieldTable<S>, ...unless: Condition<S>[]): Field<S> {
  return { fields, unless };
}

/** The fields, none of which is read while the condition holds. */
export function unless<S>(condition: Condition<S>, fields: FieldTable<S>): FieldTable<S> {
  return Object.fromEntries(
    Object.entries(fields).map(([key, field]) => [key, { ...field, unless: [condition, ...field.unless] }]),
  );
}

/** The `enabled` beside the field is off. */
export const switchedOff: Condition<unknown> = (_, { path, parent, parentSchema }) =>
  (parent.enabled ?? parentSchema?.properties?.enabled?.default)
    ? undefined
    : { reason: `unless ${formatPath([...path.slice(0, -1), 'enabled'])} is true` };

/** A map whose `enabled` is a switch for all the fields beside it. */
export function switched<S>(enabled: Field<S>, fields: FieldTable<S>, ...conditions: Condition<S>[]): Field<S> {
  return group({ enabled, ...unless<S>(switchedOff, fields) }, ...conditions);
}
