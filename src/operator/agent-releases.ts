import type { InstanceSpec } from '../../imports/openclaw';
import { agentVersionOf } from './agent';

// What differs between releases of the agent. The lists were read from each release's npm package.

export interface AgentRelease {
  readonly version: string;
  /** The top-level keys of its config. */
  readonly keys: readonly string[];
  /** The channels that it lacks until the plugin of that name is installed. */
  readonly pluginChannels: readonly string[];
  /** The models of each provider for which it learns no others. */
  readonly fixedModels: ReadonlyMap<string, readonly string[]>;
  /** Set if it was seen never to open Slack's socket while `HTTPS_PROXY` is set. */
  readonly hasNoProxiedSlackSocket?: true;
}

const words = (text: string): string[] => text.split(/\s+/);

const SHARED_KEYS = words(`$schema accessGroups acp agents approvals auth bindings broadcast browser channels commands
  cron diagnostics discovery env gateway hooks logging mcp memory messages meta models nodeHost plugins proxy secrets
  security session skills surfaces talk tools transcripts ui update wizard`);

const SHARED_PLUGIN_CHANNELS = words(`discord feishu googlechat line matrix msteams nextcloud-talk nostr slack
  synology-chat tlon twitch whatsapp zalo zalouser`);

export const AGENT_RELEASES: readonly AgentRelease[] = [
  {
    version: '2026.6.1',
    keys: [...SHARED_KEYS, ...words('audio canvasHost cli commitments crestodian media web')],
    pluginChannels: SHARED_PLUGIN_CHANNELS,
    fixedModels: new Map([['anthropic', words('claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-sonnet-4-6')]]),
  },
  {
    version: '2026.9.6',
    keys: [
      ...SHARED_KEYS,
      ...words('attachments cloudWorkers desktop telemetry tts worktreeAcceleration worktreeRoot'),
    ],
    pluginChannels: [...SHARED_PLUGIN_CHANNELS, ...words('buzz clickclack imessage irc mattermost raft signal sms')],
    fixedModels: new Map(),
    hasNoProxiedSlackSocket: true,
  },
];

/** Undefined unless the image's tag names one of these releases. */
export function agentReleaseOf(spec: InstanceSpec): AgentRelease | undefined {
  const wanted = agentVersionOf(spec);
  return AGENT_RELEASES.find(({ version }) => version === wanted);
}

/** For any other version, only what every release here lacks. */
export const pluginChannelsOf = (spec: InstanceSpec): readonly string[] =>
  agentReleaseOf(spec)?.pluginChannels ?? SHARED_PLUGIN_CHANNELS;

/** The providers that some release knows by name. Any other needs a `baseUrl` and `models`. */
export const BUILT_IN_PROVIDERS = words(`amazon-bedrock amazon-bedrock-mantle anthropic anthropic-vertex arcee
  azure-openai-responses byteplus byteplus-plan cerebras chutes claude-cli clawrouter cloudflare-ai-gateway codex comfy
  copilot-proxy dashscope deepinfra deepseek fal fireworks github-copilot gmi gmi-cloud gmicloud google
  google-antigravity google-gemini-cli google-vertex groq huggingface kilocode kimi kimi-coding litellm lmstudio meta
  microsoft-foundry minimax minimax-portal mistral modelstudio moonshot moonshot-ai moonshotai nvidia novita novita-ai
  novitaai ollama ollama-cloud openai opencode opencode-go openrouter qianfan qwen qwen-token-plan qwencloud sglang
  stepfun stepfun-plan synthetic tencent-tokenhub tencent-tokenplan together venice vercel-ai-gateway vllm volcengine
  volcengine-plan vydra x-ai xai xiaomi xiaomi-token-plan z-ai z.ai zai`);

/** From this version, the gateway answers 403 to a forwarded request whose sender is not in `trustedProxies`. */
export const REFUSES_UNTRUSTED_PROXIES_SINCE = '2026.8.1';

/** The agent was seen to use more than this while idle. */
export const IDLE_MEMORY = '600Mi';
