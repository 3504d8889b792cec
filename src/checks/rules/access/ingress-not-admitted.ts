import type { ClusterComponent } from '../../../../imports/config';
import type { ResolvedInstance } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { listAt, textAt } from '../../../data/values';
import { EVERYTHING, type PeerSet } from '../../../network/allowance';
import { namespaceOf, placedName, podPortOf, type Workload } from '../../../network/model';
import { AddressSet } from '../../../network/sets/address-set';
import { PodSet } from '../../../network/sets/pod-set';
import { PortSet, type ProtocolPort } from '../../../network/sets/port-set';
import { routesOf } from '../../../operator/ingress';
import { applicationPorts, rolePort, servicePorts } from '../../../operator/pods';
import { isInstanceWorkload } from '../../../query/instances';
import type { CheckContext } from '../../context';
import { eachObject, inTurn, type Rule } from '../../rule';
import { instanceNeeds, OPENING_KEYS, peerSetsOf, podsIn, tcpPort, unmet, type Need, type Opening } from './openings';
import { backendsOf, deadEnd, instanceOf, ownRoutes, ownServices } from './services';

const admitting = (pod: Workload, peer: readonly PeerSet[], ports: readonly ProtocolPort[]): Opening[] =>
  ports.map((port) => ({ pod, direction: 'ingress', peer, port }));

const anyoneOutside = (namespace: string): PeerSet[] => [...PodSet.ALL.outside([namespace]), AddressSet.ALL];

/** An Ingress or a route, as far as the policies see it. */
interface Route {
  readonly kind: string;
  /** The namespaces of its Gateways. */
  readonly gateways: readonly string[];
  readonly controller: ClusterComponent | undefined;
}

function gatewaysOf(parentRefs: readonly unknown[], ownNamespace: string): string[] {
  return [...new Set(parentRefs.map((parent) => [textAt(parent, ['namespace'])].find(Boolean) ?? ownNamespace))];
}

function fixFor({ gateways, controller }: Route, pod: Workload, podName = ''): string {
  const namespaces = gateways.length > 0 ? gateways : controller?.namespace ? [controller.namespace] : [];
  const peer = series(namespaces, 'and') || `the controller's ${controller ? 'addresses' : 'namespace'}`;
  if (!isInstanceWorkload(pod)) return `Admit ${peer} in a policy of ${podName}.`;
  const list = controller && namespaces.length === 0 ? 'allowedIngressCIDRs' : 'allowedIngressNamespaces';
  return `Add ${peer} to spec.security.networkPolicy.${list}, or admit it in a supplemental policy.`;
}

/** `podName` is left out where the finding is about that pod anyway. */
function controllerNeed(at: Path, route: Route, pod: Workload, port: number, podName?: string): Need {
  const { kind, gateways, controller } = route;
  const known = [...(controller ? peerSetsOf(controller) : []), ...gateways.map((name) => podsIn(name))];
  const [peer, who] =
    known.length > 0
      ? [known, 'its controller']
      : [
          anyoneOutside(pod.namespace),
          `anything outside the ${isInstanceWorkload(pod) ? 'instance' : 'workload'}'s namespace`,
        ];
  return {
    at,
    openings: admitting(pod, peer, [tcpPort(port)]),
    explain: () =>
      `The ${kind} sends to pod port ${port}${podName ? ` of ${podName}` : ''}, where no policy admits ${who}, so every request would time out. ${fixFor(route, pod, podName)}`,
  };
}

/** A LoadBalancer or a NodePort is of use only if some port admits an address. */
const outsideClientsNeed = (at: Path, type: string, pod: Workload, ports: ProtocolPort[], where: string): Need => ({
  at,
  openings: admitting(pod, [AddressSet.ALL], ports),
  isOneEnough: true,
  explain: () =>
    `The Service is a ${type}, and no policy admits any address, so clients outside the cluster would time out. Admit their ranges, or the nodes' if the source address is rewritten, in ${where}.`,
});

function* routeNeeds(instance: ResolvedInstance, context: CheckContext): Generator<Need> {
  const { spec, namespace, cluster } = instance;
  for (const { kind, path, servicePort } of routesOf(spec)) {
    const podPort = servicePorts(spec).find(({ port }) => port === servicePort)?.targetPort;
    if (podPort === undefined) continue;
    const parentRefs = kind === 'HTTPRoute' ? spec.networking?.httpRoute?.parentRefs : undefined;
    const route = { kind, gateways: gatewaysOf(parentRefs ?? [], namespace), controller: cluster.ingressController };
    // The place is the Ingress as a whole, so that its paths to one port make one finding.
    yield controllerNeed(path.slice(0, 3), route, context.workloadOf(instance), podPort);
  }
}

function* serviceNeeds(instance: ResolvedInstance, context: CheckContext): Generator<Need> {
  const type = instance.spec.networking?.service?.type ?? 'ClusterIP';
  if (type === 'ClusterIP') return;
  const ports = applicationPorts(instance.spec).map(({ protocol, targetPort: port }) => ({ protocol, port }));
  const [at, list] = [['spec', 'networking', 'service', 'type'], 'spec.security.networkPolicy.allowedIngressCIDRs'];
  yield outsideClientsNeed(at, type, context.workloadOf(instance), ports, list);
}

function* prometheusNeeds(instance: ResolvedInstance, context: CheckContext): Generator<Need> {
  const { spec, cluster, policy, operator } = instance;
  const metrics = spec.observability?.metrics?.serviceMonitor?.enabled && rolePort(spec, 'metrics');
  if (!metrics) return;
  const [peer, who] = cluster.prometheus
    ? [peerSetsOf(cluster.prometheus), 'Prometheus']
    : [anyoneOutside(instance.namespace), "anything outside the instance's namespace"];
  const namespace = cluster.prometheus?.namespace ?? 'NAMESPACE';
  const fix =
    policy === 'static' || operator.release.features.metricsIngress
      ? `The application allowlists do not grant that port. Set spec.networking.metricsIngress to {from: AllowedPeers, allowedNamespaces: [${namespace}]}.`
      : `Operator ${operator.version} has no metricsIngress, so add a supplemental policy with {from: [{namespace: ${namespace}}], ports: [metrics]}.`;
  yield {
    at: ['spec', 'observability', 'metrics', 'serviceMonitor'],
    openings: admitting(context.workloadOf(instance), peer, [tcpPort(metrics.podPort)]),
    explain: () => `The ServiceMonitor scrapes port ${metrics.podPort}, where no policy admits ${who}. ${fix}`,
  };
}

const checkOwnRoutes = eachObject(ownRoutes, ({ object }, flag, context) => {
  const { network, environment } = context;
  const gateways = gatewaysOf(listAt(object, ['spec', 'parentRefs']), namespaceOf(object));
  const route = { kind: object.kind, gateways, controller: environment.cluster.ingressController };
  const needs = backendsOf(network, object).flatMap(({ path, service, mapping }) =>
    network.workloadsBehind(service).flatMap((pod) => {
      const podPort = mapping && podPortOf(mapping, pod);
      return podPort ? controllerNeed(path, route, pod, podPort.port, network.nameOf(pod)) : [];
    }),
  );
  // Several paths to one port make one finding, at the first.
  for (const [first] of groupBy(unmet(needs, context), ([, message]) => message).values()) if (first) flag(...first);
});

function* ownServiceNeeds(type: string, pod: Workload, ports: ProtocolPort[], context: CheckContext): Generator<Need> {
  const name = context.network.nameOf(pod);
  if (type !== 'ClusterIP') yield outsideClientsNeed(['spec', 'type'], type, pod, ports, `a policy of ${name}`);
  // Another workload's Service often lists a port that nobody is meant to use yet.
  const instance = instanceOf(pod, context);
  if (!instance) return;
  const listening = ports.filter((port) => !deadEnd(instance, port, context));
  yield {
    at: ['spec', 'ports'],
    openings: admitting(pod, EVERYTHING.peers, listening),
    explain(closed) {
      const numbers = PortSet.unionOf(closed.map(({ port }) => PortSet.of(port.protocol, port.port)));
      return `The Service sends to pod port ${String(numbers)} of ${name}, where no policy admits anyone, so every client would time out. Admit its clients in a supplemental policy.`;
    },
  };
}

const checkOwnServices = eachObject(ownServices, ({ object }, flag, context) => {
  const service = context.network.findService(placedName(object));
  if (!service) return;
  const type = textAt(object, ['spec', 'type']) ?? 'ClusterIP';
  const needs = context.network.workloadsBehind(service).flatMap((pod) => {
    const ports = service.ports.flatMap((mapping) => podPortOf(mapping, pod) ?? []);
    return [...ownServiceNeeds(type, pod, ports, context)];
  });
  // A Service may front a whole fleet, and one finding is enough.
  const [first] = unmet(needs, context);
  if (first) flag(...first);
});

export const ingressNotAdmitted: Rule = {
  id: 'ingress-not-admitted',
  formerly: ['service-not-admitted', 'prometheus-not-admitted'],
  severity: 'warning',
  description: `Something is set up to send traffic to a pod, and no policy admits it, so its requests time out:

- The controller of an Ingress or a route. That is \`cluster.ingressController\`, or the Gateway's namespace.
- Addresses outside the cluster, for a LoadBalancer or NodePort Service.
- Anyone at all, for a Service of your own that sends to an instance's port.
- \`cluster.prometheus\`, for a ServiceMonitor.

Where the controller or Prometheus is not known, anything outside the pod's namespace counts.`,
  misses: OPENING_KEYS,
  check: inTurn(instanceNeeds([routeNeeds, serviceNeeds, prometheusNeeds]), checkOwnRoutes, checkOwnServices),
};
