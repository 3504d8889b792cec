import { valueAt } from '../../../data/values';
import { AUTH_MODE_PATH, holdsVariable, TOKEN_PATH } from '../../../operator/agent';
import { agentRule, mayComeFromElsewhere, variableOf, type Agent } from './agent-config';
import { bindMode } from './gateway-bind';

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

export const gatewayAuth = agentRule({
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
