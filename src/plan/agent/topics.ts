import type { Path } from '../../data/findings/place';

/** What a reviewer asks of a change to an agent. */
export interface Topic {
  /** Of its effects. */
  readonly id: string;
  readonly title: string;
  /** Matches a dotted key of the agent's config. */
  readonly config?: RegExp;
  /** Matches a dotted field of the instance. */
  readonly spec?: RegExp;
}

/** The end of the name of a key or a variable that says where calls go, or which certificates are trusted. */
export const DESTINATION =
  /(base_?url|api_?(base|root|url)|server_?url|endpoint|homeserver|proxy(_?url)?|\.url|ca_(certs|bundle)|ssl_cert_(file|dir)|tls_reject_unauthorized)$/i;

/** In the order in which they are shown. A key belongs to the first that matches it. */
export const TOPICS = {
  access: {
    id: 'agent-access',
    title: 'Who may talk to it',
    config:
      /^(gateway\.(auth|bind|trustedProxies|controlUi|http|tailscale)|accessGroups|bindings|session\.dmScope|hooks\.(enabled|token|mappings))\b|^channels\.([^.]+(\.enabled)?$|.*\b(dm|dmPolicy|groupPolicy|\w*[aA]llowFrom|allowBots|requireMention|users|roles)\b|[^.]+\.(groups|guilds|channels)\b(?!.*\b(tools|skills|systemPrompt)\b))/,
  },
  tools: {
    id: 'agent-tools',
    title: 'What it may run',
    config:
      /\b(tools|approvals|execApprovals|sandbox|elevatedDefault)\b|^(commands|mcp|browser|cron|hooks|gateway\.nodes)\b/,
    spec: /^spec\.selfConfigure\b/,
  },
  keys: {
    id: 'agent-destination',
    title: 'Where its keys are sent',
    config: new RegExp(`${DESTINATION.source}|^proxy\\b|^models\\.providers\\..*\\b(headers|request)\\b`, 'i'),
    spec: /^spec\.security\.caBundle\b/,
  },
  model: { id: 'agent-model', title: 'Its model', config: /\b(models?|\w+Model)\b/ },
  skills: {
    id: 'agent-skills',
    title: 'Its skills and plugins',
    config: /\b(skills|plugins)\b/,
    spec: /^spec\.(skills|plugins|workspace\.additionalWorkspaces\.\d+\.skills)$/,
  },
  version: { id: 'agent-downgrade', title: 'Its version' },
  prompts: { id: 'agent-prompt', title: 'Its prompts', config: /prompt\w*$|\bidentity\b/i },
  rest: { id: 'agent-config-changed', title: 'Its config' },
} as const satisfies Record<string, Topic>;

const IN_ORDER: readonly Topic[] = Object.values(TOPICS);

export const topicOf = (part: 'config' | 'spec', path: Path): Topic | undefined =>
  IN_ORDER.find((topic) => topic[part]?.test(path.join('.')));

export const rankOf = (topic: Topic): number => IN_ORDER.indexOf(topic);

/** The part of an effect that its topic gives. */
export const under = (topic: Topic, sentence: string): { id: string; rank: number; message: string } => ({
  id: topic.id,
  rank: rankOf(topic),
  message: `${topic.title}: ${sentence}.`,
});
