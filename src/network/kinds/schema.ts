import type { LabelSelector } from '../../../imports/k8s';
import * as k8s from '../../../imports/k8s-schemas';
import { choice, list, object, portNumber } from '../../kube/schema/build';
import type { Schema } from '../../kube/schema/schema';

// These schemas only validate and never appear in docs, so they have no descriptions.

/** A schema that carries the type of the values that pass it, so that a kind's shape is written only once. */
export type Typed<T> = Schema & { readonly accepts?: T };

export type Accepted<S> = S extends Typed<infer T> ? T : never;

type Properties = Readonly<Record<string, Schema>>;
export type Fields<P> = { readonly [Key in keyof P]: Accepted<P[Key]> };

export const fieldsOf = <P extends Properties, Key extends keyof P & string = never>(
  properties: P,
  ...required: Key[]
): Typed<Partial<Fields<P>> & Pick<Fields<P>, Key>> => object('', properties, { required });

export const oneFieldOf = <P extends Properties>(properties: P): Typed<Partial<Fields<P>>> =>
  object('', properties, { minProperties: 1, maxProperties: 1 });

export const listOf = <T>(items: Typed<T>, minItems?: number): Typed<readonly T[]> => list('', items, { minItems });

export const choiceOf = <const T extends string>(...values: T[]): Typed<T> => choice('', values);

export const TEXT: Typed<string> = { type: 'string' };
export const PORT: Typed<number> = portNumber('');
export const SELECTOR: Typed<LabelSelector> = k8s.LabelSelector;
