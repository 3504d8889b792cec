import type { Report } from '../findings/finding';
import { inputProblem, type InputRuleId } from '../findings/input-rules';
import { LIMITS } from '../findings/limits';
import { formatPath, type Origin, type Path, type PathStep } from '../findings/place';
import { branchesOf, chooseBranch } from './branches';
import { violation } from './constraints';
import { describeType, isData, isList, setKey, type Data } from './data';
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
import type { Annotations, Schema } from './schema';
import { unknownFieldFix } from './unknown-field';

export interface Validation {
  /** Maps a path inside the value to where it was written. */
  readonly origin: Origin;
  readonly report: Report;
  /** Goes before each path in a message, to say what the value is. */
  readonly label?: Path;
  /** What a message calls the whole value, where there is no label. */
  readonly noun?: string;
}

/** The annotations that hold for everything below the schema that has them. */
type Scope = Pick<Annotations, 'variables' | 'whenUnknown'>;

const INVALID = Symbol('invalid');
const VARIABLE = /\$\{([A-Za-z_][\w.]*)[^}]*\}/;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** One walk over a value. It reports every fault, and copies what is sound. */
class Validator {
  private readonly path: PathStep[] = [];
  private faults = 0;

  constructor(
    private readonly root: Schema,
    private readonly context: Validation,
  ) {}

  check(written: unknown, schema: Schema, outer: Scope): unknown {
    const value = schema.adapt ? schema.adapt(written) : written;
    const scope = schema.variables || schema.whenUnknown ? { ...outer, ...schema } : outer;
    if (typeof value === 'string' && !this.checkVariables(value, scope)) return INVALID;
    const shape = schema.anyOf && !schema.type ? chooseBranch(value, schema) : schema;
    if (!shape || !hasType(value, shape.type)) {
      return this.fail(
        'invalid-value',
        typeFault(
          value,
          branchesOf(schema).map(({ type }) => type),
        ),
      );
    }
    if (schema.deferred) return value;

    const faultsBefore = this.faults;
    const result = this.checkContent(value, shape, scope);
    if (result === INVALID) return INVALID;
    const constraint = shape.constraint ?? schema.constraint;
    // A constraint would judge what is left of a broken value, and mislead.
    if (constraint && this.faults > faultsBefore) return INVALID;
    const fault = (constraint && violation(constraint, result)) ?? this.scalarFault(result, shape, schema);
    if (fault !== undefined) return this.fail('invalid-value', fault);
    if ((schema['x-kubernetes-validations'] && !constraint) || (schema.pattern && !compiledPattern(schema.pattern))) {
      this.warn(
        'unchecked-field',
        'has a rule in the CRD that only the API server can run. Try it with kubectl apply --dry-run=server.',
      );
    }
    return result;
  }

  private checkContent(value: unknown, schema: Schema, scope: Scope): unknown {
    if (isList(value))
      return schema.items ? this.checkList(value, schema, schema.items, scope) : this.checkFreeForm(value);
    // The API server prunes every key of an object that has no fields and is not marked as open.
    const isClosed = schema.type === 'object' && !schema['x-kubernetes-preserve-unknown-fields'];
    const hasFields = isClosed || schema.properties !== undefined || typeof schema.additionalProperties === 'object';
    return hasFields && isData(value) ? this.checkMap(value, schema, scope) : this.checkFreeForm(value);
  }

  private scalarFault(value: unknown, shape: Schema, schema: Schema): string | undefined {
    if (shape.enum) return enumFault(value, shape.enum);
    if (typeof value === 'number') return numberFault(value, shape);
    return typeof value === 'string' ? textFault(value, schema.pattern === undefined ? shape : schema) : undefined;
  }

  private checkVariables(text: string, scope: Scope): boolean {
    const name = scope.variables === 'literal' || !text.includes('${') ? undefined : VARIABLE.exec(text)?.[1];
    if (name === undefined) return true;
    const message = `holds \${${name}}, which nothing will substitute: Argo CD applies the files as they are. Write the value itself.`;
    if (scope.variables === 'suspect') this.warn('unexpanded-variable', message);
    else this.fail('unexpanded-variable', message);
    return scope.variables === 'suspect';
  }

  /** A list with a broken item is dropped whole, so that the indexes in later findings stay true. */
  private checkList(list: readonly unknown[], schema: Schema, itemSchema: Schema, scope: Scope): unknown {
    const items = Array.from(list, (item, index) => this.at(index, () => this.check(item, itemSchema, scope)));
    const sizeFault = listFault(items.length, schema);
    if (sizeFault !== undefined) return this.fail('invalid-value', sizeFault);
    if (items.includes(INVALID)) return INVALID;
    for (const { index, fault } of repeatFaults(items, schema)) this.at(index, () => this.fail('invalid-value', fault));
    return items;
  }

  private checkMap(map: Data, schema: Schema, scope: Scope): unknown {
    const copy: Record<string, unknown> = {};
    let sound = true;
    let size = 0;
    for (const key in map) {
      size++;
      this.path.push(key);
      const result = this.checkEntry(key, map[key], schema, scope);
      this.path.pop();
      if (result === INVALID) sound &&= !schema.required?.includes(key);
      else if (result !== undefined) setKey(copy, key, result);
    }
    for (const key of schema.required ?? []) {
      const field = schema.properties?.[key];
      if ((map[key] ?? undefined) !== undefined || (key in map && field?.whenNull)) continue;
      const fix = field?.emptyFix ?? schema.emptyFix ?? `Add it. ${field?.description ?? ''}`.trim();
      this.at(key, () => this.fail('missing-field', `is missing. ${fix}`));
      sound = false;
    }
    const sizeFault = mapFault(size, schema);
    if (sizeFault !== undefined) return this.fail('invalid-value', sizeFault);
    return sound ? copy : INVALID;
  }

  private checkEntry(key: string, value: unknown, schema: Schema, scope: Scope): unknown {
    const { properties, additionalProperties, keyConstraint } = schema;
    const field = properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (field) {
      if (value !== null && value !== undefined) return this.check(value, field, scope);
      if (field.whenNull === 'error')
        return this.fail('missing-field', `has nothing after it. ${field.emptyFix ?? ''}`);
      return field.whenNull === 'empty' ? [] : undefined;
    }
    if (typeof additionalProperties === 'object') {
      const keyFault = LONE_SURROGATE.test(key)
        ? 'is not valid Unicode.'
        : keyConstraint && violation(keyConstraint, key);
      if (keyFault !== undefined) return this.fail('invalid-value', `has a key that ${keyFault}`);
      // An entry with nothing after it is an empty map where a map belongs, and a mistake anywhere else.
      return this.check(value ?? (additionalProperties.properties && {}), additionalProperties, scope);
    }
    if (additionalProperties || schema['x-kubernetes-preserve-unknown-fields']) return this.checkFreeForm(value);
    return this.checkUnknown(key, value, schema, scope);
  }

  private checkUnknown(key: string, value: unknown, schema: Schema, scope: Scope): unknown {
    const fix = unknownFieldFix(key, schema, this.root, this.path.slice(0, -1));
    if (!schema.mayBeNewer)
      return this.fail('unknown-field', `${scope.whenUnknown ?? 'is not a key of the config.'} ${fix}`);
    const guess = fix.startsWith('Did you mean') ? ` ${fix}` : '';
    this.warn(
      'unchecked-field',
      `could not be checked, and passes through. Put this release's CRD files in operator.crds.${guess}`,
    );
    return this.checkFreeForm(value ?? undefined);
  }

  /** Anything that JSON can hold, nulls included. */
  private checkFreeForm(value: unknown): unknown {
    if (typeof value === 'string') {
      return LONE_SURROGATE.test(value)
        ? this.fail('invalid-value', 'is not valid Unicode: it has half a surrogate pair.')
        : value;
    }
    if (value === null || value === undefined || typeof value === 'boolean' || Number.isFinite(value)) return value;
    if (!isList(value) && !isData(value)) {
      return this.fail('invalid-value', `is ${describeType(value)} that JSON cannot hold. Write plain data.`);
    }
    if (this.path.length > LIMITS.depth) throw new TooDeep();
    const entries = Object.entries(value).map(([key, child]) => {
      const step = isList(value) ? Number(key) : key;
      return [
        key,
        this.at(step, () => (this.checkFreeForm(key) === INVALID ? INVALID : this.checkFreeForm(child))),
      ] as const;
    });
    if (entries.some(([, child]) => child === INVALID)) return INVALID;
    return isList(value) ? entries.map(([, child]) => child ?? null) : Object.fromEntries(entries);
  }

  private at<T>(step: PathStep, visit: () => T): T {
    this.path.push(step);
    const result = visit();
    this.path.pop();
    return result;
  }

  private problem(rule: InputRuleId, fault: string): ReturnType<typeof inputProblem> {
    const { origin, label = [], noun = 'The document' } = this.context;
    return inputProblem(rule, `${formatPath([...label, ...this.path]) || noun} ${fault}`, origin(...this.path));
  }

  private warn(rule: InputRuleId, fault: string): void {
    this.context.report({ ...this.problem(rule, fault), severity: 'warning' });
  }

  private fail(rule: InputRuleId, fault: string): typeof INVALID {
    this.faults++;
    this.context.report(this.problem(rule, fault));
    return INVALID;
  }
}

/** Ends the whole walk: a value that holds itself would otherwise be reported along every path into it. */
class TooDeep extends Error {}

/**
 * Reports all that is wrong with a value, and returns a copy of the rest, which has the schema's type.
 * Keys with nothing after them are left out. Undefined if nothing usable is left.
 */
export function validate(value: unknown, schema: Schema, context: Validation): unknown {
  try {
    const result = new Validator(schema, context).check(value, schema, {});
    return result === INVALID ? undefined : result;
  } catch (error) {
    if (!(error instanceof TooDeep)) throw error;
    const message = `A value nests more than ${LIMITS.depth} deep, or holds itself. Flatten it.`;
    context.report(inputProblem('limit-exceeded', message, context.origin()));
    return undefined;
  }
}
