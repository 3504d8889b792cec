import type { AgentConfig } from '../../../config/agent-config';
import { isWithin, type Path } from '../../../data/findings/place';
import { LIMITS } from '../../../data/limits';
import { isData, isList, valueAt } from '../../../data/values';
import {
  AUTH_MODE_PATH,
  getsOperatorToken,
  holdsVariable,
  isReferenceWithoutProvider,
  TOKEN_PATH,
} from '../../../operator/agent';
import type { Rule } from '../../rule';
import { agentRule, mayComeFromElsewhere, variableOf, type Agent } from './agent-config';
import { bindMode } from './gateway';

// The gateway's login, and the references to secrets in the agent's config.

const TOKEN_VARIABLE = 'OPENCLAW_GATEWAY_TOKEN';
const USER_HEADER_PATH = ['gateway', 'auth', 'trustedProxy', 'userHeader'];
const BESIDE_PROXY = 'is set beside gateway.auth.mode: trusted-proxy, and the agent refuses to start with both.';

function checkTrustedProxy(agent: Agent): void {
  const { config, flag, flagAt } = agent;
  const token = valueAt(config.value, TOKEN_PATH);
  const variable = variableOf(agent.instance, agent.context, TOKEN_VARIABLE);
  // A reference or a variable may turn out to hold nothing.
  const isSure = typeof token === 'string' && !holdsVariable(token);
  if (token) flag(TOKEN_PATH, `${BESIDE_PROXY} Remove one.`, isSure ? 'error' : 'warning');
  if (variable) {
    if (variable.value.value || variable.value.valueFrom)
      flagAt(variable.origin(), `${TOKEN_VARIABLE} ${BESIDE_PROXY} Remove one.`);
  } else if (!config.isJson) {
    flag(
      AUTH_MODE_PATH,
      `is trusted-proxy, which the operator sees only in plain JSON. It would set ${TOKEN_VARIABLE}, and the agent refuses to start with both. Write the text as JSON.`,
    );
  }
  if (!valueAt(config.value, USER_HEADER_PATH) && !mayComeFromElsewhere(agent, USER_HEADER_PATH)) {
    flag(
      USER_HEADER_PATH,
      'is missing, and the agent refuses to start under trusted-proxy without it. Name the header in which your proxy passes the user.',
    );
  }
}

const gatewayAuth = agentRule({
  id: 'gateway-auth',
  severity: 'error',
  description: `The agent refuses to start with \`gateway.auth.mode: trusted-proxy\` beside a token (\`gateway.auth.token\` or \`${TOKEN_VARIABLE}\`) or without a \`userHeader\`, and with \`mode: none\` on any address but loopback. A token that comes through \`envFrom\` cannot be seen here.`,
  check(agent) {
    const mode = valueAt(agent.config.value, AUTH_MODE_PATH);
    if (mode === 'trusted-proxy') checkTrustedProxy(agent);
    if (mode === 'none' && bindMode(agent) === 'lan') {
      agent.flag(
        AUTH_MODE_PATH,
        'is none, and the agent refuses to listen beyond loopback with no login. Remove it, so that the operator sets a token.',
      );
    }
  },
});

const gatewayWithoutLogin = agentRule({
  id: 'gateway-without-login',
  severity: 'warning',
  description:
    "`gateway.auth.mode` is `none`, which the agent allows because it listens on loopback. But the operator's proxy passes connections from the network on to that address. Waive it if only a proxy of your own, with a login, is admitted.",
  check(agent) {
    const isProxied = agent.instance.spec.gateway?.enabled !== false && bindMode(agent) === 'loopback';
    if (!isProxied || valueAt(agent.config.value, AUTH_MODE_PATH) !== 'none') return;
    agent.flag(
      AUTH_MODE_PATH,
      "is none, and the operator's proxy opens the gateway to the network, so whoever the policies admit controls the agent with no login. Remove it, so that the operator sets a token.",
    );
  },
});

export function isTokenReplaced({ value, isJson }: AgentConfig): boolean {
  return isJson && isData(valueAt(value, TOKEN_PATH)) && getsOperatorToken(value);
}

const gatewayTokenReplaced = agentRule({
  id: 'gateway-token-replaced',
  severity: 'warning',
  description:
    '`gateway.auth.token` is a secret reference. The operator keeps only text there, and puts in its own token.',
  check({ config, flag }) {
    if (!isTokenReplaced(config)) return;
    flag(
      TOKEN_PATH,
      'has no effect: the operator replaces a reference with its own token. Name the Secret in spec.gateway.existingSecret, and remove this.',
    );
  },
});

function referencesIn(value: unknown, path: Path): Path[] {
  if (typeof value !== 'object' || value === null || path.length > LIMITS.depth) return [];
  if (isReferenceWithoutProvider(value)) return [path];
  const entries = isList(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, child]) => referencesIn(child, [...path, step]));
}

const secretReference = agentRule({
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

export const LOGIN_RULES: readonly Rule[] = [gatewayAuth, gatewayWithoutLogin, gatewayTokenReplaced, secretReference];
