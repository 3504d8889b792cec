import type { InstanceSpec } from '../../../imports/openclaw';
import { formatPath, type Origin } from '../../data/findings/place';
import { isHostName } from '../../kube/schema/host-constraints';
import { downloadsOf } from '../pod/downloads';
import { callTo, type AgentSettings, type Call, type Cause } from './call';
import { channelCalls } from './channels';
import { providerCalls } from './providers';
import { toolCalls } from './tools';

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
      // A mirror inside the cluster is reached by other peers than hosts.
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
