import type { ResolvedInstance } from '../../../config/model';
import { series } from '../../../data/findings/wording';
import { INSTANCE_LABEL, NAME_LABEL, qualifiedName } from '../../../kube/object';
import { placedName, podPortOf, type ServicePort, type Workload } from '../../../network/model';
import type { ProtocolPort } from '../../../network/sets/port-set';
import { containerPorts } from '../../../operator/pod/pod';
import { applicationPorts, ROLE_SWITCHES, rolePort, rolePorts } from '../../../operator/pods';
import { declaredInstance } from '../../../query/declared-instance';
import { isInstanceWorkload } from '../../../query/instances';
import type { CheckContext } from '../../context';
import { eachInstance, eachObject, inTurn, type Rule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';
import { bindMode } from '../agent/gateway-bind';
import { backendsOf, ownRoutes, ownServices } from './own-traffic';

const EVERY_ROLE = rolePorts({ webTerminal: { enabled: true }, chromium: { enabled: true } });

/** Why nothing answers on one of the operator's own port numbers, and the fix. Any other number may be a plugin's. */
export function deadEnd(
  instance: ResolvedInstance,
  { protocol, port }: ProtocolPort,
  context: CheckContext,
): string | undefined {
  const { spec } = instance;
  if (protocol !== 'TCP') return undefined;
  const proxied = rolePorts(spec).find(({ servicePort, podPort }) => port === servicePort && port !== podPort);
  if (proxied) {
    const config = agentConfigOf(instance, context);
    const isOnLoopback = config && bindMode({ instance, config }) === 'loopback';
    return isOnLoopback
      ? `where the agent listens on loopback only, so every connection is refused. Set targetPort to ${proxied.podPort}, the proxy's port.`
      : undefined;
  }
  const role = EVERY_ROLE.find(({ podPort }) => podPort === port)?.role;
  if (!role || containerPorts(spec).some(({ containerPort }) => containerPort === port)) return undefined;
  const moved = rolePort(spec, role);
  const fix = moved
    ? `Set targetPort to ${moved.podPort}.`
    : `Set ${ROLE_SWITCHES[role] ?? ''} to true, or remove the port.`;
  return `where nothing listens under these settings. ${fix}`;
}

const checkInstances = eachInstance((instance, flag, context) => {
  if (!instance.spec.networking?.service?.ports?.length) return;
  applicationPorts(instance.spec).forEach(({ name, protocol, targetPort: port }, index) => {
    const fault = deadEnd(instance, { protocol, port }, context);
    if (fault)
      flag(
        ['spec', 'networking', 'service', 'ports', index],
        `The Service port ${name} sends to pod port ${port}, ${fault}`,
      );
  });
});

function faultOf(mapping: ServicePort, pods: readonly Workload[], context: CheckContext): string | undefined {
  const { network, environment } = context;
  const faults = pods.map((pod) => {
    const [podPort, name] = [podPortOf(mapping, pod), network.nameOf(pod)];
    if (!podPort)
      return `sends to the port named ${mapping.targetPort}, which ${name} does not have. Write the name or the number of one that it has.`;
    const instance = isInstanceWorkload(pod) && declaredInstance(environment, pod.namespace, pod.name);
    const fault = instance && deadEnd(instance, podPort, context);
    return fault ? `sends to pod port ${podPort.port} of ${name}, ${fault}` : undefined;
  });
  // A Service may span pods of which only some have the port.
  return faults.every(Boolean) ? faults[0] : undefined;
}

const checkOwnServices = eachObject(ownServices, ({ object }, flag, context) => {
  const service = context.network.findService(placedName(object));
  if (!service) return;
  const pods = context.network.workloadsBehind(service);
  if (pods.length === 0 && Object.values(service.selector).includes('openclaw')) {
    flag(
      ['spec', 'selector'],
      `The selector matches no pod of this render, so the Service leads nowhere. Select an instance of its namespace by ${NAME_LABEL}: openclaw and ${INSTANCE_LABEL}: NAME.`,
    );
  }
  service.ports.forEach((mapping, index) => {
    const fault = faultOf(mapping, pods, context);
    if (fault !== undefined) flag(['spec', 'ports', index], `The Service port ${mapping.port} ${fault}`);
  });
});

const checkOwnRoutes = eachObject(ownRoutes, ({ object }, flag, { network }) => {
  for (const { path, service, port, mapping } of backendsOf(network, object)) {
    if (mapping) continue;
    const served = service.ports.flatMap((each) => (each.protocol === 'TCP' ? String(each.port) : []));
    flag(
      path,
      `The ${object.kind} sends to port ${port}, which the Service ${qualifiedName(service)} does not have. Write ${series(served, 'or') || 'a TCP port, and give the Service one'}.`,
    );
  }
});

export const deadEndPort: Rule = {
  id: 'dead-end',
  severity: 'warning',
  description:
    'A Service, or an Ingress or route of your own, sends to a port that is absent, or on which the agent listens only on loopback. Or a Service that is meant for an instance selects no pod.',
  check: inTurn(checkInstances, checkOwnServices, checkOwnRoutes),
};
