import { ApiObject, App, Chart, ResolutionContext } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { LIMITS } from '../data/findings/limits';
import { isData, isList, valueAt } from '../data/values';

/** Past what validation lets through, so that nothing is left unresolved in props that pass. */
const MAX_VISITS = 2 * LIMITS.aliasValues;

const BUILT_IN_RESOLVERS = new App().resolvers.length;

/** Whether the App has resolvers of the user's, which may replace any value, plain text too. */
export function hasOwnResolvers(construct: IConstruct): boolean {
  return App.of(construct).resolvers.length > BUILT_IN_RESOLVERS;
}

let standIn: ApiObject | undefined;

/** Resolvers count on being told an object. Props that are not those of one object get one that is in no render. */
function objectOf(scope: IConstruct): ApiObject {
  const own = [scope, scope.node.tryFindChild('Resource')].find((each) => ApiObject.isApiObject(each));
  const header = { apiVersion: 'cdk8s-openclaw/v1', kind: 'Props' };
  return own ?? (standIn ??= new ApiObject(new Chart(new App(), 'props'), 'Props', header));
}

/**
 * A value with its `Lazy` parts produced and the App's resolvers applied. It is the same value if none of them acts.
 * cdk8s's own function is not exported, and fails on a map with a key named `constructor`.
 */
export function resolveValue(root: unknown, scope: IConstruct): unknown {
  const object = objectOf(scope);
  let visits = 0;
  const { resolvers } = App.of(scope);
  const ancestors = new Set<unknown>();
  const visit = (value: unknown, key: string[], isProduced: boolean): unknown => {
    // Validation reports a value that is too deep or too large, or that holds itself.
    if (++visits > MAX_VISITS) return value;
    if (value === null || value === undefined || key.length > LIMITS.depth || ancestors.has(value)) return value;
    const context = new ResolutionContext(object, key, value);
    for (const resolver of resolvers) {
      resolver.resolve(context);
      if (context.replaced) return context.replacedValue === value ? value : visit(context.replacedValue, key, true);
    }
    if (!isList(value) && !isData(value)) return value;
    ancestors.add(value);
    const entries = Object.entries(value).map(
      ([step, child]) => [step, visit(child, [...key, step], isProduced)] as const,
    );
    ancestors.delete(value);
    // What was produced is copied, since its producer may go on to change it.
    if (!isProduced && entries.every(([step, child]) => Object.is(child, valueAt(value, [step])))) return value;
    return isList(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  };
  return visit(root, [], false);
}
