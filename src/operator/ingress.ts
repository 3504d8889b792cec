import type { InstanceSpec } from '../../imports/openclaw';
import type { Path } from '../data/findings/place';
import { rolePort } from './pods';

export type IngressController = 'nginx' | 'traefik';

/** The operator protects an Ingress by annotations, and knows the controller only by a word in `className`. */
export function ingressControllerOf({ networking }: InstanceSpec): IngressController | undefined {
  const className = networking?.ingress?.className?.toLowerCase();
  return (['nginx', 'traefik'] as const).find((word) => className?.includes(word));
}

export const NGINX = 'nginx.ingress.kubernetes.io';
export const TRAEFIK = 'traefik.ingress.kubernetes.io';

/** The annotations by which ingress controllers ask for a login, and by which they or a cloud limit who can connect. */
export const LOGIN = /\/(auth-type|auth-url|auth-tls-secret|router\.middlewares)$/;
export const LIMIT = /(source-ranges?|inbound-cidrs)$/;

/** The controllers whose name starts their annotations, and is taken to be in the name of their classes. */
const ANNOTATED_CONTROLLERS = ['nginx', 'traefik', 'alb', 'haproxy'];

/** Whether the class is known to read an annotation. With no class, the cluster's default decides, which is not known. */
export function classReads({ networking }: InstanceSpec, key: string): boolean {
  const { annotations, className = annotations?.['kubernetes.io/ingress.class'] } = networking?.ingress ?? {};
  return ANNOTATED_CONTROLLERS.some((word) => key.startsWith(word) && className?.toLowerCase().includes(word));
}

/** An annotation that the operator sets on the Ingress, over the user's own. */
interface IngressAnnotation {
  /** The field of `ingress.security` that turns it on. Left out if it is always set. */
  readonly field?: string;
  /** Left out if the value depends on the instance. */
  readonly value?: string;
}

export function operatorAnnotations(spec: InstanceSpec): Readonly<Record<string, IngressAnnotation | false>> {
  const { forceHTTPS = true, enableHSTS = true, rateLimiting, basicAuth } = spec.networking?.ingress?.security ?? {};
  const login = basicAuth?.enabled === true && { field: 'basicAuth' };
  const redirect = (value: string): IngressAnnotation | false => forceHTTPS && { field: 'forceHTTPS', value };
  const controller = ingressControllerOf(spec);
  if (controller === undefined) return {};
  if (controller === 'traefik') {
    return { [`${TRAEFIK}/router.entrypoints`]: redirect('websecure'), [`${TRAEFIK}/router.middlewares`]: login };
  }
  return {
    [`${NGINX}/ssl-redirect`]: redirect('true'),
    [`${NGINX}/force-ssl-redirect`]: redirect('true'),
    [`${NGINX}/configuration-snippet`]: enableHSTS && { field: 'enableHSTS' },
    [`${NGINX}/limit-rps`]: rateLimiting !== undefined && rateLimiting.enabled !== false && { field: 'rateLimiting' },
    [`${NGINX}/auth-type`]: login && { ...login, value: 'basic' },
    [`${NGINX}/auth-secret`]: login,
    [`${NGINX}/auth-realm`]: login,
    [`${NGINX}/proxy-read-timeout`]: { value: '3600' },
    [`${NGINX}/proxy-send-timeout`]: { value: '3600' },
    [`${NGINX}/proxy-http-version`]: { value: '1.1' },
    [`${NGINX}/upstream-hash-by`]: { value: '$binary_remote_addr' },
  };
}

/** Traffic that an HTTPRoute, or one path of an Ingress, sends to a port of the instance's Service. */
export interface Route {
  readonly kind: 'Ingress' | 'HTTPRoute';
  /** The path of the map in which the user sets its `port`. */
  readonly path: Path;
  readonly servicePort: number;
}

/** The operator gives a host with no paths one default path. A route with no port goes to the gateway. */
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
