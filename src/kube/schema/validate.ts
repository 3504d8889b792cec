import { inputFinding } from '../../data/findings/input-rules';
import { isData, isList, setKey, textAt, type Data } from '../../data/values';
import { branchesOf, chooseBranch } from './branches';
import { violation } from './constraints';
import { checkFreeForm, checkScalar, LONE_SURROGATE, PastLimit } from './free-form';
import {
  compiledPattern,
  enumFault,
  hasType,
  listFault,
  mapFault,
  numberFault,
  repeatFaults,
  textFault,
  typeFault,
} from './keywords';
import { withEveryKeyword, type Annotations, type Schema } from './schema';
import { unknownFieldFix } from './unknown-field';
import { INVALID, Walk, type Validation } from './walk';

/** The annotations that hold for everything below the schema that has them. */
type InheritedAnnotations = { readonly [Key in 'variables' | 'whenUnknown']: Annotations[Key] };

const NONE_INHERITED: InheritedAnnotations = { variables: undefined, whenUnknown: undefined };

const BLANK_KEY =
  'has nothing after it, so it counts as left out, which may allow more than you meant. Fill it in, or remove it.';

const VARIABLE = /\$\{([A-Za-z_][\w.]*)(?![\w.])[^{}]*\}/;

/** Follows a schema through a value. It reports every fault, and copies what is sound. */
class Validator {
  constructor(
    private readonly root: Schema,
    private readonly walk: Walk,
  ) {}

  check(written: unknown, declared: Schema, outer: InheritedAnnotations): unknown {
    const schema = withEveryKeyword(declared);
    const value = schema.adapt ? schema.adapt(written) : written;
    const { variables = outer.variables, whenUnknown = outer.whenUnknown } = schema;
    const scope = schema.variables || schema.whenUnknown ? { variables, whenUnknown } : outer;
    if (typeof value === 'string' && !this.checkVariables(value, scope)) return INVALID;
    const branch = schema.anyOf && !schema.type ? chooseBranch(value, schema) : declared;
    const shape = branch === declared ? schema : branch && withEveryKeyword(branch);
    if (!shape || !hasType(value, shape.type)) {
      const types = branchesOf(schema).map(({ type }) => type);
      return this.walk.fail('invalid-value', typeFault(value, types));
    }
    if (schema.deferred) return value;

    const faultsBefore = this.walk.faults;
    const result = this.checkContent(value, shape, scope);
    if (result === INVALID) return INVALID;
    const constraint = shape.constraint ?? schema.constraint;
    // A constraint would judge what is left of a broken value, and mislead.
    if (constraint && this.walk.faults > faultsBefore) return INVALID;
    const fault = (constraint && violation(constraint, result)) ?? this.scalarFault(result, shape, schema);
    if (fault !== undefined) return this.walk.fail('invalid-value', fault);
    if (schema.pattern && !compiledPattern(schema.pattern)) {
      this.walk.warn(
        'unchecked-field',
        'has a rule in the CRD that only the API server can run. Try it with kubectl apply --dry-run=server.',
      );
    }
    return result;
  }

  private checkContent(value: unknown, schema: Schema, scope: InheritedAnnotations): unknown {
    if (typeof value !== 'object') return checkScalar(value, this.walk);
    if (isList(value))
      return schema.items ? this.checkList(value, schema, schema.items, scope) : checkFreeForm(value, this.walk);
    // The API server prunes every key of an object that has no fields and is not marked as open.
    const isClosed = schema.type === 'object' && !schema['x-kubernetes-preserve-unknown-fields'];
    const hasFields = isClosed || schema.properties !== undefined || typeof schema.additionalProperties === 'object';
    return hasFields && isData(value) ? this.checkMap(value, schema, scope) : checkFreeForm(value, this.walk);
  }

  private scalarFault(value: unknown, shape: Schema, schema: Schema): string | undefined {
    if (shape.enum) return enumFault(value, shape.enum, shape.enumFix);
    if (typeof value === 'number') return numberFault(value, shape);
    return typeof value === 'string' ? textFault(value, schema.pattern === undefined ? shape : schema) : undefined;
  }

  private checkVariables(text: string, scope: InheritedAnnotations): boolean {
    const name = scope.variables === 'literal' || !text.includes('${') ? undefined : VARIABLE.exec(text)?.[1];
    if (name === undefined) return true;
    const message = `holds \${${name}}, which nothing will substitute: Argo CD applies the files as they are. Write the value itself.`;
    if (scope.variables === 'suspect') this.walk.warn('unexpanded-variable', message);
    else this.walk.fail('unexpanded-variable', message);
    return scope.variables === 'suspect';
  }

  private checkList(
    list: readonly unknown[],
    schema: Schema,
    itemSchema: Schema,
    scope: InheritedAnnotations,
  ): unknown {
    const items = [...list];
    for (let index = 0; index < items.length; index++) {
      this.walk.path.push(index);
      items[index] = this.check(items[index], itemSchema, scope);
      this.walk.path.pop();
    }
    const sizeFault = listFault(items.length, schema);
    if (sizeFault !== undefined) return this.walk.fail('invalid-value', sizeFault);

    for (const { index, fault } of repeatFaults(items, schema))
      this.walk.at(index, () => this.walk.fail('invalid-value', fault));
    return items.includes(INVALID) ? this.walk.drop(items) : items;
  }

  private checkMap(map: Data, schema: Schema, scope: InheritedAnnotations): unknown {
    const copy: Record<string, unknown> = {};
    let sound = true;
    let size = 0;
    for (const key in map) {
      this.walk.path.push(key);
      const result = this.checkEntry(key, map[key], schema, scope);
      this.walk.path.pop();
      if (result === undefined) continue;
      size++;
      if (result === INVALID) sound &&= !schema.required?.includes(key);
      else setKey(copy, key, result);
    }
    for (const key of schema.required ?? []) {
      const field = schema.properties?.[key];
      if ((map[key] ?? undefined) !== undefined || (key in map && field?.whenNull)) continue;
      const fix = field?.emptyFix ?? schema.emptyFix ?? `Add it. ${field?.description ?? ''}`.trim();
      this.walk.at(key, () => this.walk.fail('missing-field', `is missing. ${fix}`));
      sound = false;
    }
    const sizeFault = mapFault(size, schema);
    if (sizeFault !== undefined) return this.walk.fail('invalid-value', sizeFault);
    return sound ? copy : INVALID;
  }

  private checkEntry(key: string, value: unknown, schema: Schema, scope: InheritedAnnotations): unknown {
    const { properties, additionalProperties, keyConstraint } = schema;
    const field = properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (field) {
      if (value !== null && value !== undefined) return this.check(value, field, scope);
      if (field.whenNull === 'error')
        return this.walk.fail('missing-field', `has nothing after it. ${field.emptyFix ?? ''}`);
      if (value === null && schema.warnIfBlank?.includes(key)) this.walk.warn('blank-key', BLANK_KEY);
      return field.whenNull === 'empty' ? [] : undefined;
    }
    if (typeof additionalProperties === 'object') {
      const keyFault = LONE_SURROGATE.test(key)
        ? 'is not valid Unicode.'
        : keyConstraint && violation(keyConstraint, key);
      if (keyFault !== undefined) return this.walk.fail('invalid-value', `has a key that ${keyFault}`);
      // An entry with nothing after it is an empty map where a map belongs, and a mistake anywhere else.
      return this.check(value ?? (additionalProperties.properties && {}), additionalProperties, scope);
    }
    if (additionalProperties || schema['x-kubernetes-preserve-unknown-fields']) return checkFreeForm(value, this.walk);
    return this.checkUnknown(key, value, schema, scope);
  }

  private checkUnknown(key: string, value: unknown, schema: Schema, scope: InheritedAnnotations): unknown {
    const fix = unknownFieldFix(key, schema, this.root, this.walk.path.slice(0, -1));
    if (!schema.mayBeNewer || textAt(schema.nonFields, [key]) !== undefined)
      return this.walk.fail('unknown-field', `${scope.whenUnknown ?? 'is not a key of the config.'} ${fix}`);
    const guess = fix.startsWith('Did you mean') ? ` ${fix}` : '';
    this.walk.warn(
      'unchecked-field',
      `could not be checked, and passes through. Put this release's CRD files in operator.crds.${guess}`,
    );
    return checkFreeForm(value ?? undefined, this.walk);
  }
}

/**
 * Reports all that is wrong with a value, and returns a copy of the rest, which has the schema's type.
 * Keys with nothing after them are left out. Undefined if nothing usable is left.
 */
export function validate(value: unknown, schema: Schema, context: Validation): unknown {
  try {
    const result = new Validator(schema, new Walk(context)).check(value, schema, NONE_INHERITED);
    return result === INVALID ? undefined : result;
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    context.report(inputFinding('limit-exceeded', `A value ${error.message}`, context.origin()));
    return undefined;
  }
}
