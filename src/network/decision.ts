import { groupBy } from '../data/groups';
import {
  addressesIn,
  EVERYTHING,
  podSetsIn,
  possiblePorts,
  type Allowance,
  type CompiledRule,
  type PeerSet,
} from './allowance';
import { allows, tierOf, TIERS } from './policy';
import { AddressSet, holdsHosts } from './sets/address-set';
import { PodSet } from './sets/pod-set';

/** The result of the rules on one side of a pod, after each has lost the traffic that an earlier rule decides. */
export interface Decision {
  /** Their union is all that the side allows. */
  readonly allowed: readonly Allowance[];
  /** What rules deny outright, as against what no rule allows. */
  readonly denied: readonly CompiledRule[];
  /** Whether all that no rule allows is denied. */
  readonly isIsolated: boolean;
}

/** Sorts by tier, then by priority. The `network` tier has no priorities, and there a deny comes first. */
export function inDecidingOrder(rules: readonly CompiledRule[]): CompiledRule[] {
  const rank = ({ policy, rule }: CompiledRule): number => policy.priority ?? Number(allows(rule));
  const tier = ({ policy }: CompiledRule): number => TIERS.indexOf(tierOf(policy));
  return rules.toSorted((a, b) => tier(a) - tier(b) || rank(a) - rank(b));
}

/** Splits a peer into the part that the others match, and the rest. */
function split(peer: PeerSet, others: readonly PeerSet[]): Record<'shared' | 'rest', PeerSet[]> {
  if (peer instanceof PodSet) {
    const sets = podSetsIn(others);
    const rest = sets.reduce((left, other) => left.flatMap((part) => part.subtract(other)), [peer]);
    return { shared: sets.flatMap((other) => peer.intersect(other)), rest };
  }
  const addresses = addressesIn(others);
  if (peer instanceof AddressSet) {
    const [shared, rest] = [peer.intersect(addresses), peer.subtract(addresses)];
    return { shared: shared.isEmpty ? [] : [shared], rest: rest.isEmpty ? [] : [rest] };
  }
  // No kind of policy denies a host by name, so a host is denied only if its addresses are.
  return holdsHosts(AddressSet.ALL.subtract(addresses)) ? { shared: [], rest: [peer] } : { shared: [peer], rest: [] };
}

/** What is left of a rule without the traffic that an earlier one matches: its other peers, and its other ports. */
function subtract<T extends Allowance>(rule: T, earlier: Allowance): T[] {
  if (!possiblePorts(rule).overlaps(possiblePorts(earlier))) return [rule];
  const parts = rule.peers.map((peer) => split(peer, earlier.peers));
  const shared = parts.flatMap((part) => part.shared);
  if (shared.length === 0) return [rule];
  const hasNames = rule.namedPorts.length + earlier.namedPorts.length > 0 || earlier.except !== undefined;
  const left = hasNames ? { except: [...(rule.except ?? []), earlier] } : { ports: rule.ports.subtract(earlier.ports) };
  return [
    { ...rule, peers: parts.flatMap((part) => part.rest) },
    { ...rule, peers: shared, ...left },
  ].filter((piece) => piece.peers.length > 0 && !possiblePorts(piece).isEmpty);
}

function without<T extends Allowance>(rule: T, earlier: readonly Allowance[]): T[] {
  return earlier.reduce((left, other) => left.flatMap((piece) => subtract(piece, other)), [rule]);
}

/**
 * Turns deny, pass and priority into a plain list of allowances, so that all other code deals only with a union.
 * `isolates` is whether a policy of the `network` tier isolates the side, in which case the baseline tier is skipped.
 */
export function decide(rules: readonly CompiledRule[], isolates: boolean): Decision {
  const allowed: Allowance[] = [];
  const denied: CompiledRule[] = [];
  for (const [tier, ofTier] of groupBy(inDecidingOrder(rules), ({ policy }) => tierOf(policy))) {
    if (tier === 'baseline' && isolates) break;
    const passed: Allowance[] = [];
    for (const rule of ofTier) {
      const { action = 'allow' } = rule.rule;
      if (action === 'allow') allowed.push(...without(rule, [...denied, ...passed]));
      else if (action === 'deny') denied.push(...without(rule, passed));
      else passed.push(rule);
    }
  }
  const byDefault = isolates ? [] : without(EVERYTHING, denied);
  return { allowed: [...allowed, ...byDefault], denied, isIsolated: byDefault.length === 0 };
}
