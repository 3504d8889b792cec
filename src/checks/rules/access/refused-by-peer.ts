import { INSTANCE_LABEL } from '../../../kube/object';
import { compilePeers, compilePorts, podSetsIn, portsOn } from '../../../network/allowance';
import { PEERS_KEY } from '../../../network/kinds/network-policy';
import { namespaceOf, opposite, oriented, type Workload } from '../../../network/model';
import type { Network } from '../../../network/network';
import { selectorPeers } from '../../../network/policy';
import { portsOfSide } from '../../../network/ports-between';
import { PortSet } from '../../../network/sets/port-set';
import { isInstanceWorkload } from '../../../query/instances';
import type { Rule } from '../../rule';
import { eachAuthoredRule, type AuthoredRule } from './authored-rules';
import { portBehind } from './not-the-pod-port';
import { OPENING_KEYS } from './openings';

/** Less the ports that only stand in front of a pod port: opening those on the other side would mend nothing. */
function podPortsOf(network: Network, rule: AuthoredRule, to: Workload): PortSet {
  if (rule.ports === 'all') return PortSet.ALL;
  const ports = rule.ports.filter(
    ({ port, endPort, protocol = 'TCP' }) =>
      port === undefined || endPort !== undefined || !portBehind(network, [to], port, protocol),
  );
  return portsOn(compilePorts(ports), to);
}

export const refusedByPeer: Rule = {
  id: 'refused-by-peer',
  severity: 'warning',
  description:
    "A supplemental rule names another instance, whose own policies refuse the connection. It needs the source's egress and the destination's ingress.",
  misses: OPENING_KEYS,
  check: eachAuthoredRule((rule, flag, context) => {
    const { kind, direction, subject, policy } = rule;
    if (
      kind !== 'supplemental' ||
      !selectorPeers(rule).some(({ podSelector }) => podSelector?.matchLabels?.[INSTANCE_LABEL])
    )
      return;
    const network = context.network;
    const own = network.find(subject).find(isInstanceWorkload);
    const others = podSetsIn(compilePeers(rule.peers, namespaceOf(policy)))
      .filter(({ labels }) => labels.valuesOf(INSTANCE_LABEL))
      .flatMap((pods) => network.workloadsIn(pods).filter(isInstanceWorkload));
    for (const other of others) {
      if (!own || other === own) continue;
      const [from, to] = oriented(own, direction, other);
      const wanted = podPortsOf(network, rule, to);
      const refused = wanted.subtract(portsOfSide(network, from, to, opposite(direction)));
      // `all` asks for whatever the other side offers.
      if (refused.isEmpty || (wanted.equals(PortSet.ALL) && !refused.equals(wanted))) continue;
      const [side, name] = [opposite(direction), network.nameOf(other)];
      flag(
        [PEERS_KEY[direction]],
        `The rule names ${name}, whose own ${side} refuses the connection on ${refused.equals(PortSet.ALL) ? 'every port' : String(refused)}. Give ${name} a supplemental policy with ${side}: [{${PEERS_KEY[side]}: [{instance: ${subject}}], ports: [${String(refused)}]}].`,
      );
    }
  }),
};
