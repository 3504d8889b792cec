import type { Origin } from '../data/findings/place';
import { groupBy } from '../data/groups';
import { listAt, textAt, valueAt } from '../data/values';
import { parseCidr } from '../kube/cidr';
import { isPortNumber } from '../kube/names';
import { NAME_LABEL, type KubeObject } from '../kube/object';
import { domainOf, isHostName } from '../kube/schema/constraints';
import { policyPorts } from './allowance';
import { PeerFinder } from './connections';
import { isWildcard, type HostRule } from './kinds/kind';
import { placedName, type Workload } from './model';
import { Network } from './network';
import { namespacePeer, type Policy, type PolicyRule } from './policy';
import { podTemplateOf } from './read-parts';
import { AddressSet } from './sets/address-set';
import { HostSet } from './sets/host-set';
import { PortSet } from './sets/port-set';

// The proxy back end: a Squid that tunnels to listed hosts and to nothing else. Its config never holds free text.

const [FOLDER, FILE] = ['/etc/egress-proxy', 'squid.conf'];

/** How the proxy's pod runs Squid. */
export const SQUID = {
  appName: 'openclaw-egress-proxy',
  port: 3128,
  folder: FOLDER,
  file: FILE,
  command: ['squid', '-N', '-d1', '-f', `${FOLDER}/${FILE}`],
  /** Squid reads its config only when it starts, so a new one must change the pod. */
  digestAnnotation: 'cdk8s-openclaw/config-sha256',
} as const;

export const proxyNameOf = (instance: string): string => `${instance}-egress`;

export const proxyUrl = ({ name, namespace }: Pick<Workload, 'name' | 'namespace'>): string =>
  `http://${proxyNameOf(name)}.${namespace}.svc:${SQUID.port}`;

interface SquidConfig {
  readonly port: number;
  /** Their ports are TCP. */
  readonly rules: readonly Pick<HostRule, 'hosts' | 'ports'>[];
  /** A listed name with any address among these is refused. */
  readonly refused: AddressSet;
}

/** These let Squid run as any user, on a read-only root file system, in little memory. */
const SETTINGS = `cache deny all
pid_filename none
access_log stdio:/dev/stdout
cache_log /dev/null
netdb_filename none
pinger_enable off
max_filedescriptors 4096
shutdown_lifetime 1 second
visible_hostname egress-proxy`;

const ONE_LABEL = String.raw`[a-z0-9_-]+\.`;
const ANY_LABELS = `(${ONE_LABEL})+`;

/** A wildcard becomes a regular expression, since Squid's own `.example.com` also matches the domain itself. */
function expressionFor(host: string): string {
  const domain = domainOf(host);
  const wildcards = host.slice(0, -domain.length);
  return `^${wildcards === '**.' ? ANY_LABELS : wildcards.replaceAll('*.', ONE_LABEL)}${domain.replaceAll('.', '\\.')}$`;
}

const hostFor = (expression: string): string =>
  expression.slice(1, -1).replace(ANY_LABELS, '**.').replaceAll(ONE_LABEL, '*.').replaceAll('\\.', '.');

/**
 * Without `-n`, an address whose reverse lookup gives a listed name would get through.
 * `refused` comes last, since it looks the name up, and a lookup of an unlisted name could carry data out.
 */
function ruleLines({ hosts, ports }: SquidConfig['rules'][number], index: number): string[] {
  const [names, patterns] = [hosts.filter((host) => !isWildcard(host)), hosts.filter(isWildcard)];
  const lists = Object.entries({ names, patterns }).filter(([, list]) => list.length > 0);
  return [
    ...names.map((name) => `acl names_${index} dstdomain -n ${name}`),
    ...patterns.map((pattern) => `acl patterns_${index} dstdom_regex -n ${expressionFor(pattern)}`),
    ...ports.toJSON().TCP.map(([first, last]) => `acl ports_${index} port ${first}${last > first ? `-${last}` : ''}`),
    ...lists.map(([list]) => `http_access allow tunnel ports_${index} ${list}_${index} !refused`),
  ];
}

export function writeSquidConfig({ port, rules, refused }: SquidConfig): string {
  const paragraphs = [
    [`http_port ${port}`, SETTINGS],
    ['acl tunnel method CONNECT', ...refused.cidrs().map((cidr) => `acl refused dst ${cidr}`)],
    ...rules.map(ruleLines),
    ['http_access deny all'],
  ];
  return paragraphs.map((lines) => `${lines.join('\n')}\n`).join('\n');
}

function portsIn(text: string): PortSet {
  const [first = 0, last = first] = text.split('-').map(Number);
  return isPortNumber(first) && isPortNumber(last) && first <= last ? PortSet.of('TCP', first, last) : PortSet.NONE;
}

/** The inverse of `writeSquidConfig`. Undefined for any other text, since one more directive can allow anything. */
export function readSquidConfig(text: string): SquidConfig | undefined {
  const acls = [...text.matchAll(/^acl ([a-z]+)(?:_(\d+))? .* (\S+)$/gm)].map(([, list, rule, value = '']) => ({
    list,
    rule,
    value,
  }));
  const valuesOf = (some: typeof acls, wanted: string): string[] =>
    some.filter(({ list }) => list === wanted).map(({ value }) => value);
  const ofRules = acls.filter(({ rule }) => rule !== undefined);
  const config = {
    port: Number(/^http_port (\d+)$/m.exec(text)?.[1]),
    rules: [...groupBy(ofRules, ({ rule }) => rule).values()].map((own) => ({
      hosts: [...valuesOf(own, 'names'), ...valuesOf(own, 'patterns').map(hostFor)].filter(isHostName),
      ports: PortSet.unionOf(valuesOf(own, 'ports').map(portsIn)),
    })),
    refused: AddressSet.ofCidrs(valuesOf(acls, 'refused').filter((cidr) => parseCidr(cidr))),
  };
  return writeSquidConfig(config) === text ? config : undefined;
}

/** Whether it is the Deployment, the Service or the ConfigMap of a proxy. */
export const isOfProxy = ({ metadata }: KubeObject): boolean => metadata.labels?.[NAME_LABEL] === SQUID.appName;

const isProxyDeployment = (object: KubeObject): boolean =>
  object.kind === 'Deployment' && textAt(podTemplateOf(object), ['metadata', 'labels', NAME_LABEL]) === SQUID.appName;

/** The ConfigMap that Squid takes its config from. Undefined if the pod has been changed so that it may take another. */
export function configMapOf(deployment: KubeObject): string | undefined {
  const pod = podTemplateOf(deployment);
  const [container, ...others] = listAt(pod, ['spec', 'containers']);
  const commandLine = [...listAt(container, ['command']), ...listAt(container, ['args'])];
  if (others.length > 0 || JSON.stringify(commandLine) !== JSON.stringify(SQUID.command)) return undefined;
  const [mount, ...nested] = listAt(container, ['volumeMounts']).filter((each) =>
    textAt(each, ['mountPath'])?.startsWith(SQUID.folder),
  );
  if (nested.length > 0 || textAt(mount, ['mountPath']) !== SQUID.folder) return undefined;
  const volume = listAt(pod, ['spec', 'volumes']).find((each) => textAt(each, ['name']) === textAt(mount, ['name']));
  return valueAt(volume, ['configMap', 'items']) ? undefined : textAt(volume, ['configMap', 'name']);
}

/** The hosts that a config lists and that the proxy itself may reach. One that cannot be read may allow anything. */
function passedOn(network: Network, proxy: Workload, config: SquidConfig | undefined, origin: Origin): PolicyRule[] {
  if (!config)
    return [{ name: 'egress[0]', peers: [], unknownPeers: 'anywhere', ports: 'all', origin: () => origin() }];
  return config.rules.flatMap(({ hosts, ports }, index) =>
    hosts.map((host) => ({
      name: `egress[${index}]`,
      peers: [{ host }],
      ports: policyPorts(ports.intersect(network.portsBetween(proxy, HostSet.of(host)))),
      origin: () => origin('data', SQUID.file, index),
    })),
  );
}

/** The same network, with a `bypass` policy for each client of a proxy that lets it reach the proxy's hosts. */
export function throughProxies(
  network: Network,
  objects: readonly KubeObject[],
  originOf: (object: KubeObject) => Origin,
): Network {
  const deployments = objects.filter(isProxyDeployment);
  if (deployments.length === 0) return network;
  const finder = new PeerFinder(network);
  const configMaps = new Map(objects.filter(({ kind }) => kind === 'ConfigMap').map((map) => [placedName(map), map]));
  const bypasses = deployments.flatMap((deployment): Policy[] => {
    const [proxy] = network.find(placedName(deployment));
    if (!proxy) return [];
    const configMap = configMaps.get(`${proxy.namespace}/${configMapOf(deployment) ?? ''}`);
    const config = readSquidConfig(textAt(configMap, ['data', SQUID.file]) ?? '');
    const object = configMap ?? deployment;
    const origin = originOf(object);
    const allowlist = { metadata: object.metadata, egress: passedOn(network, proxy, config, origin), origin, object };
    const port = { protocol: 'TCP', port: config?.port ?? SQUID.port } as const;
    return [...new Set(finder.candidates(proxy, 'ingress').flat())]
      .filter((client) => client !== proxy && network.portsBetween(client, proxy).has(port))
      .map(({ namespace, labels }) => ({
        ...allowlist,
        ...(namespace !== proxy.namespace && namespacePeer(namespace)),
        podSelector: { matchLabels: labels },
        tier: 'bypass',
      }));
  });
  return new Network({ ...network.parts, policies: [...network.parts.policies, ...bypasses] });
}
