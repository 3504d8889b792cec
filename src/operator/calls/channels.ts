import type { Path } from '../../data/findings/place';
import { textAt, valueAt, type Data } from '../../data/values';
import { isPortNumber } from '../../kube/names';
import { isHostName } from '../../kube/schema/network-constraints';
import {
  blocksAt,
  callsToUrl,
  callTo,
  causeAt,
  variableNamed,
  type AgentSettings,
  type Call,
  type Cause,
} from './call';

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

export function channelCalls(settings: AgentSettings): Call[] {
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
