import type { InstanceSpec } from '../../../../imports/openclaw';
import type { Path } from '../../../findings/place';
import { rolePort } from '../../../openclaw/pods';

/** Traffic that an Ingress or an HTTPRoute sends to one port of an instance's Service. */
export interface Route {
  readonly kind: 'Ingress' | 'HTTPRoute';
  readonly path: Path;
  readonly servicePort: number;
}

export function routesOf(spec: InstanceSpec): Route[] {
  const { ingress, httpRoute } = spec.networking ?? {};
  const routes = (kind: Route['kind'], key: string, ports: readonly (number | undefined)[]): Route[] => {
    const numbers = (ports.length > 0 ? ports : [undefined]).flatMap(
      (port) => port ?? rolePort(spec, 'gateway')?.servicePort ?? [],
    );
    return [...new Set(numbers)].map((servicePort) => ({ kind, path: ['spec', 'networking', key], servicePort }));
  };
  const ingressPorts = ingress?.hosts?.flatMap(({ paths }) =>
    paths?.length ? paths.map(({ port }) => port) : undefined,
  );
  return [
    ...(ingress?.enabled ? routes('Ingress', 'ingress', ingressPorts ?? []) : []),
    ...(httpRoute?.enabled ? routes('HTTPRoute', 'httpRoute', [httpRoute.port]) : []),
  ];
}
