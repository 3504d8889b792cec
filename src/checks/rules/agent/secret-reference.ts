import { LIMITS } from '../../../data/findings/limits';
import { isWithin, type Path } from '../../../data/findings/place';
import { isList } from '../../../data/values';
import { isReferenceWithoutProvider, TOKEN_PATH } from '../../../operator/agent';
import { agentRule } from './agent-config';
import { isTokenReplaced } from './gateway-token-replaced';

function referencesIn(value: unknown, path: Path): Path[] {
  if (typeof value !== 'object' || value === null || path.length > LIMITS.depth) return [];
  if (isReferenceWithoutProvider(value)) return [path];
  const entries = isList(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, child]) => referencesIn(child, [...path, step]));
}

export const secretReference = agentRule({
  id: 'secret-reference',
  severity: 'error',
  description:
    "A secret reference in the agent's config has no `provider`, so the agent exits as it starts. It is a warning in the `config` of a plugin or a skill, which may mean something else by those keys.",
  check({ config, flag }) {
    for (const path of referencesIn(config.value, [])) {
      if (isWithin(path, TOKEN_PATH) && isTokenReplaced(config)) continue;
      flag(
        path,
        'is a secret reference with no provider, which the agent refuses. Add provider: default, or the name of one of secrets.providers.',
        path[1] === 'entries' && path[3] === 'config' ? 'warning' : 'error',
      );
    }
  },
});
