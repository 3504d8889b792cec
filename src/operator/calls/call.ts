import type { EnvVar } from '../../../imports/k8s';
import type { Located, Path, Place } from '../../data/findings/place';
import { isData, valueAt, type Data } from '../../data/values';
import { isHostName } from '../../kube/schema/network-constraints';

/** A setting that makes the pod call out. */
export interface Cause {
  /** Its name for a reviewer, such as `spec.config.raw.channels.slack`. */
  readonly setting: string;
  readonly place: Place;
}

/** What an instance's pod calls outside the cluster, over TCP, for one of its settings. */
export interface Call extends Cause {
  /** What messages call the other end. */
  readonly service: string;
  /** Empty if the settings do not tell. */
  readonly hosts: readonly string[];
  readonly port: number;
  /** What the user could set to make unknown hosts known. */
  readonly howToTell?: string | undefined;
  /** What happens if the call is blocked, where that is worse than one feature failing. */
  readonly otherwise?: string;
  /** The host is in a URL that the user wrote, and is not just implied. */
  readonly isWritten?: boolean | undefined;
  /** Why it cannot go through a proxy at all. */
  readonly neverProxied?: string | undefined;
  /** What the user must still set for this call to use the proxy at `url`. */
  readonly proxyFix?: ((url: string) => string) | undefined;
}

export interface Variable extends Cause, Pick<EnvVar, 'name' | 'value'> {}

/** The settings that decide what the agent itself calls. */
export interface AgentSettings {
  readonly variables: readonly Variable[];
  readonly config: Located<Data> & { readonly nameOf: (path: Path) => string };
}

export const HTTPS_PORT = 443;

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'ws:': 80 };

export const causeAt = ({ config }: AgentSettings, path: Path): Cause => ({
  setting: config.nameOf(path),
  place: config.origin(...path),
});

export function callTo({ setting, place }: Cause, service: string, hosts: readonly string[], howToTell?: string): Call {
  return { setting, place, service, hosts, port: HTTPS_PORT, howToTell };
}

export const variableNamed = ({ variables }: AgentSettings, ...names: string[]): Variable | undefined =>
  variables.find(({ name }) => names.includes(name));

/** The blocks of a map in the agent's config, less those that are switched off. */
export function blocksAt({ config }: AgentSettings, path: Path): [string, Data][] {
  const map = valueAt(config.value, path);
  return Object.entries(isData(map) ? map : {}).flatMap(([key, block]): [string, Data][] =>
    isData(block) && block.enabled !== false ? [[key, block]] : [],
  );
}

/** The call to a URL. An IP address or a name inside the cluster gives none, since a `host` peer cannot name it. */
export function callsToUrl(
  cause: Cause,
  service: string,
  written: string | undefined,
  settings: AgentSettings,
): Call[] {
  const text = written?.replace(/\$\{(\w+)}/g, (whole, name: string) => variableNamed(settings, name)?.value ?? whole);
  const url = text !== undefined && URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || /[$*]/.test(url.hostname))
    return [callTo(cause, service, [], 'write the URL there as plain text')];
  const [host, plainPort] = [url.hostname.replace(/\.$/, ''), DEFAULT_PORTS[url.protocol]];
  // Without TLS, `vllm.models` is a Service and its namespace.
  if (!isHostName(host) || (plainPort && host.split('.').length === 2)) return [];
  return [
    {
      ...callTo(cause, service, [host]),
      port: Number(url.port) || (plainPort ?? HTTPS_PORT),
      isWritten: text === written,
      neverProxied: plainPort ? 'the proxy carries only HTTPS' : undefined,
    },
  ];
}
