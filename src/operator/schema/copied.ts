import type { InstanceSpec } from '../../../imports/openclaw';
import type { Path } from '../../data/findings/place';
import { isData } from '../../data/values';
import { fieldOf, type Schema } from '../../kube/schema/schema';

// The operator copies many fields into other objects, where the API server demands more of them than the CRD does.

/** Marks a field that goes into an object of some kind, with what is demanded of it there. */
export function copiedInto(kind: string, schema: Schema, onlyIf?: (spec: InstanceSpec) => unknown): Schema {
  return { copy: { kind, schema: { ...schema, variables: 'literal' }, onlyIf } };
}

export const inPod = (schema: Schema, onlyIf?: (spec: InstanceSpec) => unknown): Schema =>
  copiedInto('Pod', schema, onlyIf);

export interface CopiedValue {
  readonly path: Path;
  readonly value: unknown;
  readonly kind: string;
  readonly schema: Schema;
}

/** The values of a spec that have such a mark. The operator copies nothing from a map whose `enabled` is off. */
export function copiedValues(spec: InstanceSpec, specSchema: Schema): CopiedValue[] {
  const found: CopiedValue[] = [];
  const visit = (value: unknown, schema: Schema, path: Path): void => {
    const { copy, properties } = schema;
    if (isData(value) && properties?.enabled && !(value.enabled ?? properties.enabled.default)) return;
    if (copy && (!copy.onlyIf || copy.onlyIf(spec as never))) found.push({ path, value, ...copy });
    if (!properties || !isData(value)) return;
    for (const key in value) {
      const field = fieldOf(schema, key);
      if (field && value[key] !== undefined) visit(value[key], field, [...path, key]);
    }
  };
  visit(spec, specSchema, []);
  return found;
}
