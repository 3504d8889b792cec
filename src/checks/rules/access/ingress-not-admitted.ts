import type { ClusterComponent } from '../../../../imports/config';
import type { Path } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { listAt } from '../../../data/values';
import { namespaceOf, podPortOf, type Workload } from '../../../network/model';
import type { Network } from '../../../network/network';
import { routesOf } from '../../../operator/ingress';
import { servicePorts } from '../../../operator/pods';
import { isInstanceWorkload } from '../../../query/instances';
import { eachInstance, eachObject, inTurn, type Rule } from '../../rule';
import { anyoneOutside, OPENING_KEYS, opensTo, peerSetsOf, podsIn, tcpPort } from './openings';
import { backendsOf, gatewayNamespacesOf, ownRoutes } from './own-traffic';

/** An Ingress or a route, as far as the policies see it. */
interface Arrival {
  readonly kind: string;
  readonly pod: Workload;
  readonly podPort: number;
  readonly gateways: readonly string[];
  readonly controller: ClusterComponent | undefined;
}

function fixFor({ pod, gateways, controller }: Arrival, network: Network): string {
  const namespaces = gateways.length > 0 ? gateways : controller?.namespace ? [controller.namespace] : [];
  const peer = series(namespaces, 'and') || `the controller's ${controller ? 'addresses' : 'namespace'}`;
  if (!isInstanceWorkload(pod)) return `Admit ${peer} in a policy of ${network.nameOf(pod)}.`;
  const list = controller && namespaces.length === 0 ? 'allowedIngressCIDRs' : 'allowedIngressNamespaces';
  return `Add ${peer} to spec.security.networkPolicy.${list}, or admit it in a supplemental policy.`;
}

function faultOf(network: Network, arrival: Arrival, where = ''): string | undefined {
  const { kind, pod, podPort, gateways, controller } = arrival;
  const known = [...(controller ? peerSetsOf(controller) : []), ...gateways.map((name) => podsIn(name))];
  if (opensTo(network, pod, 'ingress', known.length > 0 ? known : anyoneOutside(pod.namespace), tcpPort(podPort)))
    return undefined;
  const who =
    known.length > 0
      ? 'its controller'
      : `anything outside the ${isInstanceWorkload(pod) ? 'instance' : 'workload'}'s namespace`;
  return `The ${kind} sends to pod port ${podPort}${where}, where no policy admits ${who}, so every request would time out. ${fixFor(arrival, network)}`;
}

const checkInstances = eachInstance((instance, flag, context) => {
  const { spec, namespace, cluster } = instance;
  for (const { kind, path, servicePort } of routesOf(spec)) {
    const podPort = servicePorts(spec).find(({ port }) => port === servicePort)?.targetPort;
    if (podPort === undefined) continue;
    const gateways = gatewayNamespacesOf(
      kind === 'HTTPRoute' ? (spec.networking?.httpRoute?.parentRefs ?? []) : [],
      namespace,
    );
    const pod = context.workloadOf(instance);
    const fault = faultOf(context.network, { kind, pod, podPort, gateways, controller: cluster.ingressController });
    // The paths of one Ingress to one port then make one finding.
    if (fault !== undefined) flag(path.slice(0, 3), fault);
  }
});

const checkOwnRoutes = eachObject(ownRoutes, ({ object }, flag, { network, environment }) => {
  const gateways = gatewayNamespacesOf(listAt(object, ['spec', 'parentRefs']), namespaceOf(object));
  const controller = environment.cluster.ingressController;
  const faults = new Map<string, Path>();
  for (const { path, service, mapping } of backendsOf(network, object)) {
    for (const pod of network.workloadsBehind(service)) {
      const podPort = mapping && podPortOf(mapping, pod)?.port;
      const fault =
        podPort &&
        faultOf(network, { kind: object.kind, pod, podPort, gateways, controller }, ` of ${network.nameOf(pod)}`);
      if (fault && !faults.has(fault)) faults.set(fault, path);
    }
  }
  for (const [fault, path] of faults) flag(path, fault);
});

export const ingressNotAdmitted: Rule = {
  id: 'ingress-not-admitted',
  severity: 'warning',
  description:
    "An Ingress or a route, an instance's or your own, whose controller no policy admits, so every request times out. The controller is `cluster.ingressController` or the Gateway's namespace. Where neither is known, anything outside the pod's namespace counts.",
  misses: OPENING_KEYS,
  check: inTurn(checkInstances, checkOwnRoutes),
};
