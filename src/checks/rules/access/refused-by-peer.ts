import { isInstanceWorkload } from '../../../access/network';
import { INSTANCE_LABEL } from '../../../manifest/object';
import { PortSet } from '../../../net/port-set';
import { opposite, oriented, type Workload } from '../../../reach/model';
import { portsOfSide } from '../../../reach/ports-between';
import { compileRule, PEERS_KEY, portsOn } from '../../../reach/rule';
import type { World } from '../../../reach/world';
import type { Rule } from '../../rule';
import { eachAuthoredRule, peersOf, type AuthoredRule } from './authored-rules';
import { portBehind } from './not-the-pod-port';
import { OPENING_KEYS } from './openings';

/** Less the ports that only stand in front of a pod port: opening those on the other side would mend nothing. */
function podPortsOf(world: World, { written, policy }: AuthoredRule, to: Workload): PortSet {
  if (!written.ports) return PortSet.ALL;
  const ports = written.ports.filter(
    ({ port, endPort, protocol = 'TCP' }) =>
      port === undefined || endPort !== undefined || !portBehind(world, [to], port, protocol),
  );
  return ports.length > 0 ? portsOn(compileRule({ ports }, policy), to) : PortSet.NONE;
}

export const refusedByPeer: Rule = {
  id: 'refused-by-peer',
  severity: 'warning',
  description:
    "A supplemental rule names another instance, whose own policies refuse the connection. It needs the source's egress and the destination's ingress.",
  misses: OPENING_KEYS,
  check: eachAuthoredRule((rule, flag, context) => {
    const { kind, direction, subject, written, policy } = rule;
    if (kind !== 'supplemental' || !peersOf(rule).some(({ podSelector }) => podSelector?.matchLabels?.[INSTANCE_LABEL]))
      return;
    const world = context.network;
    const own = world.find(subject).find(isInstanceWorkload);
    const allowance = compileRule(written, policy);
    const others = allowance.peers
      .flatMap((peer) => (peer.kind === 'pods' && peer.pods.labels.valuesOf(INSTANCE_LABEL) ? [peer.pods] : []))
      .flatMap((pods) => world.workloadsIn(pods).filter(isInstanceWorkload));
    for (const other of others) {
      if (!own || other === own) continue;
      const [from, to] = oriented(own, direction, other);
      const wanted = podPortsOf(world, rule, to);
      const refused = wanted.subtract(portsOfSide(world, from, to, opposite(direction)));
      // `all` asks for whatever the other side offers.
      if (refused.isEmpty || (wanted.equals(PortSet.ALL) && !refused.equals(wanted))) continue;
      const [side, name] = [opposite(direction), world.nameOf(other)];
      flag(
        [PEERS_KEY[direction]],
        `The rule names ${name}, whose own ${side} refuses the connection on ${refused.equals(PortSet.ALL) ? 'every port' : String(refused)}. Give ${name} a supplemental policy with ${side}: [{${PEERS_KEY[side]}: [{instance: ${subject}}], ports: [${String(refused)}]}].`,
      );
    }
  }),
};
