import type { InstanceSpec } from '../../../imports/openclaw';
import { formatPath, type Origin } from '../../data/findings/place';
import { textAt, valueAt } from '../../data/values';
import { isHostName } from '../../kube/schema/network-constraints';
import { downloadsOf } from '../pod/downloads';
import { blocksAt, callsToUrl, callTo, causeAt, type AgentSettings, type Call, type Cause } from './call';
import { channelCalls } from './channels';
import { providerCalls } from './providers';

/** An instance as the operator will see it, with the agent's config where the render has that. */
export interface Caller extends Pick<AgentSettings, 'variables'> {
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
