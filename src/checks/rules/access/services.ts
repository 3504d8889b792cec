import type { RenderedObject, ResolvedInstance } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { listAt, textAt, valueAt } from '../../../data/values';
import { groupOf, INSTANCE_LABEL, NAME_LABEL, qualifiedName, type KubeObject } from '../../../kube/object';
import {
  namespaceOf,
  placedName,
  podPortOf,
  type Service,
  type ServicePort,
  type Workload,
} from '../../../network/model';
import type { Network } from '../../../network/network';
import type { ProtocolPort } from '../../../network/sets/port-set';
import { containerPorts } from '../../../operator/pod/containers';
import { applicationPorts, ROLE_SWITCHES, rolePort, rolePorts } from '../../../operator/pods';
import { declaredInstance, isInstanceWorkload } from '../../../query/instances';
import type { CheckContext } from '../../context';
import { eachInstance, eachObject, inTurn, type Rule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';
import { bindMode } from '../agent/gateway';

// Where Services, Ingresses and routes send traffic, and whether anything listens there.

const ROUTE_KINDS = ['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute'];

const isService = ({ apiVersion, kind }: KubeObject): boolean => apiVersion === 'v1' && kind === 'Service';
const isIngress = (object: KubeObject): boolean => object.kind === 'Ingress' && groupOf(object) === 'networking.k8s.io';
const isRoute = (object: KubeObject): boolean =>
  ROUTE_KINDS.includes(object.kind) && groupOf(object) === 'gateway.networking.k8s.io';

const own = ({ objects }: CheckContext, test: (object: KubeObject) => boolean): RenderedObject[] =>
  objects.filter(({ role, object }) => role === 'included' && test(object));

export const ownServices = (context: CheckContext): RenderedObject[] => own(context, isService);

/** Ingresses, and the routes of the Gateway API. */
export const ownRoutes = (context: CheckContext): RenderedObject[] =>
  own(context, (object) => isIngress(object) || isRoute(object));

/** A Service of the render that an Ingress or a route sends to. */
export interface Backend {
  /** Where the Ingress or the route names the port. */
  readonly path: Path;
  readonly service: Service;
  /** A number or a name, as it is written. */
  readonly port: string;
  /** Undefined if the Service has no such port. */
  readonly mapping: ServicePort | undefined;
}

function pathsOfItems(object: KubeObject, list: Path, inner: Path): Path[] {
  return listAt(object, list).map((_, index) => [...list, index, ...inner]);
}

function referencesIn(object: KubeObject): Path[] {
  const rules = (inner: Path): Path[] => pathsOfItems(object, ['spec', 'rules'], inner);
  if (isRoute(object)) return rules(['backendRefs']).flatMap((list) => pathsOfItems(object, list, []));
  const ofPaths = rules(['http', 'paths']).flatMap((list) => pathsOfItems(object, list, ['backend', 'service']));
  return [['spec', 'defaultBackend', 'service'], ...ofPaths];
}

/** The back ends of an Ingress or a route. A Service that is not in the render could be anything, so it is left out. */
export function backendsOf(network: Network, object: KubeObject): Backend[] {
  return referencesIn(object).flatMap((path) => {
    const field = (...key: string[]): unknown => valueAt(object, [...path, ...key]);
    const [name = '', namespace = namespaceOf(object), kind = 'Service'] = ['name', 'namespace', 'kind'].map((key) =>
      textAt(object, [...path, key]),
    );
    const service = kind === 'Service' ? network.findService(qualifiedName({ namespace, name })) : undefined;
    const port = field('port', 'number') ?? field('port', 'name') ?? field('port');
    // An ExternalName Service need list no port.
    if (!service?.ports.length || (typeof port !== 'number' && typeof port !== 'string')) return [];
    const mapping = service.ports.find((each) => each.protocol === 'TCP' && (each.port === port || each.name === port));
    return { path: [...path, 'port'], service, port: String(port), mapping };
  });
}

export const instanceOf = (pod: Workload, { environment }: CheckContext): ResolvedInstance | undefined =>
  isInstanceWorkload(pod) ? declaredInstance(environment, pod.namespace, pod.name) : undefined;

const EVERY_ROLE = rolePorts({ webTerminal: { enabled: true }, chromium: { enabled: true } });

/** Why nothing answers on a pod port, and the fix. Only the operator's own numbers are judged, since a plugin may use any other. */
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
    const reason = deadEnd(instance, { protocol, port }, context);
    if (reason)
      flag(
        ['spec', 'networking', 'service', 'ports', index],
        `The Service port ${name} sends to pod port ${port}, ${reason}`,
      );
  });
});

function deadEndOfMapping(mapping: ServicePort, pods: readonly Workload[], context: CheckContext): string | undefined {
  const reasons = pods.map((pod) => {
    const [podPort, name] = [podPortOf(mapping, pod), context.network.nameOf(pod)];
    if (!podPort)
      return `sends to the port named ${mapping.targetPort}, which ${name} does not have. Write the name or the number of one that it has.`;
    const instance = instanceOf(pod, context);
    const reason = instance && deadEnd(instance, podPort, context);
    return reason ? `sends to pod port ${podPort.port} of ${name}, ${reason}` : undefined;
  });
  // A Service may span pods of which only some have the port.
  return reasons.every(Boolean) ? reasons[0] : undefined;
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
    const reason = deadEndOfMapping(mapping, pods, context);
    if (reason !== undefined) flag(['spec', 'ports', index], `The Service port ${mapping.port} ${reason}`);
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

export const deadEndRule: Rule = {
  id: 'dead-end',
  severity: 'warning',
  description:
    'A Service, or an Ingress or route of your own, sends to a port that is absent, or on which the agent listens only on loopback. Or a Service that is meant for an instance selects no pod.',
  check: inTurn(checkInstances, checkOwnServices, checkOwnRoutes),
};
