import { valueAt } from '../../../data/values';
import { holdsVariable } from '../../../operator/agent';
import { agentRule, mayComeFromElsewhere } from './agent-config';

const MODE_PATH = ['gateway', 'mode'];

export const gatewayMode = agentRule({
  id: 'gateway-mode',
  severity: 'warning',
  description:
    'The agent starts its gateway only under `gateway.mode: local`. The config sets another mode, or sets none and needs JSON5, to which the operator adds nothing. An image whose command passes `--allow-unconfigured` starts anyway.',
  check(agent) {
    const mode = valueAt(agent.config.value, MODE_PATH);
    if (mode === 'local' || holdsVariable(mode)) return;
    if (mode !== undefined) {
      agent.flag(MODE_PATH, 'is not local, so the agent refuses to start its gateway. Remove it.');
    } else if (!agent.config.isJson && !mayComeFromElsewhere(agent, MODE_PATH)) {
      agent.flag(
        MODE_PATH,
        'is missing, so the agent refuses to start its gateway. The operator adds it, and its other settings, only to plain JSON. Set it to local, or write the text as JSON.',
      );
    }
  },
});
