import { textAt } from '../../../data/values';
import { EVERYTHING, type PeerSet } from '../../../network/allowance';
import { placedName, podPortOf } from '../../../network/model';
import { AddressSet } from '../../../network/sets/address-set';
import { PortSet, type ProtocolPort } from '../../../network/sets/port-set';
import { applicationPorts } from '../../../operator/pods';
import { declaredInstance } from '../../../query/declared-instance';
import { isInstanceWorkload } from '../../../query/instances';
import { eachInstance, eachObject, inTurn, type Rule } from '../../rule';
import { deadEnd } from './dead-end';
import { OPENING_KEYS, opensTo } from './openings';
import { ownServices } from './own-traffic';

const CLIENTS = "their ranges, or the nodes' if the source address is rewritten,";

const timesOut = (type: string): string =>
  `The Service is a ${type}, and no policy admits any address, so clients outside the cluster would time out.`;

const checkInstances = eachInstance((instance, flag, context) => {
  const type = instance.spec.networking?.service?.type ?? 'ClusterIP';
  if (type === 'ClusterIP') return;
  const isOpen = applicationPorts(instance.spec).some(({ protocol, targetPort: port }) =>
    opensTo(context.network, context.workloadOf(instance), 'ingress', [AddressSet.ALL], { protocol, port }),
  );
  if (isOpen) return;
  flag(
    ['spec', 'networking', 'service', 'type'],
    `${timesOut(type)} Add ${CLIENTS} to spec.security.networkPolicy.allowedIngressCIDRs.`,
  );
});

const checkOwnServices = eachObject(ownServices, ({ object }, flag, context) => {
  const { network, environment } = context;
  const service = network.findService(placedName(object));
  const type = textAt(object, ['spec', 'type']) ?? 'ClusterIP';
  if (!service) return;
  for (const pod of network.workloadsBehind(service)) {
    const ports = service.ports.flatMap((mapping) => podPortOf(mapping, pod) ?? []);
    const closedTo = (peers: readonly PeerSet[]): ProtocolPort[] =>
      ports.filter((port) => !opensTo(network, pod, 'ingress', peers, port));
    const name = network.nameOf(pod);
    if (type !== 'ClusterIP' && ports.length > 0 && closedTo([AddressSet.ALL]).length === ports.length) {
      flag(['spec', 'type'], `${timesOut(type)} Admit ${CLIENTS} in a policy of ${name}.`);
      return;
    }
    // Another workload's Service often lists a port that nobody is meant to use yet.
    const instance = isInstanceWorkload(pod) && declaredInstance(environment, pod.namespace, pod.name);
    const closed = instance ? closedTo(EVERYTHING.peers).filter((port) => !deadEnd(instance, port, context)) : [];
    if (closed.length === 0) continue;
    const numbers = String(PortSet.unionOf(closed.map(({ protocol, port }) => PortSet.of(protocol, port))));
    flag(
      ['spec', 'ports'],
      `The Service sends to pod port ${numbers} of ${name}, where no policy admits anyone, so every client would time out. Admit its clients in a supplemental policy.`,
    );
    return;
  }
});

export const serviceNotAdmitted: Rule = {
  id: 'service-not-admitted',
  severity: 'warning',
  description:
    "A LoadBalancer or NodePort Service in front of pods that admit no address outside the cluster, or a Service of your own that sends to an instance's port where nobody is admitted.",
  misses: OPENING_KEYS,
  check: inTurn(checkInstances, checkOwnServices),
};
