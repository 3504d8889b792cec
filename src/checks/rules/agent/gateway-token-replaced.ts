import type { AgentConfig } from '../../../config/agent-config';
import { isData, valueAt } from '../../../data/values';
import { getsOperatorToken, TOKEN_PATH } from '../../../operator/agent';
import { agentRule } from './agent-config';

export function isTokenReplaced({ value, isJson }: AgentConfig): boolean {
  return isJson && isData(valueAt(value, TOKEN_PATH)) && getsOperatorToken(value);
}

export const gatewayTokenReplaced = agentRule({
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
