import { isDeepStrictEqual } from 'node:util';
import type { RenderedObject } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import { listAt, valueAt } from '../../../data/values';
import { isNetworkPolicy, qualifiedName, type NetworkPolicy } from '../../../kube/object';
import { readNetworkPolicy, type RawRule } from '../../../network/kinds/network-policy';
import { DIRECTIONS, type Direction } from '../../../network/model';
import type { Policy, PolicyRule } from '../../../network/policy';
import { additionalEgress, instancePolicy, isPolicyEnabled } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import { flagFor, type Check, type Rule } from '../../rule';

/** A policy rule that a user wrote, as opposed to one that follows from an instance's settings. */
export interface AuthoredRule extends PolicyRule {
  readonly kind: 'included' | 'supplemental' | 'additionalEgress';
  readonly policy: Policy;
  readonly direction: Direction;
  readonly subject: string;
  /** The rule as it is written for Kubernetes, with any empty lists. */
  readonly written: RawRule | undefined;
}

/** The included NetworkPolicies. */
export const includedPolicies = oncePer(({ environment }: CheckContext): Policy[] =>
  environment.included.flatMap(({ object, origin }) =>
    isNetworkPolicy(object) ? readNetworkPolicy(object, origin) : [],
  ),
);

function rulesOf(
  kind: AuthoredRule['kind'],
  policy: Policy,
  subject: string,
  spec: unknown = policy.object?.spec,
): AuthoredRule[] {
  return DIRECTIONS.flatMap((direction) =>
    (policy[direction] ?? []).map((rule, index) => {
      const written = valueAt(spec, [direction, index]) as RawRule | undefined;
      return { ...rule, kind, policy, direction, subject, written };
    }),
  );
}

/** The supplemental rules of a policy that was built here, and any rule patched into it, which counts as included. */
function ofRendered({ object, origin, role, instance, unedited }: RenderedObject<NetworkPolicy>): AuthoredRule[] {
  if (role === 'included' || (role !== 'supplemental' && !unedited)) return [];
  const isBuilt = ({ direction, written }: AuthoredRule): boolean =>
    !unedited || listAt(unedited, ['spec', direction]).some((built) => isDeepStrictEqual(built, written));
  return rulesOf('included', readNetworkPolicy(object, origin), instance?.id ?? qualifiedName(object.metadata)).flatMap(
    (rule): AuthoredRule[] => {
      if (!isBuilt(rule)) return [rule];
      return role === 'supplemental' ? [{ ...rule, kind: role }] : [];
    },
  );
}

const authoredRules = oncePer((context: CheckContext): readonly AuthoredRule[] => [
  ...includedPolicies(context).flatMap((policy) => rulesOf('included', policy, qualifiedName(policy.metadata))),
  ...context.policies.flatMap(ofRendered),
  ...context.environment.instances.flatMap((instance) => {
    const egress = isPolicyEnabled(instance.spec) ? additionalEgress(instance) : [];
    if (egress.length === 0) return [];
    const written = { egress: instance.spec.security?.networkPolicy?.additionalEgress };
    return rulesOf('additionalEgress', instancePolicy(instance, instance.name, { egress }), instance.id, written);
  }),
]);

/** A check of one authored rule at a time. Paths are in that rule: `['ports']`. */
export function eachAuthoredRule(check: Check<AuthoredRule>): Rule['check'] {
  return (context, report) => {
    for (const rule of authoredRules(context)) check(rule, flagFor(report, rule.subject, rule.origin), context);
  };
}

/** A check of one included NetworkPolicy at a time. Paths are in the object. */
export function eachIncludedPolicy(check: Check<Policy>): Rule['check'] {
  return (context, report) => {
    for (const policy of includedPolicies(context))
      check(policy, flagFor(report, qualifiedName(policy.metadata), policy.origin), context);
  };
}
