import { oncePer } from '../../../data/memoize';
import { namespaceOf, placedName, type Direction, type Pod } from '../../../network/model';
import type { Network } from '../../../network/network';
import { allows, isHostPeer, listed, selectorOf, type Policy } from '../../../network/policy';
import { REPLICA_LABELS } from '../../../network/read-workloads';

const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

/** A name that is under no registered domain, or that spells out an address. */
const MAY_BE_LOCAL = /^[^.]*$|\*[^.]*(\.[^.]*)?$|\.(internal|local|localdomain)$|\d+([.-]\d+){3}/;

const selectingReplicas = oncePer(({ parts }: Network) =>
  // A proxy's or a tunnel's is not a policy that someone wrote.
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
export function blindSpot(
  network: Network,
  pod: Pod,
  direction: Direction,
  isToAddresses: boolean,
): string | undefined {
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
