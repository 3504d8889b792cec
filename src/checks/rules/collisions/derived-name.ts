import type { RenderedObject, ResolvedInstance } from '../../../config/model';
import { groupBy } from '../../../data/groups';
import { groupOf, qualifiedName } from '../../../kube/object';
import { DERIVED_OBJECTS } from '../../../operator/derived-names';
import { declaredInstance } from '../../../query/declared-instance';
import type { CheckContext } from '../../context';
import type { Rule, RuleFinding } from '../../rule';

const BY_KIND = groupBy(DERIVED_OBJECTS, ({ kind }) => kind);

/** Where one suffix ends with another, as `-chromium-data` does with `-data`, two instances can derive one name. */
const OVERLAPS = DERIVED_OBJECTS.flatMap((long) =>
  (BY_KIND.get(long.kind) ?? [])
    .filter((short) => short !== long && long.suffix.endsWith(short.suffix))
    .map((short) => ({ long, short, ending: long.suffix.slice(0, long.suffix.length - short.suffix.length) })),
);

function stemOwner(
  context: CheckContext,
  namespace: string | undefined,
  name: string,
  ending: string,
): ResolvedInstance | undefined {
  return name.endsWith(ending)
    ? declaredInstance(context.environment, namespace, name.slice(0, name.length - ending.length))
    : undefined;
}

function clashOfInstance(
  { id, name, namespace, spec, origin }: ResolvedInstance,
  context: CheckContext,
): RuleFinding | undefined {
  for (const { long, short, ending } of OVERLAPS) {
    const other = stemOwner(context, namespace, name, ending);
    if (!other || !long.isClaimed(other.spec) || !short.isClaimed(spec)) continue;
    const message = `The operator would use the ${short.kind} ${name}${short.suffix} both for this instance and for ${other.id}. Rename one of them.`;
    return { subject: id, place: origin('name'), message };
  }
  return undefined;
}

function clashOfObject({ object, origin, role }: RenderedObject, context: CheckContext): RuleFinding | undefined {
  const { name, namespace } = object.metadata;
  for (const { group, kind, suffix, isClaimed, ownField } of BY_KIND.get(object.kind) ?? []) {
    const owner = group === groupOf(object) ? stemOwner(context, namespace, name, suffix) : undefined;
    if (!owner || !isClaimed(owner.spec)) continue;
    if (role === 'operator') {
      const message = `The operator would replace its own ${kind} ${name} with this instance's. Rename the instance, or move it to another namespace.`;
      return { subject: owner.id, place: owner.origin('name'), message };
    }
    const fix = ownField
      ? `. Rename it, or name it in spec.${ownField}.`
      : ', and would overwrite or delete this one. Rename it.';
    const message = `The operator keeps the name of this ${kind} for the instance ${owner.id}${fix}`;
    return { subject: qualifiedName(object.metadata), instance: owner.id, place: origin('metadata', 'name'), message };
  }
  return undefined;
}

export const derivedName: Rule = {
  id: 'derived-name',
  severity: 'error',
  waivable: false,
  description:
    "The operator derives a name from an instance's, such as the Service `NAME-cdp` or the ConfigMap `NAME-config`, and another instance or object has it too. For a feature that is off, the operator deletes what has that name. A Secret or claim that the instance names as its `existingSecret` or `existingClaim` is fine.",
  check(context, report) {
    for (const rendered of context.objects) {
      const { role, instance } = rendered;
      const clash =
        role === 'instance' && instance ? clashOfInstance(instance, context) : clashOfObject(rendered, context);
      if (clash) report(clash);
    }
  },
};
