import type { RenderedObject } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { listAt, textAt, valueAt } from '../../../data/values';
import { groupOf, qualifiedName, type KubeObject } from '../../../kube/object';
import { namespaceOf, type Service, type ServicePort } from '../../../network/model';
import type { Network } from '../../../network/network';
import type { CheckContext } from '../../context';

// Where the user's own Services, Ingresses and routes send traffic.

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
  /** Of its port, in the Ingress or the route. */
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

/** One that is not in the render may be anything, so it is left out. */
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

/** The namespaces of a route's Gateways. */
export function gatewayNamespacesOf(parentRefs: readonly unknown[], ownNamespace: string): string[] {
  return [...new Set(parentRefs.map((parent) => [textAt(parent, ['namespace'])].find(Boolean) ?? ownNamespace))];
}
