import type { EgressRule, Port } from '../../../imports/config';
import type { NetworkPolicyPort } from '../../../imports/k8s';
import type { PlacedPolicy, ResolvedInstance } from '../../config/model';
import { inputFinding } from '../../data/findings/finding';
import { formatPath, within, type Path } from '../../data/findings/place';
import { extended, unlessEmpty } from '../../data/values';
import { checkHostPorts } from '../../network/kinds/foreign';
import type { Direction } from '../../network/model';
import { isHostPeer, listed, type PolicyRule, type PolicyRules } from '../../network/policy';
import { isPortRole } from '../../operator/pods';
import { namedInstance, reportInvalid, resolveDestinations, resolvePeers, type PolicyScope } from './peers';
import { resolvePort, type UnusablePort } from './ports';

const ALL_BESIDE_OTHERS: UnusablePort = {
  rule: 'invalid-value',
  reason: 'is all, beside other ports that would then have no effect. Keep one or the other.',
};

/** A port that cannot be resolved is reported and opens nothing. */
function resolvePorts(
  ports: readonly Port[] | 'all',
  destination: ResolvedInstance | undefined,
  path: Path,
  { origin, report }: PolicyScope,
): PolicyRule['ports'] {
  if (ports === 'all' || (ports.length === 1 && ports[0] === 'all')) return 'all';
  return ports.flatMap((port, index): NetworkPolicyPort[] => {
    const resolved = resolvePort(port, destination);
    if (resolved !== 'all' && !('reason' in resolved)) return [resolved];
    const { rule, reason } = resolved === 'all' ? ALL_BESIDE_OTHERS : resolved;
    report(inputFinding(rule, `${formatPath([...path, index])} ${reason}`, origin(...path, index)));
    return [];
  });
}

/** A rule whose ports the back end cannot give its hosts is reported and opens nothing. */
function hostRules(rule: Pick<PolicyRule, 'peers' | 'ports'>, path: Path, scope: PolicyScope): (typeof rule)[] {
  const reason = checkHostPorts(scope.instance.cluster, rule.ports);
  return reason === undefined ? [rule] : reportInvalid([...path, 'ports'], reason, scope);
}

/** A role means the destination's pod port, which may differ from one instance to the next: each then gets a rule. */
function egressRules({ to, ports }: EgressRule, path: Path, scope: PolicyScope): Pick<PolicyRule, 'peers' | 'ports'>[] {
  const peers = resolveDestinations(to, [...path, 'to'], scope);
  const portsOn = (destination: ResolvedInstance | undefined): PolicyRule['ports'] =>
    resolvePorts(ports, destination, [...path, 'ports'], scope);
  if (listed(peers)?.some(isHostPeer)) return hostRules({ peers, ports: portsOn(undefined) }, path, scope);
  const hasRole = ports !== 'all' && ports.some((port) => typeof port === 'string' && isPortRole(port));
  const namesInstances = to !== 'anywhere' && to.every((peer) => typeof peer === 'object' && 'instance' in peer);
  if (!hasRole || !namesInstances || peers === 'anywhere') return [{ peers, ports: portsOn(undefined) }];
  const destinations = to.flatMap((peer) => namedInstance(peer, scope) ?? []);
  return destinations.map((destination, index) => ({
    peers: peers.slice(index, index + 1),
    ports: portsOn(destination),
  }));
}

/** Those of an instance's `supplementalPolicies` that are on. */
export function ownSupplementals({ supplementalPolicies = [], origin }: ResolvedInstance): PlacedPolicy[] {
  return supplementalPolicies.flatMap((value, index) => {
    const path = ['supplementalPolicies', index];
    return value.enabled === false ? [] : [{ value, path, origin: within(origin, ...path) }];
  });
}

/** The rules of one supplemental policy. */
export function supplementalRules(
  { value: { name, ingress, egress }, path, origin }: PlacedPolicy,
  outer: PolicyScope,
): PolicyRules {
  const scope: PolicyScope = { ...outer, origin: (...whole) => origin(...whole.slice(path.length)) };
  // By name, so that a policy added before this one does not change it.
  const source = `supplementalPolicies[${name}]`;
  const writtenAt = (direction: Direction, index: number): Pick<PolicyRule, 'source' | 'origin'> => ({
    source: `${source}.${direction}[${index}]`,
    // One written peer can render as several, so the origin leads only as far as the rule's lists.
    origin: (...inRule) => origin(direction, index, ...inRule.slice(0, 1)),
  });
  return {
    source,
    ingress: unlessEmpty(ingress)?.map(({ from, ports }, index) => ({
      peers: resolvePeers(from, [...path, 'ingress', index, 'from'], scope),
      ports: resolvePorts(ports, scope.instance, [...path, 'ingress', index, 'ports'], scope),
      ...writtenAt('ingress', index),
    })),
    egress: unlessEmpty(egress)?.flatMap((rule, index) =>
      egressRules(rule, [...path, 'egress', index], scope).map((each) => extended(each, writtenAt('egress', index))),
    ),
  };
}
