import type { Path } from '../../../data/findings/place';
import { isData, textsAt, valueAt } from '../../../data/values';
import { pluginChannelsOf } from '../../../operator/agent-releases';
import { runsCommandsUnasked } from '../../../operator/agent-tools';
import type { Rule } from '../../rule';
import { agentRule, mayComeFromElsewhere, switchedOn, type Agent } from './agent-config';

// Whether a channel runs, and who may write to the agent through it.

/** The paths of an account of a channel, and then of the channel, from which it takes what it does not set. */
export type Account = readonly Path[];

export function accountsOf(agent: Agent, channel: string): Account[] {
  const path = ['channels', channel];
  return [[path], ...switchedOn(agent, [...path, 'accounts']).map((id) => [[...path, 'accounts', id], path])];
}

/** The setting that holds for an account. It may have several spellings. */
export function settingOf({ config }: Agent, account: Account, ...spellings: Path[]): { path: Path; value: unknown } {
  const paths = account.flatMap((holder) => spellings.map((spelling) => [...holder, ...spelling]));
  const path = paths.find((each) => valueAt(config.value, each) !== undefined) ?? paths[0] ?? [];
  return { path, value: valueAt(config.value, path) };
}

const allAccounts = (agent: Agent): Account[] =>
  switchedOn(agent, ['channels']).flatMap((channel) => accountsOf(agent, channel));

/** Slack and Discord also take these two keys below `dm`. */
function directMessages(agent: Agent, account: Account): { path: Path; policy: unknown; admitsAll: boolean } {
  const { path, value: policy } = settingOf(agent, account, ['dmPolicy'], ['dm', 'policy']);
  const senders = settingOf(agent, account, ['allowFrom'], ['dm', 'allowFrom']);
  return { path, policy, admitsAll: textsAt(agent.config.value, senders.path).includes('*') };
}

function checkPlugin(agent: Agent, channel: string): void {
  const { instance, config, flag } = agent;
  const [path, entry] = [
    ['channels', channel],
    ['plugins', 'entries', channel, 'enabled'],
  ];
  const outcome = 'so the agent is ready without this channel';
  const enable = `plugins.entries.${channel}.enabled to true in the agent's config`;
  const isEnabled = valueAt(config.value, entry);
  const isSwitchedOff =
    isEnabled === false ||
    valueAt(config.value, ['plugins', 'enabled']) === false ||
    textsAt(config.value, ['plugins', 'deny']).includes(channel);
  if (isSwitchedOff) {
    flag(
      path,
      `needs the plugin ${channel}, which plugins switches off, ${outcome}. Switch it on, or the channel off.`,
    );
  } else if (!pluginChannelsOf(instance.spec).includes(channel)) {
    return;
  } else if (!instance.spec.plugins?.some((name) => name.split(/[:/@]/).includes(channel))) {
    flag(
      path,
      `needs a plugin that the agent does not ship, ${outcome}. Add npm:@openclaw/${channel} to spec.plugins, and set ${enable}.`,
    );
  } else if (isEnabled === undefined && !mayComeFromElsewhere(agent, entry)) {
    flag(
      path,
      `needs its plugin switched on. The installer does that in the config, which the operator then writes over, ${outcome}. Set ${enable}.`,
    );
  }
}

const READS_KEYS =
  "and the agent runs commands unasked, so a stranger's message can read its keys. Name who may write, or set tools.exec.mode to ask, or add exec to tools.deny.";

export const CHANNEL_RULES: readonly Rule[] = [
  agentRule({
    id: 'open-channel',
    severity: 'error',
    description:
      'Anyone can write to a channel, by `*` in `allowFrom` or by `groupPolicy: open`, and the agent runs commands with no approval, as it does by default. Waive it if everyone who can reach that channel is trusted with its keys.',
    check(agent) {
      const accounts = allAccounts(agent);
      if (accounts.length === 0 || !runsCommandsUnasked(agent.config.value)) return;
      for (const account of accounts) {
        const { path, policy, admitsAll } = directMessages(agent, account);
        if (admitsAll && policy !== 'disabled') agent.flag(path, `admits anyone, with * in allowFrom, ${READS_KEYS}`);
        const groups = settingOf(agent, account, ['groupPolicy']);
        if (groups.value === 'open') agent.flag(groups.path, `admits every member of any group, ${READS_KEYS}`);
      }
    },
  }),
  agentRule({
    id: 'dead-channel',
    severity: 'warning',
    description:
      'A channel gets no messages, and the agent is ready all the same. Its plugin is not in `spec.plugins`, or is not switched on, or its `dmPolicy` is `open` without `*` in `allowFrom`. Waive it if your own image has the plugin.',
    misses: ['plugins'],
    check(agent) {
      for (const channel of switchedOn(agent, ['channels'])) checkPlugin(agent, channel);
      for (const account of allAccounts(agent)) {
        const { path, policy, admitsAll } = directMessages(agent, account);
        // A channel's own keys are only defaults where it has accounts.
        const isDefault = account.length === 1 && isData(settingOf(agent, account, ['accounts']).value);
        if (policy !== 'open' || admitsAll || isDefault) continue;
        agent.flag(
          path,
          'is open and allowFrom lacks *, so the agent drops direct messages, or exits. Set it to allowlist, and name who may write in allowFrom.',
        );
      }
    },
  }),
];
