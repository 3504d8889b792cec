import type { ConnectionEnd, Guardrail } from '../../../../imports/config';
import type { ResolvedInstance } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import { textAt } from '../../../data/values';
import { isRange, namespaceOf, placedName, type Direction, type Pod } from '../../../network/model';
import type { Network } from '../../../network/network';
import { allows, isHostPeer, listed, selectorOf, type Policy } from '../../../network/policy';
import { REPLICA_LABELS } from '../../../network/read-workloads';
import { isPortRole, rolePort } from '../../../operator/pods';
import { answerTo, connectionText } from '../../../query/answer';
import { resolveStrictly } from '../../../query/question';
import { reasonText } from '../../../query/reasons';
import type { CheckContext } from '../../context';
import type { RuleFinding } from '../../rule';

const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

/** A host name that may resolve to a local address: it is under no registered domain, or it spells out an address. */
const MAY_BE_LOCAL = /^[^.]*$|\*[^.]*(\.[^.]*)?$|\.(internal|local|localdomain)$|\d+([.-]\d+){3}/;

const selectingReplicas = oncePer(({ parts }: Network) =>
  // The bypass tier stands for proxies and tunnels, and holds no written policy.
  parts.policies.filter(
    (policy) => policy.tier !== 'bypass' && REPLICA_LABELS.some((key) => selectorOf(policy).terms.has(key)),
  ),
);

function maySelect(policy: Policy, { namespace, labels }: Pod): boolean {
  const pinned = [...selectorOf(policy).terms.keys()].filter((key) => !REPLICA_LABELS.includes(key));
  const isElsewhere = !policy.namespaceSelector && namespaceOf(policy) !== namespace;
  return (
    !isElsewhere &&
    pinned.every(
      (key) =>
        selectorOf(policy)
          .valuesOf(key)
          ?.includes(labels[key] ?? '') ?? true,
    )
  );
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
export function checkDeny(
  { deny }: Guardrail,
  instance: ResolvedInstance,
  context: CheckContext,
): RuleFinding | undefined {
  const other = deny?.to ?? deny?.from;
  if (!deny || !other || textAt(other, ['instance']) === instance.id) return undefined;
  const { to, port } = deny;
  if (!to && typeof port === 'string' && isPortRole(port) && !rolePort(instance.spec, port)) return undefined;
  const [own, peer] = [{ instance: instance.id }, everyPodOf(other)];
  const asked = { network: context.network, environment: context.environment };
  const question = resolveStrictly(asked, to ? { from: own, to: peer, port } : { from: peer, to: own, port });
  if (question instanceof Error) return { message: `It cannot be decided. ${question.message}` };
  const answer = answerTo(asked, question);
  const place = instance.origin('name');
  const direction = to ? 'egress' : 'ingress';
  if (answer.extent === 'none') {
    const caveat =
      answer.caveats.find(({ kind }) => !UNAVOIDABLE_CAVEATS.includes(kind))?.message ??
      blindSpot(context.network, context.workloadOf(instance), direction, question.destination.ends.some(isRange));
    return caveat === undefined
      ? undefined
      : { place, message: `It cannot be decided whether ${connectionText(answer)} is denied. ${caveat}` };
  }
  const side = answer.sides.find((each) => each.subject === instance.id && each.direction === direction);
  const rules = side?.allowedBy.slice(0, MAX_RULES_TO_NAME).map(reasonText) ?? [];
  const cause = rules.length > 0 ? `by ${rules.join('; ')}` : 'since no policy isolates the instance';
  return {
    place,
    message: `${connectionText(answer)} is ${answer.extent === 'all' ? '' : 'partly '}allowed, ${cause}.`,
  };
}
