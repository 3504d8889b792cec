import type { InstanceSpec } from '../../imports/openclaw';
import type { Path } from '../data/findings/place';
import { rolePort } from './pods';

/** Traffic that an HTTPRoute, or one path of an Ingress, sends to a port of the instance's Service. */
export interface Route {
  readonly kind: 'Ingress' | 'HTTPRoute';
  /** The map in the instance that has, or could have, its `port`. */
  readonly path: Path;
  readonly servicePort: number;
}

/** A host with no path gets one, and a route with no port goes to the gateway's. */
export function routesOf(spec: InstanceSpec): Route[] {
  const { ingress, httpRoute } = spec.networking ?? {};
  const route = (kind: Route['kind'], path: Path, servicePort = rolePort(spec, 'gateway')?.servicePort): Route[] =>
    servicePort === undefined ? [] : [{ kind, path: ['spec', 'networking', ...path], servicePort }];
  const hosts = ingress?.enabled ? (ingress.hosts ?? []) : [];
  return [
    ...hosts.flatMap(({ paths }, host) =>
      (paths?.length ? paths.map(({ port }) => port) : [undefined]).flatMap((port, index) =>
        route('Ingress', ['ingress', 'hosts', host, 'paths', index], port),
      ),
    ),
    ...(httpRoute?.enabled ? route('HTTPRoute', ['httpRoute'], httpRoute.port) : []),
  ];
}
