import type { EnvVar } from '../../../imports/k8s';
import type { Located, Path, Place } from '../../data/findings/place';
import { isData, valueAt, type Data } from '../../data/values';
import { isHostName } from '../../kube/schema/network-constraints';

/** A setting that makes the pod call out. */
export interface Cause {
  /** As a reviewer finds it: `spec.config.raw.channels.slack`. */
  readonly setting: string;
  readonly place: Place;
}

/** What an instance's pod calls outside the cluster, over TCP, for one of its settings. */
export interface Call extends Cause {
  /** As a message names it. */
  readonly service: string;
  /** Empty where only the user can say. */
  readonly hosts: readonly string[];
  readonly port: number;
  /** How a setting could tell the hosts, where they are not known. */
  readonly howToTell?: string | undefined;
  /** What happens when it fails, where that is more than a feature that does not work. */
  readonly otherwise?: string;
  /** The host is in a URL that the user wrote, and is not just implied. */
  readonly isWritten?: boolean | undefined;
  /** Why it cannot go through a proxy at all. */
  readonly neverProxied?: string | undefined;
  /** What is still to be set before it uses the proxy at a URL. */
  readonly proxyFix?: ((url: string) => string) | undefined;
}

export interface Variable extends Cause, Pick<EnvVar, 'name' | 'value'> {}

/** What the agent's own calls follow from. */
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

export const callTo = (
  { setting, place }: Cause,
  service: string,
  hosts: readonly string[],
  howToTell?: string,
): Call => ({
  setting,
  place,
  service,
  hosts,
  port: HTTPS_PORT,
  howToTell,
});

export const variableNamed = ({ variables }: AgentSettings, ...names: string[]): Variable | undefined =>
  variables.find(({ name }) => names.includes(name));

/** The blocks of a map in the agent's config, less those that are switched off. */
export function blocksAt({ config }: AgentSettings, path: Path): [string, Data][] {
  const map = valueAt(config.value, path);
  return Object.entries(isData(map) ? map : {}).flatMap(([key, block]): [string, Data][] =>
    isData(block) && block.enabled !== false ? [[key, block]] : [],
  );
}

/** A call to a URL, unless that is an address or inside the cluster, where other peers than hosts apply. */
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
