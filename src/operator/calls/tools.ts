import { textAt, valueAt } from '../../data/values';
import { blocksAt, callsToUrl, callTo, causeAt, type AgentSettings, type Call } from './call';

/** The agent also makes these calls by default and works without them, so only a written `true` asks for them. */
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
export function toolCalls(settings: AgentSettings): Call[] {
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
