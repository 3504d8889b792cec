import { valueAt } from '../../../data/values';
import { AUTH_MODE_PATH } from '../../../operator/agent';
import { agentRule } from './agent-config';
import { bindMode } from './gateway-bind';

export const gatewayWithoutLogin = agentRule({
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
