import { didYouMean } from '../../../data/findings/suggest';
import { series } from '../../../data/findings/wording';
import { isData, valueAt } from '../../../data/values';
import { INCLUDE_KEY } from '../../../operator/agent';
import { agentRule, mayComeFromElsewhere, type Agent } from './agent-config';

const keysAt = (root: unknown, path: readonly string[]): string[] => {
  const map = valueAt(root, path);
  return isData(map) ? Object.keys(map).filter((key) => key !== INCLUDE_KEY) : [];
};

function checkChannels({ instance, config, flag }: Agent, known: readonly string[]): void {
  for (const channel of keysAt(config.value, ['channels']).filter((key) => !known.includes(key))) {
    const guess = didYouMean(channel, known);
    if (!guess && instance.spec.plugins?.length) continue;
    flag(
      ['channels', channel],
      `is not a channel in this agent's schema, and the agent exits unless a plugin brings it.${guess || ' Add that plugin to spec.plugins, or remove it.'}`,
    );
  }
}

/** The schema lists no providers. Many are named for the plugin that brings them, as `google-vertex` is for `google`. */
function checkProviders(agent: Agent, plugins: readonly string[]): void {
  for (const provider of keysAt(agent.config.value, ['models', 'providers'])) {
    const path = ['models', 'providers', provider];
    const missing = ['baseUrl', 'models'].filter(
      (key) =>
        valueAt(agent.config.value, [...path, key]) === undefined && !mayComeFromElsewhere(agent, [...path, key]),
    );
    if (missing.length === 0 || plugins.some((plugin) => `${provider}-`.startsWith(`${plugin}-`))) continue;
    agent.flag(
      path,
      `has no ${series(missing, 'or')}. That is fine for a provider that the agent knows by name. For one of your own, the agent exits: add what is missing.`,
      'info',
    );
  }
}

export const unknownIntegration = agentRule({
  id: 'unknown-integration',
  severity: 'warning',
  description:
    'The schema that `agentSchema` names passes two things that the agent refuses: a channel that no plugin brings, and a model provider of your own without `baseUrl` and `models`. The second is an info, since the schema does not say which providers the agent knows by name.',
  check(agent) {
    const schema = agent.instance.configSchema;
    if (!schema) return;
    // A schema that is closed here has reported them already.
    if (valueAt(schema, ['properties', 'channels', 'additionalProperties']) === true)
      checkChannels(agent, keysAt(schema, ['properties', 'channels', 'properties']));
    checkProviders(agent, keysAt(schema, ['properties', 'plugins', 'properties', 'entries', 'properties']));
  },
});
