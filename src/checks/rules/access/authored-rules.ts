import { isDeepStrictEqual } from 'node:util';
import type { RenderedObject } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import { extended, listAt, valueAt } from '../../../data/values';
import { isNetworkPolicy, qualifiedName, type NetworkPolicy } from '../../../kube/object';
import { readNetworkPolicy, type RawRule } from '../../../network/kinds/network-policy';
import { DIRECTIONS, type Direction } from '../../../network/model';
import type { Policy, PolicyRule } from '../../../network/policy';
import { additionalEgress, instancePolicy, isPolicyEnabled } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import type { Flag, Rule } from '../../rule';

/** A policy rule that a user wrote, as against one that follows from an instance's settings. */
export interface AuthoredRule extends PolicyRule {
  readonly kind: 'included' | 'supplemental' | 'additionalEgress';
  readonly policy: Policy;
  readonly direction: Direction;
  readonly subject: string;
  /** As Kubernetes takes it, with its empty lists. */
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
      return extended(rule, { kind, policy, direction, subject, written });
    }),
  );
}

/** A rule that was patched into one of our policies is as raw as an included one. */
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
export function eachAuthoredRule(
  check: (rule: AuthoredRule, flag: Flag, context: CheckContext) => void,
): Rule['check'] {
  return (context, report) => {
    for (const rule of authoredRules(context)) {
      const { subject, origin } = rule;
      check(rule, (path, message, severity) => report({ subject, place: origin(...path), message, severity }), context);
    }
  };
}
