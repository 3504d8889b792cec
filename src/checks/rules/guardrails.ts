import type { ConnectionEnd, Guardrail } from '../../../imports/config';
import type { ResolvedEnvironment, ResolvedInstance, ResolvedOperator } from '../../config/model';
import type { DraftFinding, Severity } from '../../data/findings/finding';
import type { Path } from '../../data/findings/place';
import { oncePer } from '../../data/memoize';
import { textAt, valueAt } from '../../data/values';
import { HOOKS } from '../../kube/argocd';
import { isRange, namespaceOf, placedName, type Direction, type Pod } from '../../network/model';
import type { Network } from '../../network/network';
import { allows, isHostPeer, listed, selectorOf, type Policy } from '../../network/policy';
import { REPLICA_LABELS } from '../../network/read-parts';
import { isPortRole, rolePort } from '../../operator/pods';
import { answerTo, connectionText, VERDICTS } from '../../query/answer';
import { resolveStrictly } from '../../query/question';
import { reasonText } from '../../query/reasons';
import { misspeltNamespace } from '../../query/targets';
import type { CheckContext, Rule, RuleFinding } from '../rule';
import { checkRequire, mistakesInRequire } from './require';

// What the platform team forbids or demands of every instance: a guardrail's `deny`, `require` and `rules`.

/** A host name that may resolve to a local address: it is under no registered domain, or it spells out an address. */
const MAY_BE_LOCAL = /^[^.]*$|\*[^.]*(\.[^.]*)?$|\.(internal|local|localdomain)$|\d+([.-]\d+){3}/;

const selectingReplicas = oncePer(({ parts }: Network) =>
  // The bypass tier stands for proxies and tunnels, and holds no written policy.
  parts.policies.filter(
    (policy) => policy.tier !== 'bypass' && REPLICA_LABELS.some((key) => selectorOf(policy).terms.has(key)),
  ),
);

function maySelect(policy: Policy, { namespace, labels }: Pod): boolean {
  if (!policy.namespaceSelector && namespaceOf(policy) !== namespace) return false;
  const selector = selectorOf(policy);
  const pinned = [...selector.terms.keys()].filter((key) => !REPLICA_LABELS.includes(key));
  return pinned.every((key) => selector.valuesOf(key)?.includes(labels[key] ?? '') ?? true);
}

function localHostIn({ egress = [], tier }: Policy): string | undefined {
  const peers = tier === 'bypass' ? [] : egress.filter(allows).flatMap((rule) => listed(rule.peers) ?? []);
  return peers.flatMap((peer) => (isHostPeer(peer) ? peer.host : [])).find((host) => MAY_BE_LOCAL.test(host));
}

/** Why a denial that holds for an instance as it is modelled may not hold in the cluster. */
function blindSpot(network: Network, pod: Pod, direction: Direction, isToAddresses: boolean): string | undefined {
  const partial = selectingReplicas(network).find((policy) => policy[direction] && maySelect(policy, pod));
  if (partial) return `${placedName(partial)} selects by a label that differs between the agent's pods.`;
  for (const policy of network.policiesSelecting(pod)) {
    if (HOOKS.some((key) => policy.metadata.annotations?.[key] !== undefined))
      return `${placedName(policy)} is a hook, which Argo CD may skip or delete.`;
    const host = isToAddresses ? localHostIn(policy) : undefined;
    if (host !== undefined)
      return `${placedName(policy)} allows the name ${host}, which may stand for such an address.`;
  }
  return undefined;
}

/** Caveats that apply to every policy on every cluster. No change to an instance could lift them, so they do not count. */
const UNAVOIDABLE_CAVEATS: readonly string[] = ['sctp', 'self', 'host-network'];

const MAX_RULES_TO_NAME = 2;

/** In `expect`, a namespace is one pod with no labels. A guardrail is about every pod there. */
function everyPodOf(end: ConnectionEnd): ConnectionEnd {
  if (typeof end !== 'object' || !('namespace' in end)) return end;
  const { namespace, ...labels } = end;
  return { namespaces: [namespace], ...labels };
}

/** How an instance breaks a guardrail's `deny`. The finding has no place if the guardrail itself is wrong. */
function checkDeny({ deny }: Guardrail, instance: ResolvedInstance, context: CheckContext): RuleFinding | undefined {
  const other = deny?.to ?? deny?.from;
  if (!deny || !other || textAt(other, ['instance']) === instance.id) return undefined;
  const { to, port } = deny;
  if (!to && typeof port === 'string' && isPortRole(port) && !rolePort(instance.spec, port)) return undefined;
  const [own, peer] = [{ instance: instance.id }, everyPodOf(other)];
  const question = resolveStrictly(context, to ? { from: own, to: peer, port } : { from: peer, to: own, port });
  if (question instanceof Error) return { message: `It cannot be decided. ${question.message}` };
  const answer = answerTo(context, question);
  const place = instance.origin('name');
  const direction = to ? 'egress' : 'ingress';
  if (answer.extent === 'none') {
    const caveat =
      answer.caveats.find(({ kind }) => !UNAVOIDABLE_CAVEATS.includes(kind))?.message ??
      blindSpot(context.network, context.workloadOf(instance), direction, question.destination.ends.some(isRange));
    if (caveat === undefined) return undefined;
    return { place, message: `It cannot be decided whether ${connectionText(answer)} is denied. ${caveat}` };
  }
  const side = answer.sides.find((each) => each.subject === instance.id && each.direction === direction);
  const rules = side?.allowedBy.slice(0, MAX_RULES_TO_NAME).map(reasonText) ?? [];
  const cause = rules.length > 0 ? `by ${rules.join('; ')}` : 'since no policy isolates the instance';
  return { place, message: `${connectionText(answer)} is ${VERDICTS[answer.extent]}, ${cause}.` };
}

const isExempt = ({ except = [] }: Guardrail, ...ids: (string | undefined)[]): boolean =>
  except.some(({ instance }) => ids.includes(instance));

/** `the guardrail NAME (its reason)`. */
const guardrailText = ({ name, reason }: Guardrail): string =>
  `the guardrail ${name} (${reason.trim().replace(/\.$/, '')})`;

/** A Secret's data is a secret in plain text too, though another rule reports it. */
const enforces = ({ rules }: Guardrail, { rule }: DraftFinding): boolean =>
  rules?.some((named) => named === rule || (named === 'plain-text-secret' && rule === 'secret-data')) ?? false;

/** A finding of a rule that a guardrail names is an error that no waiver lifts. */
export function underGuardrails(finding: DraftFinding, { guardrails = [] }: ResolvedEnvironment): DraftFinding {
  const guardrail = guardrails.find(
    ({ value }) => enforces(value, finding) && !isExempt(value, finding.subject, finding.instance),
  );
  if (!guardrail || finding.isFirm) return finding;
  const message = `${finding.message} No waiver lifts this, because of ${guardrailText(guardrail.value)}.`;
  return { ...finding, severity: 'error', message, isFirm: true };
}

/** What keeps a guardrail from guarding, whichever instances there are. */
function* whyUnusable(guardrail: Guardrail, operator: ResolvedOperator): Generator<[Path, string]> {
  const { deny, require, rules } = guardrail;
  if (!deny && require === undefined && !rules) yield [[], 'guards nothing. Give it deny, require or rules.'];
  if (deny && (deny.to === undefined) === (deny.from === undefined))
    yield [['deny'], 'must deny one of to and from, since the other end is each instance. Write exactly one.'];
  for (const words of mistakesInRequire(guardrail, operator)) yield [['require'], words];
}

/** A namespace in `deny` that looks misspelt. It is only a notice, since a forbidden namespace is often in no manifest. */
function misspeltIn({ deny }: Guardrail, context: CheckContext): string[] {
  const named = ['namespace', 'namespaces'].flatMap((key) => valueAt(deny?.to ?? deny?.from, [key]));
  return named.flatMap((namespace) =>
    typeof namespace === 'string' ? misspeltNamespace(context.network, { namespace }) : [],
  );
}

const findingsAgainst = (guardrail: Guardrail, instance: ResolvedInstance, context: CheckContext): RuleFinding[] =>
  [checkDeny, checkRequire].flatMap((check) => check(guardrail, instance, context) ?? []);

export const GUARDRAIL_RULES: readonly Rule[] = [
  {
    id: 'guardrail',
    severity: 'error',
    waivable: false,
    description:
      'An instance has a connection that a guardrail denies, or is not what it requires. A guardrail that cannot be decided is broken too. Only its own `except` lifts it. So is a `require` that reads a field which no instance can have. An allowed host breaks a denied `cidr` only if its name is local or spells out an address. But the owner of any domain can point it into that range, which only the proxy or a Cilium `egressDeny` refuses.',
    check(context, report) {
      const names = new Set<string>();
      for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
        const flag = (path: Path, words: string, severity?: Severity): void =>
          report({ place: origin(...path), message: `The guardrail ${guardrail.name} ${words}`, severity });
        const unusable = [...whyUnusable(guardrail, context.environment.operator)];
        if (names.has(guardrail.name)) unusable.push([['name'], 'has the name of another. Rename one.']);
        names.add(guardrail.name);
        for (const [path, words] of unusable) flag(path, words);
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
  },
  {
    id: 'stale-exception',
    severity: 'warning',
    description:
      "A guardrail's exception names an instance that is not there, or that keeps the guardrail anyway. Remove it, or it will hide a later change that breaks the guardrail.",
    misses: ['instances', 'include', 'files', 'name', 'namespace', 'rules'],
    check(context, report) {
      for (const { value: guardrail, origin } of context.environment.guardrails ?? []) {
        guardrail.except?.forEach(({ instance: id }, index) => {
          const [instance] = context.instancesWith('id', id);
          const hasFinding = context.findings.some(
            (each) => enforces(guardrail, each) && [each.subject, each.instance].includes(id),
          );
          if (instance && (hasFinding || findingsAgainst(guardrail, instance, context).length > 0)) return;
          const why = instance ? 'which keeps it anyway' : 'which is not an instance of this environment';
          report({
            place: origin('except', index),
            message: `The guardrail ${guardrail.name} excepts ${id}, ${why}. Remove the exception.`,
          });
        });
      }
    },
  },
];
