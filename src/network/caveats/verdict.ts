import { groupBy } from '../../data/groups';
import { oncePer } from '../../data/memoize';
import {
  addressesIn,
  compilePeers,
  hostSetsIn,
  isCompiledRule,
  podSetsIn,
  portsOn,
  possiblePorts,
  type CompiledRule,
  type PeerSet,
} from '../allowance';
import { inDecidingOrder } from '../decision';
import { DIRECTIONS, isPod, isRange, namespaceOf, oriented, type Direction, type Endpoint, type Pod } from '../model';
import type { Network } from '../network';
import { allows, isPlain, subjectsOf } from '../policy';
import { admits, portsOfSide } from '../ports-between';
import { AddressSet, PUBLIC_ADDRESSES } from '../sets/address-set';
import { HostSet, isEveryHost, isPrivateHost } from '../sets/host-set';
import { PodSet } from '../sets/pod-set';
import type { ProtocolPort } from '../sets/port-set';
import {
  aboutPolicy,
  areRivals,
  Caveat,
  lacksLookup,
  leftOutCaveat,
  leftOutIn,
  mayCoverPods,
  podLabelCaveats,
  portsByEndPort,
  restsOnUnknownLabels,
  selectorsByKey,
} from './caveat';

/** A connection on one port. */
interface Attempt {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly port: ProtocolPort;
}

/** One side of an attempt. `subject` is the end whose policies decide it. */
interface Side extends Attempt {
  readonly direction: Direction;
  readonly subject: Endpoint;
  readonly other: Endpoint;
}

const PRIVATE_IPV4 = AddressSet.ofCidrs(['0.0.0.0/0']).subtract(PUBLIC_ADDRESSES);

/** Whether it depends on unknown namespace labels that a pod is in a set. */
function isUncertain(network: Network, pods: PodSet, { namespace, labels, namespaceLabels }: Pod): boolean {
  return !namespaceLabels && restsOnUnknownLabels(network, pods, namespace) && pods.labels.matches(labels);
}

/** What could keep one peer of an allowing rule from letting the connection through. */
function caveatsOfPeer(network: Network, side: Side, rule: CompiledRule, peer: PeerSet): Caveat[] {
  const { subject, other, direction, port } = side;
  const caveats: Caveat[] = [];
  if (portsByEndPort(rule).has(port)) caveats.push(aboutPolicy('end-port', rule.policy));
  if (rule.rule.isConditional) caveats.push(aboutPolicy('layer-7', rule.policy));
  if (other instanceof HostSet) {
    if (peer instanceof HostSet && lacksLookup(rule, other, network.rulesOver(subject, direction)))
      caveats.push(aboutPolicy('no-lookup', rule.policy));
    if (peer instanceof AddressSet && isPrivateHost(other) && !PRIVATE_IPV4.subtract(peer).isEmpty)
      caveats.push(aboutPolicy('host-address', rule.policy));
  }
  if (isPod(other) && peer instanceof PodSet && rule.rule.peers !== 'anywhere') {
    if (other.hostNetwork) caveats.push(new Caveat('host-network', network.nameOf(other)));
    if (isUncertain(network, peer, other)) caveats.push(new Caveat('namespace-labels', other.namespace));
  }
  return caveats;
}

/** What could overturn a side that allows. Nothing can if any one peer of any rule allows it with no caveat. */
function caveatsOfAllowing(network: Network, side: Side): Caveat[] {
  const { subject, other, direction, to, port } = side;
  const allowances = isPod(subject) ? network.allowancesOf(subject, direction) : [];
  const open = allowances.filter((rule) => portsOn(rule, to).has(port) && admits(network, rule.peers, other));
  if (!open.every(isCompiledRule)) return [];
  const ways = open.flatMap((rule) =>
    rule.peers.filter((peer) => admits(network, [peer], other)).map((peer) => caveatsOfPeer(network, side, rule, peer)),
  );
  return ways.every((caveats) => caveats.length > 0) ? ways.flat() : [];
}

/** What could overturn a side that denies: mostly rules that were taken not to match, and that might. */
function caveatsOfDenying(network: Network, { subject, other, direction, to, port }: Side): Caveat[] {
  // Traffic from a pod's own node is always let through.
  const caveats = [other, subject].flatMap((end): Caveat[] =>
    isPod(end) && end.hostNetwork ? [new Caveat('host-network', network.nameOf(end))] : [],
  );
  for (const rule of network.rulesOver(subject, direction).filter((each) => allows(each.rule))) {
    const isOpen = portsOn(rule, to).has(port);
    if (!isOpen && !(isPod(to) && !to.ports && possiblePorts(rule).has(port))) continue;
    if (!isOpen && admits(network, rule.peers, other)) caveats.push(aboutPolicy('named-port', rule.policy));
    if (!isPod(other)) continue;
    if (mayCoverPods(network, rule)) caveats.push(aboutPolicy('ip-block', rule.policy));
    if (podSetsIn(rule.peers).some((pods) => isUncertain(network, pods, other)))
      caveats.push(new Caveat('namespace-labels', other.namespace));
  }
  return subject === other ? [...caveats, new Caveat('self', network.nameOf(subject))] : caveats;
}

/** Whether a rule that names addresses could match a host, or one that names hosts an address. */
function mayMatchByAddress({ peers }: CompiledRule, other: Endpoint): boolean {
  if (isRange(other)) return hostSetsIn(peers).length > 0 && AddressSet.of(other).overlaps(PUBLIC_ADDRESSES);
  return !isPod(other) && addressesIn(peers).overlaps(isPrivateHost(other) ? AddressSet.ALL : PUBLIC_ADDRESSES);
}

/** The rules that would decide the other way if they matched after all, or if the plugin ran them earlier. */
function caveatsOfOrder(network: Network, { subject, other, direction, to, port }: Side, isDenied: boolean): Caveat[] {
  const rules = inDecidingOrder(network.rulesOver(subject, direction)).filter((rule) => portsOn(rule, to).has(port));
  const matching = rules.filter(({ peers }) => admits(network, peers, other));
  const decider = matching.find(({ rule }) => rule.action !== 'pass');
  const isIsolated = isPod(subject) && network.policiesSelecting(subject, direction).length > 0;
  const missed = rules
    .slice(0, decider && rules.indexOf(decider))
    .filter((rule) => !matching.includes(rule) && !(isIsolated && rule.policy.tier === 'baseline'))
    .filter(({ rule }) => rule.action === 'pass' || allows(rule) === isDenied);
  const caveats = missed.flatMap((rule): Caveat[] => {
    const unknown = compilePeers(rule.rule.unknownPeers ?? [], namespaceOf(rule.policy));
    // A rule for every host may match any address, since any name could resolve to it.
    if (admits(network, unknown, other) || (isRange(other) && hostSetsIn(rule.peers).some(isEveryHost)))
      return [aboutPolicy('unknown-peers', rule.policy)];
    if (isPod(other) && !allows(rule.rule) && podSetsIn(rule.peers).some((pods) => isUncertain(network, pods, other)))
      return [new Caveat('namespace-labels', other.namespace)];
    return rule.policy.tier !== 'bypass' && mayMatchByAddress(rule, other)
      ? [aboutPolicy('host-address', rule.policy)]
      : [];
  });
  // Of each policy, only its first match counts.
  const [first, ...later] = [...groupBy(matching, ({ policy }) => policy).values()].flatMap((own) => own.slice(0, 1));
  const tied = [first, decider].flatMap((rule) =>
    later.flatMap((rival) => (rule && areRivals(rule, rival) ? [rule, rival] : [])),
  );
  return [...caveats, ...tied.map(({ policy }) => aboutPolicy('priority-tie', policy))];
}

/** Whether a policy that selects namespaces by label governs a pod is unknown if no manifest gives those labels. */
function caveatsOfSelection(network: Network, { subject, direction }: Side): Caveat[] {
  if (!isPod(subject)) return [];
  const sets = network.spanning.filter((policy) => policy[direction]?.length).flatMap(subjectsOf);
  return sets.some((pods) => isUncertain(network, pods, subject))
    ? [new Caveat('namespace-labels', subject.namespace)]
    : [];
}

/** True if no verdict can have a caveat that `isUnevaluated`. It lets a fleet's expectations skip the search. */
export const isWhollyEvaluated = oncePer(
  (network: Network): boolean =>
    network.parts.foreignPolicies.length === 0 &&
    network.parts.policies.every(isPlain) &&
    selectorsByKey(network).size === 0,
);

/** The caveats that could reverse this answer. A denial has none if one side denies for certain. */
export function verdictCaveats(network: Network, attempt: Attempt): Caveat[] {
  const { from, to, port } = attempt;
  const denying = DIRECTIONS.filter((direction) => !portsOfSide(network, from, to, direction).has(port));
  const isDenied = denying.length > 0;
  const sides = (isDenied ? denying : DIRECTIONS).map((direction) => {
    const [subject, other] = oriented(from, direction, to);
    const side = { ...attempt, direction, subject, other };
    const forSctp = port.protocol === 'SCTP' && isPod(subject) ? network.policiesSelecting(subject, direction) : [];
    return [
      ...(isDenied ? caveatsOfDenying : caveatsOfAllowing)(network, side),
      ...caveatsOfOrder(network, side, isDenied),
      ...caveatsOfSelection(network, side),
      ...forSctp.filter(isPlain).map((policy) => aboutPolicy('sctp', policy)),
      ...leftOutIn(network, new Set(isPod(subject) ? [subject.namespace] : []), isDenied).map(leftOutCaveat),
    ];
  });
  return Caveat.merge([
    ...(isDenied && sides.some((side) => side.length === 0) ? [] : sides.flat()),
    ...podLabelCaveats(network, from, to),
    ...podLabelCaveats(network, to, from),
  ]);
}
