import type { InstanceSpec } from '../../imports/openclaw';
import { series } from '../data/findings/wording';
import { listAt, textAt, textsAt, unlessEmpty, valueAt } from '../data/values';
import { parseCidr } from '../kube/cidr';
import { groupOf, type KubeObject, type Labels } from '../kube/object';
import { labelsAt } from '../network/read-workloads';
import { AddressSet } from '../network/sets/address-set';
import { NGINX, operatorAnnotations, TRAEFIK } from '../operator/ingress';
import { rolePort, servicePorts } from '../operator/pods';
import { runsNetbird } from '../operator/releases/0.39.0';

/** A way in from outside the cluster. */
export interface ExternalEndpoint {
  /** What serves it, such as `An Ingress`. */
  readonly by: string;
  readonly address: string;
  /** What protects it, such as `TLS`. */
  readonly guards?: readonly string[];
  /** Whether plain HTTP is known to be redirected or not served. */
  readonly forcesHttps?: boolean;
  /** The labels of the pods behind it, where it selects them itself. */
  readonly selector?: Labels;
  /** The Service behind it, in its own namespace, where it names one. */
  readonly service?: string | undefined;
}

const shown = (value: unknown): string[] =>
  typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];

const ANY_HOST = '*';

/** The annotations by which ingress controllers ask for a login, and by which they or a cloud limit who can connect. */
const LOGIN = /\/(auth-type|auth-url|auth-tls-secret|router\.middlewares)$/;
const LIMIT = /(source-ranges?|inbound-cidrs)$/;

const LIMIT_TO = 'the limit to ';

function addressesOf(guard: string): AddressSet | undefined {
  const ranges = guard.slice(LIMIT_TO.length).split(/\s*,\s*| and /);
  return guard.startsWith(LIMIT_TO) && ranges.every((range) => parseCidr(range))
    ? AddressSet.ofCidrs(ranges)
    : undefined;
}

/** Whether a guard is among some others. A limit is kept by one that is as narrow. */
export function isKept(guard: string, guards: readonly string[]): boolean {
  const limit = addressesOf(guard);
  return guards.some((each) => each === guard || (limit && addressesOf(each)?.subtract(limit).isEmpty));
}

function guardsIn(annotations: Readonly<Record<string, string>>): string[] {
  return Object.entries(annotations).flatMap(([key, value]) => {
    if (LOGIN.test(key)) return 'a login';
    if (LIMIT.test(key)) return LIMIT_TO + value;
    const isInternal = key.includes('internal') ? value !== 'false' : value.toLowerCase() === 'internal';
    return isInternal ? 'an internal address' : [];
  });
}

const annotationsOf = (object: unknown): Readonly<Record<string, string>> =>
  labelsAt(object, ['metadata', 'annotations']);

function serviceEndpoints(service: unknown): ExternalEndpoint[] {
  const [type, annotations] = [textAt(service, ['spec', 'type']), annotationsOf(service)];
  const ranges = textsAt(service, ['spec', 'loadBalancerSourceRanges']);
  const guards = [...guardsIn(annotations), ...(ranges.length > 0 ? [LIMIT_TO + series(ranges, 'and')] : [])];
  const ways = [
    ...(type === 'LoadBalancer' || type === 'NodePort' ? [`A ${type} Service`] : []),
    ...textsAt(service, ['spec', 'externalIPs']).map((address) => `The external address ${address}`),
    ...(annotations['tailscale.com/expose'] === 'true' ? ["Tailscale's operator"] : []),
  ];
  const ports = listAt(service, ['spec', 'ports']).flatMap((port) => {
    const [number, target] = ['port', 'targetPort'].map((key) => shown(valueAt(port, [key]))[0]);
    return `port ${number ?? ''}${target === undefined || target === number ? '' : ` (to ${target})`}`;
  });
  const selector = labelsAt(service, ['spec', 'selector']);
  return ways.flatMap((by) => ports.map((address) => ({ by, address, guards, selector })));
}

/** Where it has a certificate, nginx redirects unless it is told not to. */
function forcesHttps(annotations: Labels, nginxHasTls: boolean): boolean {
  return (
    annotations[`${NGINX}/force-ssl-redirect`] === 'true' ||
    annotations[`${TRAEFIK}/router.entrypoints`] === 'websecure' ||
    (nginxHasTls && annotations[`${NGINX}/ssl-redirect`] !== 'false')
  );
}

function ingressEndpoints(ingress: unknown): ExternalEndpoint[] {
  const annotations = annotationsOf(ingress);
  const className = textAt(ingress, ['spec', 'ingressClassName']) ?? annotations['kubernetes.io/ingress.class'];
  const by =
    annotations['tailscale.com/funnel'] === 'true'
      ? 'Tailscale Funnel'
      : `An Ingress${className ? ` of class ${className}` : ''}`;
  const secured = listAt(ingress, ['spec', 'tls']).flatMap((each) => unlessEmpty(textsAt(each, ['hosts'])) ?? ANY_HOST);
  const endpoint = (host: string, path: string, backend: unknown): ExternalEndpoint => {
    const service = valueAt(backend, ['service']);
    const target = [['name'], ['port', 'number'], ['port', 'name']].flatMap((key) => shown(valueAt(service, key)));
    const hasTls = [host, ANY_HOST, host.replace(/^[^.]+/, '*')].some((name) => secured.includes(name));
    return {
      by,
      address: host + path + (target.length > 0 ? ` (to ${target.join(':')})` : ''),
      service: textAt(service, ['name']),
      guards: [...(hasTls ? ['TLS'] : []), ...guardsIn(annotations)],
      forcesHttps: forcesHttps(annotations, hasTls && /nginx/i.test(className ?? '')),
    };
  };
  const fallback = valueAt(ingress, ['spec', 'defaultBackend']);
  return [
    ...listAt(ingress, ['spec', 'rules']).flatMap((rule) =>
      listAt(rule, ['http', 'paths']).map((path) =>
        endpoint(textAt(rule, ['host']) ?? ANY_HOST, textAt(path, ['path']) ?? '/', valueAt(path, ['backend'])),
      ),
    ),
    ...(fallback ? [endpoint(ANY_HOST, '/', fallback)] : []),
  ];
}

/** A route of the Gateway API. */
function routeEndpoints(route: unknown): ExternalEndpoint[] {
  const kind = textAt(route, ['kind']) ?? '';
  const paths = listAt(route, ['spec', 'rules']).flatMap((rule) =>
    (unlessEmpty(listAt(rule, ['matches'])) ?? [undefined]).flatMap((match) =>
      listAt(rule, ['backendRefs']).map((backend) => {
        const target = ['name', 'port'].flatMap((key) => shown(valueAt(backend, [key])));
        const path = (textAt(match, ['path', 'value']) ?? '') + (target.length > 0 ? ` (to ${target.join(':')})` : '');
        return { path, service: textAt(backend, ['name']) };
      }),
    ),
  );
  const hosts = unlessEmpty(textsAt(route, ['spec', 'hostnames'])) ?? [ANY_HOST];
  return listAt(route, ['spec', 'parentRefs']).flatMap((parent) => {
    const gateway = ['namespace', 'name', 'sectionName'].flatMap((key) => shown(valueAt(parent, [key]))).join('/');
    const by = `${kind === 'HTTPRoute' ? 'An' : 'A'} ${kind} on the Gateway ${gateway}`;
    return hosts.flatMap((host) => paths.map(({ path, service }) => ({ by, address: host + path, service })));
  });
}

const served = (by: string, addresses: readonly string[], guards?: string[]): ExternalEndpoint[] =>
  addresses.map((address) => ({ by, address, guards }));

function gatewayEndpoints(gateway: unknown): ExternalEndpoint[] {
  const listeners = listAt(gateway, ['spec', 'listeners']);
  const className = textAt(gateway, ['spec', 'gatewayClassName']);
  return listeners.map((each) => ({
    by: `A Gateway${className ? ` of class ${className}` : ''}`,
    address: [textAt(each, ['hostname']) ?? ANY_HOST, ...shown(valueAt(each, ['port']))].join(':'),
    guards: ['HTTPS', 'TLS'].includes(textAt(each, ['protocol']) ?? '') ? ['TLS'] : [],
  }));
}

function traefikEndpoints(route: unknown): ExternalEndpoint[] {
  return listAt(route, ['spec', 'routes']).flatMap((each) => {
    const guards = listAt(each, ['middlewares']).map(
      (middleware) => `the middleware ${textAt(middleware, ['name']) ?? ''}`,
    );
    return served('A Traefik route', [textAt(each, ['match']) ?? ANY_HOST], guards);
  });
}

/** By `group/Kind`. */
const READERS: readonly [kinds: RegExp, read: (object: unknown) => ExternalEndpoint[]][] = [
  [/^\/Service$/, serviceEndpoints],
  [/^networking\.k8s\.io\/Ingress$/, ingressEndpoints],
  [/^gateway\.networking\.k8s\.io\/\w+Route$/, routeEndpoints],
  [/^gateway\.networking\.k8s\.io\/Gateway$/, gatewayEndpoints],
  [/^traefik\.(io|containo\.us)\/IngressRoute/, traefikEndpoints],
  [
    /^route\.openshift\.io\/Route$/,
    (route) =>
      served(
        'A Route',
        [(textAt(route, ['spec', 'host']) ?? 'a generated host') + (textAt(route, ['spec', 'path']) ?? '')],
        valueAt(route, ['spec', 'tls']) ? ['TLS'] : [],
      ),
  ],
  [
    /^networking\.istio\.io\/VirtualService$/,
    (service) =>
      textsAt(service, ['spec', 'gateways'])
        .filter((gateway) => gateway !== 'mesh')
        .flatMap((gateway) =>
          served(`A VirtualService on the Gateway ${gateway}`, textsAt(service, ['spec', 'hosts'])),
        ),
  ],
];

export function endpointsOf(object: KubeObject): ExternalEndpoint[] {
  return READERS.find(([kinds]) => kinds.test(`${groupOf(object)}/${object.kind}`))?.[1](object) ?? [];
}

/** Those of the Service, Ingress and HTTPRoute that the operator makes, and of the instance's mesh. */
export function instanceEndpoints(spec: InstanceSpec): ExternalEndpoint[] {
  const { networking: { service, ingress, httpRoute } = {}, tailscale } = spec;
  // The gateway's port is the usual one, and is not shown.
  const unusual = (port: number | undefined): string | undefined =>
    port === undefined || port === rolePort(spec, 'gateway')?.servicePort ? undefined : `port ${port}`;
  const added = Object.entries(operatorAnnotations(spec)).flatMap(([key, set]) =>
    set ? [[key, set.value ?? '']] : [],
  );
  const rules = (ingress?.enabled ? (ingress.hosts ?? []) : []).map(({ host, paths }) => ({
    host,
    http: {
      paths: (unlessEmpty(paths) ?? [{}]).map(({ path, port }) => ({
        path,
        backend: { service: { name: unusual(port) } },
      })),
    },
  }));
  return [
    ...(tailscale?.enabled && tailscale.mode === 'funnel'
      ? served('Tailscale Funnel', ['its gateway to the internet'])
      : []),
    ...serviceEndpoints({ metadata: service, spec: { type: service?.type, ports: servicePorts(spec) } }),
    ...ingressEndpoints({
      metadata: { annotations: { ...ingress?.annotations, ...(Object.fromEntries(added) as object) } },
      spec: { ingressClassName: ingress?.className, tls: ingress?.tls, rules },
    }),
    ...(httpRoute?.enabled
      ? routeEndpoints({
          kind: 'HTTPRoute',
          spec: { ...httpRoute, rules: [{ backendRefs: [{ name: unusual(httpRoute.port) }] }] },
        })
      : []),
    ...(tailscale?.enabled
      ? served('Tailscale', ['its gateway to the tailnet'], tailscale.authSSO ? [] : ['the gateway token'])
      : []),
    ...(runsNetbird(spec) ? served('NetBird', ['its ports to the mesh']) : []),
  ];
}
