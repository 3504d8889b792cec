import type { Guardrail } from '../../../../imports/config';
import type { ResolvedInstance, ResolvedOperator } from '../../../config/model';
import { didYouMean } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { schemaBelow, type Schema } from '../../../kube/schema/schema';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { specSchemaOf, specWithEveryField } from '../../../operator/release';
import { compileCel } from '../../cel';
import type { CheckContext } from '../../context';
import type { RuleFinding } from '../../rule';

/** Quoted text is matched first, so that nothing inside it is taken for a field. A name before a bracket is a function. */
const TEXT_OR_FIELD = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])object\.\??(spec(?:\.\??\w+\b(?!\())*)/g;

/** The paths from `spec` down that an expression selects from `object`, in their order. */
const fieldsReadBy = (expression: string): string[][] =>
  [...expression.matchAll(TEXT_OR_FIELD)].flatMap(([, field]) => (field === undefined ? [] : [field.split(/\.\??/)]));

const isClosed = ({ properties, ...schema }: Schema): boolean =>
  properties !== undefined && !schema['x-kubernetes-preserve-unknown-fields'];

function unknownFieldAlong(path: readonly string[], spec: Schema): string | undefined {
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

/** The fields that an expression reads and no release has. Under `has` or `.?` such a field is just absent, so every instance passes. */
export function unknownFieldsIn(expression: string, { suppliedCrds }: ResolvedOperator): string[] {
  const schemas = [specSchemaOf(suppliedCrds, INSTANCE_KIND) ?? [], specWithEveryField(INSTANCE_KIND)].flat();
  const messages = fieldsReadBy(expression).flatMap((path) => {
    const each = schemas.map((schema) => unknownFieldAlong(path, schema));
    return each.includes(undefined) ? [] : (each[0] ?? []);
  });
  return [...new Set(messages)];
}

const predicateOf = oncePer(({ require = '' }: Guardrail) => compileCel(require, 'object'));

const instanceObjects = oncePer(
  ({ objects }: CheckContext) =>
    new Map(objects.filter(({ role }) => role === 'instance').map(({ instance, object }) => [instance?.id, object])),
);

/** Why `require` cannot be run, whatever the instance. */
export function whyNotCel(guardrail: Guardrail): string | undefined {
  const predicate = guardrail.require === undefined ? undefined : predicateOf(guardrail);
  return typeof predicate === 'object' ? predicate.reason : undefined;
}

/** How an instance breaks a guardrail's `require`. */
export function checkRequire(
  guardrail: Guardrail,
  instance: ResolvedInstance,
  context: CheckContext,
): RuleFinding | undefined {
  const { require } = guardrail;
  if (require === undefined) return undefined;
  const [predicate, object] = [predicateOf(guardrail), instanceObjects(context).get(instance.id)];
  if (typeof predicate !== 'function' || !object) return undefined;
  const result = predicate(context.cluster.stored(object));
  if (result === true) return undefined;
  // The first field that the expression reads is the likeliest one to change.
  const [field] = fieldsReadBy(require);
  const message =
    result === false
      ? `It requires ${require}, which is false.`
      : `It cannot be decided whether ${require}: ${result.reason}.`;
  return { message, place: instance.origin(...(field ?? ['name'])) };
}
