import type { InstanceConfig } from '../../imports/config';
import { about, type Report } from '../data/findings/finding';
import type { Located } from '../data/findings/place';
import { oncePer } from '../data/memoize';
import { extended, textAt } from '../data/values';
import { qualifiedName } from '../kube/object';
import type { Schema } from '../kube/schema/schema';
import { validate } from '../kube/schema/validate';
import { INSTANCE_KIND } from '../operator/kinds';
import type { Release } from '../operator/release';
import type { DroppedItems, Platform, ResolvedInstance } from './model';
import { withMove } from './moved-from';
import { instance as instanceSchema } from './schema/instance';

/** A schema that has an instance's `spec`, with that spec as one release takes it. */
export function forRelease(schema: Schema, release: Release): Schema {
  return { ...schema, properties: { ...schema.properties, spec: release.specs[INSTANCE_KIND] } };
}

const schemaFor = oncePer((release: Release): Schema => ({
  ...forRelease(instanceSchema, release),
  required: ['name', 'namespace'],
}));

/** `namespace/name` of an instance that may not be valid. */
export function writtenId(value: unknown): string | undefined {
  const name = textAt(value, ['name']);
  return name && qualifiedName({ name, namespace: textAt(value, ['namespace']) });
}

/** Undefined if it has no usable name or namespace. Other faults are reported and left out. */
export function resolveInstance(
  { value, origin }: Located<unknown>,
  { operator, cluster }: Platform,
  report: Report,
  dropped: DroppedItems[],
): ResolvedInstance | undefined {
  const subject = writtenId(value);
  const config = validate(value, schemaFor(operator.release), {
    origin,
    report: about(subject, report),
    noun: 'An instance',
    onDropped: (sound) => dropped.push({ value: sound, origin, subject }),
  }) as (InstanceConfig & { readonly namespace: string }) | undefined;
  if (!config) return undefined;
  const { policy = 'static', spec = {} } = config;
  return withMove(extended(config, { id: qualifiedName(config), policy, spec, operator, cluster, origin }));
}
