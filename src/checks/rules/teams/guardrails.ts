import type { Guardrail } from '../../../../imports/config';
import type { ResolvedEnvironment, ResolvedInstance } from '../../../config/model';
import type { DraftFinding, Severity } from '../../../data/findings/finding';
import type { Path } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { misspeltNamespace } from '../../../query/hints';
import { declaredInstance } from '../../../query/instances';
import type { CheckContext } from '../../context';
import type { Rule, RuleFinding } from '../../rule';
import { checkDeny } from './deny';
import { checkRequire, unknownFieldsIn, whyNotCel } from './require';

const isExempt = ({ except = [] }: Guardrail, ...ids: (string | undefined)[]): boolean =>
  except.some(({ instance }) => ids.includes(instance));

/** `the guardrail NAME (its reason)`. */
const guardrailText = ({ name, reason }: Guardrail): string =>
  `the guardrail ${name} (${reason.trim().replace(/\.$/, '')})`;

/** A finding of a rule that a guardrail names is an error that no waiver lifts. */
export function underGuardrails(finding: DraftFinding, { guardrails = [] }: ResolvedEnvironment): DraftFinding {
  const guardrail = guardrails.find(
    ({ value }) => value.rules?.includes(finding.rule) && !isExempt(value, finding.subject, finding.instance),
  );
  if (!guardrail || finding.isFirm) return finding;
  const message = `${finding.message} No waiver lifts this, because of ${guardrailText(guardrail.value)}.`;
  return { ...finding, severity: 'error', message, isFirm: true };
}

/** What keeps a guardrail from guarding, whichever instances there are. */
function* whyUnusable(guardrail: Guardrail): Generator<[Path, string]> {
  const { deny, require, rules } = guardrail;
  if (!deny && require === undefined && !rules) yield [[], 'guards nothing. Give it deny, require or rules.'];
  if (deny && (deny.to === undefined) === (deny.from === undefined))
    yield [['deny'], 'must deny one of to and from, since the other end is each instance. Write exactly one.'];
  const reason = whyNotCel(guardrail);
  if (reason !== undefined)
    yield [['require'], `cannot be decided, since require is not CEL that can be run here: ${reason}. Correct it.`];
}

/** A namespace in `deny` that looks misspelt. It is only a notice, since a forbidden namespace is often in no manifest. */
function misspeltIn({ deny }: Guardrail, context: CheckContext): string[] {
  const named = ['namespace', 'namespaces'].flatMap((key) => valueAt(deny?.to ?? deny?.from, [key]));
  return named.flatMap((namespace) =>
    typeof namespace === 'string' ? misspeltNamespace(context.network, { namespace, labels: {} }) : [],
  );
}

const findingsAgainst = (guardrail: Guardrail, instance: ResolvedInstance, context: CheckContext): RuleFinding[] =>
  [checkDeny, checkRequire].flatMap((check) => check(guardrail, instance, context) ?? []);

const brokenGuardrail: Rule = {
  id: 'guardrail',
  severity: 'error',
  waivable: false,
  description:
    'An instance has a connection that a guardrail denies, or is not what it requires. A guardrail that cannot be decided is broken too. Only its own `except` lifts it. It is a warning if `require` reads a field that no instance can have. An allowed host breaks a denied `cidr` only if its name is local or spells out an address. But the owner of any domain can point it into that range, which only the proxy or a Cilium `egressDeny` refuses.',
  check(context, report) {
    const names = new Set<string>();
    for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
      const flag = (path: Path, words: string, severity?: Severity): void =>
        report({ place: origin(...path), message: `The guardrail ${guardrail.name} ${words}`, severity });
      const unusable = [...whyUnusable(guardrail)];
      if (names.has(guardrail.name)) unusable.push([['name'], 'has the name of another. Rename one.']);
      names.add(guardrail.name);
      for (const [path, words] of unusable) flag(path, words);
      for (const words of unknownFieldsIn(guardrail.require ?? '', context.environment.operator))
        flag(['require'], words, 'warning');
      for (const words of misspeltIn(guardrail, context)) flag(['deny'], `may guard nothing. ${words}`, 'info');
      if (unusable.length > 0) continue;
      for (const instance of context.environment.instances.filter(({ id }) => !isExempt(guardrail, id))) {
        for (const finding of findingsAgainst(guardrail, instance, context)) {
          const fix = finding.place ? " Change that, or ask for an exception in the guardrail's except." : '';
          const message = `This breaks ${guardrailText(guardrail)}. ${finding.message}${fix}`;
          report({ subject: instance.id, place: finding.place ?? origin('deny'), message });
        }
      }
    }
  },
};

const staleException: Rule = {
  id: 'stale-exception',
  severity: 'warning',
  description:
    "A guardrail's exception names an instance that is not there, or that keeps the guardrail anyway. Remove it, or it will hide a later change that breaks the guardrail.",
  misses: ['instances', 'include', 'files', 'name', 'namespace', 'rules'],
  check(context, report) {
    for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
      guardrail.except?.forEach(({ instance: id }, index) => {
        const [namespace, name = ''] = id.split('/');
        const instance = declaredInstance(context.environment, namespace, name);
        const hasFinding = (): boolean =>
          context.findings.some(
            ({ rule, subject, instance: about }) => guardrail.rules?.includes(rule) && [subject, about].includes(id),
          );
        if (instance && (hasFinding() || findingsAgainst(guardrail, instance, context).length > 0)) return;
        const why = instance ? 'which keeps it anyway' : 'which is not an instance of this environment';
        report({
          place: origin('except', index),
          message: `The guardrail ${guardrail.name} excepts ${id}, ${why}. Remove the exception.`,
        });
      });
    }
  },
};

export const GUARDRAIL_RULES: readonly Rule[] = [brokenGuardrail, staleException];
