import type { Guardrail } from '../../../../imports/config';
import type { Path } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { misspeltNamespace } from '../../../query/hints';
import type { CheckContext } from '../../context';
import { guardrailText, isExempt } from '../../guardrails';
import type { Rule } from '../../rule';
import { breachesOf, expressionFault } from './breaches';
import { unknownFieldsIn } from './unknown-fields';

/** What keeps a guardrail from guarding, whichever instances there are. */
function* ownFaults(guardrail: Guardrail): Generator<[Path, string]> {
  const { deny, require, rules } = guardrail;
  if (!deny && require === undefined && !rules) yield [[], 'guards nothing. Give it deny, require or rules.'];
  if (deny && (deny.to === undefined) === (deny.from === undefined))
    yield [['deny'], 'must deny one of to and from, since the other end is each instance. Write exactly one.'];
  const fault = expressionFault(guardrail);
  if (fault !== undefined)
    yield [['require'], `cannot be decided, since require is not CEL that can be run here: ${fault}. Correct it.`];
}

/** Only a notice, since a namespace that no agent may reach is often in no manifest. */
function misspeltIn({ deny }: Guardrail, context: CheckContext): string[] {
  const named = ['namespace', 'namespaces'].flatMap((key) => valueAt(deny?.to ?? deny?.from, [key]));
  return named.flatMap((namespace) =>
    typeof namespace === 'string' ? misspeltNamespace(context.network, { namespace, labels: {} }) : [],
  );
}

export const brokenGuardrail: Rule = {
  id: 'guardrail',
  severity: 'error',
  waivable: false,
  description:
    'An instance has a connection that a guardrail denies, or is not what it requires. A guardrail that cannot be decided is broken too. Only its own `except` lifts it. It is a warning if `require` reads a field that no instance can have. An allowed host breaks a denied `cidr` only if its name is local or spells out an address. But the owner of any domain can point it into that range, which only the proxy or a Cilium `egressDeny` refuses.',
  check(context, report) {
    const names = new Set<string>();
    for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
      const faults = [...ownFaults(guardrail)];
      if (names.has(guardrail.name)) faults.push([['name'], 'has the name of another. Rename one.']);
      names.add(guardrail.name);
      for (const [path, fault] of faults)
        report({ place: origin(...path), message: `The guardrail ${guardrail.name} ${fault}` });
      for (const fault of unknownFieldsIn(guardrail.require ?? '', context.environment.operator))
        report({ place: origin('require'), severity: 'warning', message: `The guardrail ${guardrail.name} ${fault}` });
      for (const doubt of misspeltIn(guardrail, context))
        report({
          place: origin('deny'),
          severity: 'info',
          message: `The guardrail ${guardrail.name} may guard nothing. ${doubt}`,
        });
      for (const instance of faults.length > 0 ? [] : context.environment.instances) {
        for (const { fault, place } of isExempt(guardrail, instance.id)
          ? []
          : breachesOf(guardrail, instance, context)) {
          const fix = place ? " Change that, or ask for an exception in the guardrail's except." : '';
          report({
            subject: instance.id,
            place: place ?? origin('deny'),
            message: `This breaks ${guardrailText(guardrail)}. ${fault}${fix}`,
          });
        }
      }
    }
  },
};
