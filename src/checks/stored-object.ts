import type { ResolvedOperator } from '../config/model';
import { oncePer } from '../data/memoize';
import { isData, isList, valueAt } from '../data/values';
import type { KubeObject } from '../kube/object';
import type { Schema } from '../kube/schema/schema';
import { builtInCrds } from '../operator/crds';
import type { OpenClawKind } from '../operator/kinds';
import { specSchemaOf } from '../operator/release';

const crdsOf = oncePer(({ suppliedCrds, version }: ResolvedOperator) => [...suppliedCrds, ...builtInCrds(version)]);

/** The schema of a value's field or item. */
export function schemaBelow(
  { properties, additionalProperties, items }: Schema,
  step: string | number,
): Schema | undefined {
  if (typeof step === 'number') return items;
  return (
    (valueAt(properties, [step]) as Schema | undefined) ??
    (typeof additionalProperties === 'object' ? additionalProperties : undefined)
  );
}

/** As in the API server, a default applies only below an object that is present. */
function withCrdDefaults(value: unknown, schema: Schema | undefined): unknown {
  if (!schema) return value;
  if (isList(value)) return value.map((item) => withCrdDefaults(item, schema.items));
  if (!isData(value)) return value;
  const keys = new Set([...Object.keys(value), ...Object.keys(schema.properties ?? {})]);
  return Object.fromEntries(
    [...keys].flatMap((key) => {
      const [field, written] = [schemaBelow(schema, key), valueAt(value, [key])];
      const child = written === undefined ? field?.default : written;
      return child === undefined ? [] : [[key, withCrdDefaults(child, field)]];
    }),
  );
}

/** One of the operator's kinds as the API server stores it, with the defaults of the CRD that the render has. */
export function storedObject(object: KubeObject, operator: ResolvedOperator): KubeObject {
  return { ...object, spec: withCrdDefaults(object.spec, specSchemaOf(crdsOf(operator), object.kind as OpenClawKind)) };
}
