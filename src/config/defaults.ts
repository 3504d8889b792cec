import { inputFinding, type Report } from '../data/findings/finding';
import { formatPath, within, type Located, type Origin, type Path } from '../data/findings/place';
import { LIMITS } from '../data/limits';
import { isData, isList, setKey, textAt, valueAt } from '../data/values';

const POLICIES = 'supplementalPolicies';
/** `raw` is below `spec` and `config`. */
const RAW_DEPTH = 2;

/** Maps merge and all else replaces. A key with nothing after it inherits, except inside `raw`, where null is a value. */
function merge(base: unknown, own: unknown, depth = 0, isRaw = false): unknown {
  if (own === undefined || (own === null && !isRaw)) return base ?? own;
  if (!isData(base) || !isData(own) || depth > LIMITS.depth) return own;
  const merged = { ...base };
  for (const key in own) {
    const opensRaw = key === 'raw' && depth === RAW_DEPTH && own[key] !== null;
    setKey(merged, key, merge(valueAt(base, [key]), own[key], depth + 1, isRaw || opensRaw));
  }
  return merged;
}

/** Whether a path in the merged value leads to something that `own` wrote, or to nothing that either did. */
function isOwn(base: unknown, own: unknown, [step, ...rest]: Path): boolean {
  if (own === undefined || own === null) return base === undefined;
  if (step === undefined || !isData(base) || !isData(own)) return true;
  return isOwn(valueAt(base, [step]), valueAt(own, [step]), rest);
}

function mergeLocated(base: Located<unknown>, own: Located<unknown>): Located<unknown> {
  return {
    value: merge(base.value, own.value),
    origin: (...path) => (isOwn(base.value, own.value, path) ? own : base).origin(...path),
  };
}

function policiesOf({ value, origin }: Located<unknown>): Located<unknown>[] | undefined {
  const policies = valueAt(value, [POLICIES]);
  if (!isList(policies)) return undefined;
  return policies.map((policy, index) => ({ value: policy, origin: within(origin, POLICIES, index) }));
}

function mergePolicies(inherited: readonly Located<unknown>[], own: readonly Located<unknown>[]): Located<unknown>[] {
  const nameOf = ({ value }: Located<unknown>): string | undefined => textAt(value, ['name']);
  const merged = own.map((policy) => {
    const base = inherited.find((candidate) => nameOf(candidate) === nameOf(policy));
    return base ? mergeLocated(base, policy) : policy;
  });
  return [...merged, ...inherited.filter((base) => !own.some((policy) => nameOf(policy) === nameOf(base)))];
}

/** An instance as written, over `instanceDefaults`. Neither has been checked yet. */
export function withDefaults(defaults: Located<unknown> | undefined, instance: Located<unknown>): Located<unknown> {
  if (!defaults || !isData(instance.value)) return instance;
  const merged = mergeLocated(defaults, instance);
  const [inherited, own] = [policiesOf(defaults), policiesOf(instance)];
  if (!inherited || !own) return merged;
  const policies = mergePolicies(inherited, own);
  const origin: Origin = (...path) => {
    const [key, index, ...rest] = path;
    const policy = key === POLICIES && typeof index === 'number' ? policies[index] : undefined;
    return policy ? policy.origin(...rest) : merged.origin(...path);
  };
  return { value: { ...(merged.value as object), [POLICIES]: policies.map(({ value }) => value) }, origin };
}

function* blankOverrides(base: unknown, own: unknown, path: Path): Generator<Path> {
  if (own === null && base !== undefined) yield path;
  if (!isData(base) || !isData(own) || (path.length === RAW_DEPTH + 1 && path.at(-1) === 'raw')) return;
  for (const key in base) yield* blankOverrides(base[key], valueAt(own, [key]), [...path, key]);
}

/** Warns where an instance seems to opt out of a default, and inherits it all the same. */
export function reportKeptDefaults(
  defaults: Located<unknown> | undefined,
  { value, origin }: Located<unknown>,
  report: Report,
): void {
  if (!defaults) return;
  const warn = (path: Path, reason: string): void =>
    report(inputFinding('blank-key', `${formatPath(path)} ${reason}`, origin(...path)));
  for (const path of blankOverrides(defaults.value, value, [])) {
    const fix =
      isList(valueAt(defaults.value, path)) && path[0] !== POLICIES ? 'Write [] to clear it' : 'Give it a value';
    warn(path, `has nothing after it, so it keeps the value from instanceDefaults. ${fix}, or remove it.`);
  }
  const own = valueAt(value, [POLICIES]);
  if (!isList(own) || own.length > 0 || !policiesOf(defaults)?.length) return;
  const fix = 'Drop one with {name: NAME, enabled: false}.';
  warn([POLICIES], `is empty, and still gets those of instanceDefaults, since they merge by name. ${fix}`);
}
