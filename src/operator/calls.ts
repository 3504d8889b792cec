import type { EnvVar } from '../../imports/k8s';
import type { InstanceSpec } from '../../imports/openclaw';
import { formatPath, type Located, type Origin, type Path, type Place } from '../data/findings/place';
import { quote } from '../data/findings/wording';
import { isData, isList, textAt, valueAt, type Data } from '../data/values';
import { isDnsLabel, isPortNumber } from '../kube/names';
import { isHostName } from '../kube/schema/constraints';
import { downloadsOf } from './pod/downloads';

/** A setting that makes the pod call out. */
interface Cause {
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
interface AgentSettings {
  readonly variables: readonly Variable[];
  readonly config: Located<Data> & { readonly nameOf: (path: Path) => string };
}

export const HTTPS_PORT = 443;

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'ws:': 80 };

const causeAt = ({ config }: AgentSettings, path: Path): Cause => ({
  setting: config.nameOf(path),
  place: config.origin(...path),
});

function callTo({ setting, place }: Cause, service: string, hosts: readonly string[], howToTell?: string): Call {
  return { setting, place, service, hosts, port: HTTPS_PORT, howToTell };
}

const variableNamed = ({ variables }: AgentSettings, ...names: string[]): Variable | undefined =>
  variables.find(({ name }) => names.includes(name));

/** The blocks of a map in the agent's config, less those that are switched off. */
function blocksAt({ config }: AgentSettings, path: Path): [string, Data][] {
  const map = valueAt(config.value, path);
  return Object.entries(isData(map) ? map : {}).flatMap(([key, block]): [string, Data][] =>
    isData(block) && block.enabled !== false ? [[key, block]] : [],
  );
}

/** The call to a URL. An IP address or a name inside the cluster gives none, since a `host` peer cannot name it. */
function callsToUrl(cause: Cause, service: string, written: string | undefined, settings: AgentSettings): Call[] {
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

/** By the id that stands before the slash in a model's name. Each variable is `PREFIX_API_KEY` or `PREFIX_BASE_URL`. */
const PROVIDERS: ReadonlyMap<string, { readonly host: string; readonly prefixes: readonly string[] }> = new Map(
  Object.entries({
    anthropic: { host: 'api.anthropic.com', prefixes: ['ANTHROPIC'] },
    openai: { host: 'api.openai.com', prefixes: ['OPENAI'] },
    google: { host: 'generativelanguage.googleapis.com', prefixes: ['GEMINI', 'GOOGLE'] },
    openrouter: { host: 'openrouter.ai', prefixes: ['OPENROUTER'] },
    xai: { host: 'api.x.ai', prefixes: ['XAI'] },
    together: { host: 'api.together.xyz', prefixes: ['TOGETHER'] },
    mistral: { host: 'api.mistral.ai', prefixes: ['MISTRAL'] },
    groq: { host: 'api.groq.com', prefixes: ['GROQ'] },
    deepseek: { host: 'api.deepseek.com', prefixes: ['DEEPSEEK'] },
    cohere: { host: 'api.cohere.ai', prefixes: ['COHERE'] },
    fireworks: { host: 'api.fireworks.ai', prefixes: ['FIREWORKS'] },
  }),
);

const BEDROCK = 'amazon-bedrock';
/** Without a base URL, these run in the pod. */
const LOCAL_PROVIDERS = ['ollama'];
const PROVIDERS_PATH = ['models', 'providers'];

type Mention = readonly [provider: string, cause: Cause];

function providerOf(variable: string, suffix: string): string | undefined {
  return [...PROVIDERS].find(([, { prefixes }]) => prefixes.some((prefix) => variable === prefix + suffix))?.[0];
}

/** Each `provider/model` in a setting for a model, at any depth. */
function modelsBelow(value: unknown, path: Path, isModel = false): [name: string, path: Path][] {
  if (typeof value === 'string') return isModel && value.includes('/') ? [[value, path]] : [];
  if (isList(value)) return value.flatMap((item, index) => modelsBelow(item, [...path, index], isModel));
  if (!isData(value)) return [];
  return Object.entries(value).flatMap(([key, child]) =>
    path.at(-1) === 'models'
      ? modelsBelow(key, [...path, key], true)
      : modelsBelow(child, [...path, key], isModel || /model$/i.test(key)),
  );
}

function mentionsIn(settings: AgentSettings): Mention[] {
  const { variables, config } = settings;
  return [
    ...modelsBelow(config.value.agents, ['agents']).map(([name, path]): Mention => [
      name.slice(0, name.indexOf('/')),
      causeAt(settings, path),
    ]),
    ...blocksAt(settings, PROVIDERS_PATH).map(([id]): Mention => [id, causeAt(settings, [...PROVIDERS_PATH, id])]),
    ...blocksAt(settings, ['auth', 'profiles']).flatMap(([name, { provider }]): Mention[] =>
      typeof provider === 'string' ? [[provider, causeAt(settings, ['auth', 'profiles', name, 'provider'])]] : [],
    ),
    ...variables.flatMap((variable): Mention[] => {
      const id = providerOf(variable.name, '_API_KEY');
      return id === undefined ? [] : [[id, variable]];
    }),
  ];
}

function callsToProvider([id, cause]: Mention, settings: AgentSettings): Call[] {
  const [service, urlPath] = [`the provider ${isDnsLabel(id) ? id : quote(id)}`, [...PROVIDERS_PATH, id, 'baseUrl']];
  const baseUrl = textAt(settings.config.value, urlPath);
  if (baseUrl !== undefined) return callsToUrl(causeAt(settings, urlPath), service, baseUrl, settings);
  if (LOCAL_PROVIDERS.includes(id)) return [];
  if (id === BEDROCK) {
    const region = variableNamed(settings, 'AWS_REGION', 'AWS_DEFAULT_REGION')?.value ?? '';
    const hosts = isDnsLabel(region) ? [`bedrock-runtime.${region}.amazonaws.com`] : [];
    return [callTo(cause, service, hosts, 'set AWS_REGION in spec.env')];
  }
  const host = PROVIDERS.get(id)?.host;
  return [
    callTo(cause, service, host === undefined ? [] : [host], 'give the provider a baseUrl under models.providers'),
  ];
}

/** The calls that variables imply: to a provider's base URL, and to the unknown service of any other API key. */
function callsForVariables(settings: AgentSettings): Call[] {
  const providers = JSON.stringify(valueAt(settings.config.value, PROVIDERS_PATH) ?? {});
  return settings.variables.flatMap((variable) => {
    const { name, value } = variable;
    if (name === 'AZURE_OPENAI_ENDPOINT' || providerOf(name, '_BASE_URL'))
      return callsToUrl(variable, 'a model provider', value, settings);
    const isAccountedFor =
      providerOf(name, '_API_KEY') !== undefined ||
      providers.includes(name) ||
      LOCAL_PROVIDERS.some((id) => name.startsWith(id.toUpperCase())) ||
      (name === 'AZURE_OPENAI_API_KEY' && variableNamed(settings, 'AZURE_OPENAI_ENDPOINT'));
    return /^\w+_API_KEY$/.test(name) && !isAccountedFor ? [callTo(variable, 'the service of that key', [])] : [];
  });
}

/** The calls to model providers, each put down to the first setting that names it. Undefined if none is named. */
function providerCalls(settings: AgentSettings): Call[] | undefined {
  const mentions = mentionsIn(settings).filter(
    ([id], index, all) => all.findIndex(([other]) => other === id) === index,
  );
  const calls = [...mentions.flatMap((mention) => callsToProvider(mention, settings)), ...callsForVariables(settings)];
  return mentions.length > 0 || calls.length > 0 ? calls : undefined;
}

interface Channel {
  /** The hosts that it calls unless it is given a URL. */
  readonly hosts?: readonly string[];
  /** The variable that turns it on without any config. */
  readonly token?: string;
  /** It ignores the proxy variables, and takes a `proxy` key of its own. */
  readonly hasOwnProxy?: true;
}

// Discord's gateway and CDN and web.whatsapp.com are the services' usual hosts, and were not seen in the agent's package.
const CHANNELS: ReadonlyMap<string, Channel> = new Map(
  Object.entries({
    telegram: { hosts: ['api.telegram.org'], token: 'TELEGRAM_BOT_TOKEN' },
    discord: {
      hosts: ['discord.com', 'gateway.discord.gg', 'cdn.discordapp.com'],
      token: 'DISCORD_BOT_TOKEN',
      hasOwnProxy: true,
    },
    slack: { hosts: ['slack.com', '*.slack.com'], token: 'SLACK_BOT_TOKEN' },
    whatsapp: { hosts: ['web.whatsapp.com', '*.whatsapp.net'] },
    matrix: { hasOwnProxy: true },
  }),
);

/** Keys of `channels` that do not name a channel. */
const SHARED_SETTINGS = ['defaults', 'modelByChannel'];
const URL_KEYS = ['homeserver', 'baseUrl', 'serverUrl', 'apiRoot'];
const IRC_TLS_PORT = 6697;

function ircCalls(cause: Cause, { host, port }: Data): Call[] {
  const hosts =
    typeof host === 'string' && isHostName(host.toLowerCase()) && !host.includes('*') ? [host.toLowerCase()] : [];
  const call = callTo(cause, 'its IRC server', hosts, "set the channel's host");
  return [
    {
      ...call,
      port: typeof port === 'number' && isPortNumber(port) ? port : IRC_TLS_PORT,
      neverProxied: 'IRC knows no proxy',
    },
  ];
}

/** An account takes what it does not set from its channel. */
function accountCalls(name: string, paths: readonly [own: Path, ...Path[]], settings: AgentSettings): Call[] {
  const [cause, service] = [causeAt(settings, paths[0]), 'that channel'];
  const { value } = settings.config;
  if (name === 'irc')
    return ircCalls(cause, Object.assign({}, ...paths.map((path) => valueAt(value, path)).reverse()) as Data);
  const urlPath = paths.flatMap((path) => URL_KEYS.map((key) => [...path, key])).find((path) => textAt(value, path));
  return urlPath
    ? callsToUrl(causeAt(settings, urlPath), service, textAt(value, urlPath), settings)
    : [callTo(cause, service, CHANNELS.get(name)?.hosts ?? [])];
}

function withProxyFix(name: string, calls: Call[], settings: AgentSettings): Call[] {
  const path = ['channels', name, 'proxy'];
  if (!CHANNELS.get(name)?.hasOwnProxy || valueAt(settings.config.value, path)) return calls;
  return calls.map((call) => ({
    ...call,
    proxyFix: (url) => `Set channels.${name}.proxy to ${url} in the agent's config.`,
  }));
}

function channelCalls(settings: AgentSettings): Call[] {
  const configured = blocksAt(settings, ['channels']).flatMap(([name]) => {
    if (SHARED_SETTINGS.includes(name)) return [];
    const path = ['channels', name];
    const accounts = blocksAt(settings, [...path, 'accounts']).map(([id]) => [...path, 'accounts', id]);
    const calls =
      accounts.length > 0
        ? accounts.flatMap((account) => accountCalls(name, [account, path], settings))
        : accountCalls(name, [path], settings);
    return withProxyFix(name, calls, settings);
  });
  const byToken = [...CHANNELS].flatMap(([name, { hosts = [], token = '' }]) => {
    const variable = valueAt(settings.config.value, ['channels', name]) === undefined && variableNamed(settings, token);
    return variable ? withProxyFix(name, [callTo(variable, 'that channel', hosts)], settings) : [];
  });
  return [...configured, ...byToken];
}

/** An instance as the operator will see it, with the agent's config where the render has that. */
interface Caller extends Pick<AgentSettings, 'variables'> {
  readonly spec: InstanceSpec;
  /** Takes a path that starts with `spec`. */
  readonly origin: Origin;
  readonly config: AgentSettings['config'] | undefined;
}

const causeIn = ({ origin }: Caller, ...path: string[]): Cause => ({
  setting: formatPath(['spec', ...path]),
  place: origin('spec', ...path),
});

/** The agent also makes these calls by default but works without them, so they count only where the config says `true`. */
const OPTIONAL_CALLS = [
  { path: ['update', 'checkOnStart'], service: 'the update check', host: 'telemetry.openclaw.ai' },
  { path: ['models', 'catalogRefresh', 'enabled'], service: 'the catalogue of models', host: 'catalog.openclaw.ai' },
];

const WEB_TOOLS = ['tools', 'web'];
const MCP_SERVERS = ['mcp', 'servers'];

function webCalls(settings: AgentSettings): Call[] {
  return blocksAt(settings, WEB_TOOLS).map(([tool, { useTrustedEnvProxy }]) => ({
    ...callTo(causeAt(settings, [...WEB_TOOLS, tool]), 'the sites that the tool visits', []),
    proxyFix:
      tool === 'fetch' && useTrustedEnvProxy !== true
        ? () => "Set tools.web.fetch.useTrustedEnvProxy to true in the agent's config."
        : undefined,
  }));
}

/** What the agent calls beside its models and channels. */
function toolCalls(settings: AgentSettings): Call[] {
  const { value } = settings.config;
  return [
    ...blocksAt(settings, MCP_SERVERS).flatMap(([name, server]) => {
      const url = textAt(server, ['url']);
      return url ? callsToUrl(causeAt(settings, [...MCP_SERVERS, name, 'url']), 'that MCP server', url, settings) : [];
    }),
    ...webCalls(settings),
    ...OPTIONAL_CALLS.filter(({ path }) => valueAt(value, path) === true).map(({ path, service, host }) =>
      callTo(causeAt(settings, path), service, [host]),
    ),
  ];
}

function agentCalls(caller: Caller): Call[] {
  const { spec, variables, origin } = caller;
  const config = caller.config ?? { value: {}, origin, nameOf: formatPath };
  const settings = { variables, config };
  const unknown = (): Call[] => {
    if (!caller.config || spec.ollama?.enabled) return [];
    const howToTell = 'name the model in spec.config.raw.agents.defaults.model.primary, as PROVIDER/MODEL';
    return [callTo(causeIn(caller, 'envFrom'), 'a model provider', [], howToTell)];
  };
  const elsewhere = (): Call =>
    callTo(causeIn(caller, 'config', 'configMapRef'), 'what that config names', [], 'add the ConfigMap to include');
  return [
    ...(providerCalls(settings) ?? unknown()),
    ...channelCalls(settings),
    ...toolCalls(settings),
    ...(caller.config ? [] : [elsewhere()]),
  ];
}

function downloadCalls({ spec, origin }: Caller): Call[] {
  return downloadsOf(spec).flatMap(({ path, container, sources, seesEnv, otherwise }) =>
    sources
      // A `host` peer cannot name a mirror inside the cluster.
      .filter(({ hosts }) => hosts.every(isHostName))
      .map(({ name, hosts, port, mirrorVariable, isMirror }) => ({
        setting: formatPath(path),
        place: origin(...path),
        service: name,
        hosts,
        port,
        otherwise,
        isWritten: isMirror && seesEnv,
        howToTell: seesEnv && mirrorVariable ? `write its URL as ${mirrorVariable} in spec.env` : undefined,
        neverProxied: seesEnv ? undefined : `the container ${container} does not get spec.env`,
      })),
  );
}

function browserCalls(caller: Caller): Call[] {
  const { enabled, extraArgs = [] } = caller.spec.chromium ?? {};
  if (!enabled) return [];
  const call = callTo(causeIn(caller, 'chromium', 'enabled'), 'the sites that the browser visits', []);
  const hasProxy = extraArgs.some((argument) => argument.startsWith('--proxy-server'));
  return [hasProxy ? call : { ...call, proxyFix: (url) => `Add --proxy-server=${url} to spec.chromium.extraArgs.` }];
}

/** All that an instance's settings make its pod call outside the cluster. Backups run in pods of their own. */
export function callsOf(caller: Caller): Call[] {
  return [...agentCalls(caller), ...downloadCalls(caller), ...browserCalls(caller)];
}
