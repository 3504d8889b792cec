import type { ResolvedOperator } from '../../../config/model';
import { didYouMean } from '../../../data/findings/suggest';
import type { Schema } from '../../../kube/schema/schema';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { specSchemaOf } from '../../../operator/release';
import { specWithEveryField } from '../../../operator/schema/later-fields';
import { schemaBelow } from '../../stored-object';

/** Quoted text is matched first, so that nothing inside it is taken for a field. A name before a bracket is a function. */
const TEXT_OR_FIELD = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])object\.\??(spec(?:\.\??\w+\b(?!\())*)/g;

/** The paths from `spec` down that an expression selects from `object`, in their order. */
export const fieldsReadBy = (expression: string): string[][] =>
  [...expression.matchAll(TEXT_OR_FIELD)].flatMap(([, field]) => (field === undefined ? [] : [field.split(/\.\??/)]));

const isClosed = ({ properties, ...schema }: Schema): boolean =>
  properties !== undefined && !schema['x-kubernetes-preserve-unknown-fields'];

function faultAlong(path: readonly string[], spec: Schema): string | undefined {
  let schema = spec;
  for (const [depth, key] of path.slice(1).entries()) {
    const below = schemaBelow(schema, key);
    if (!below) {
      if (!isClosed(schema)) return undefined;
      const field = path.slice(0, depth + 2).join('.');
      const fix = didYouMean(key, Object.keys(schema.properties ?? {})) || ' Correct it.';
      return `reads object.${field}, which is no field of an instance, so it is never set.${fix}`;
    }
    schema = below;
  }
  return undefined;
}

/** Under `has` or `.?`, a misspelt field is merely absent, and the guardrail holds for everyone. A later release's field is fine. */
export function unknownFieldsIn(expression: string, { suppliedCrds }: ResolvedOperator): string[] {
  const schemas = [specSchemaOf(suppliedCrds, INSTANCE_KIND) ?? [], specWithEveryField(INSTANCE_KIND)].flat();
  const faults = fieldsReadBy(expression).flatMap((path) => {
    const each = schemas.map((schema) => faultAlong(path, schema));
    return each.includes(undefined) ? [] : (each[0] ?? []);
  });
  return [...new Set(faults)];
}
