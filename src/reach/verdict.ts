import type { NetworkPolicy } from '../manifest/object';
import type { Port } from '../net/port-set';
import type { Caveat } from './caveat';
import { type Direction, type End, isPod } from './model';
import { admits, portsOfSide } from './ports-between';
import { portsOn, type RuleRef } from './rule';
import { verdictCaveats } from './verdict-caveats';
import type { World } from './world';

/** What the source's egress, or the destination's ingress, says. */
export interface Side {
  readonly allowed: boolean;
  readonly isolated: boolean;
  readonly isolatedBy: readonly NetworkPolicy[];
  /** Every rule that allows the connection. For a range of addresses, those that allow any of it. */
  readonly allowedBy: readonly RuleRef[];
}

export interface Verdict {
  /** For a range of addresses, true only if all of it is allowed. */
  readonly allowed: boolean;
  /** True when some addresses of a range are allowed and others are not. */
  readonly partly: boolean;
  readonly egress: Side;
  readonly ingress: Side;
  readonly caveats: readonly Caveat[];
}

function sideOf(world: World, from: End, to: End, port: Port, direction: Direction): Side {
  const [subject, other] = direction === 'egress' ? [from, to] : [to, from];
  const isolatedBy = isPod(subject) ? world.policiesSelecting(subject, direction) : [];
  const allowedBy = isolatedBy
    .flatMap((policy) => world.rulesOf(policy, direction))
    .filter((rule) => portsOn(rule, isPod(to) ? to : undefined).has(port))
    .filter(({ peers }) => peers.some((peer) => admits(world, peer, other)))
    .map(({ policy, ruleIndex }) => ({ policy, ruleIndex }));
  const allowed = portsOfSide(world, from, to, direction).has(port);
  return { allowed, isolated: isolatedBy.length > 0, isolatedBy, allowedBy };
}

/** Whether one end can connect to a pod port of another, and why. */
export function verdict(world: World, from: End, to: End, port: Port): Verdict {
  const egress = sideOf(world, from, to, port, 'egress');
  const ingress = sideOf(world, from, to, port, 'ingress');
  return {
    allowed: egress.allowed && ingress.allowed,
    partly: [egress, ingress].some(({ allowed, allowedBy }) => !allowed && allowedBy.length > 0),
    egress,
    ingress,
    caveats: verdictCaveats(world, { from, to, port }, { egress: egress.allowed, ingress: ingress.allowed }),
  };
}
