import { quote, series } from '../../../data/findings/wording';
import { textAt } from '../../../data/values';
import { agentVersionOf, holdsVariable, MIGRATES_SINCE } from '../../../operator/agent';
import { compareVersions } from '../../../operator/versions';
import { agentRule, mayComeFromElsewhere, type Agent } from './agent-config';

export const BIND_PATH = ['gateway', 'bind'];
const HOST_PATH = ['gateway', 'customBindHost'];
const MODES = ['auto', 'custom', 'lan', 'loopback', 'tailnet'];

/** What the operator sets with the proxy off. */
const EVERY_ADDRESS = '0.0.0.0';

/** Addresses that `bind` once took, and the mode that stands for each now. */
export const RETIRED_BINDS: ReadonlyMap<unknown, string> = new Map([
  [EVERY_ADDRESS, 'lan'],
  ['::', 'lan'],
  ['[::]', 'lan'],
  ['*', 'lan'],
  ['127.0.0.1', 'loopback'],
  ['::1', 'loopback'],
  ['[::1]', 'loopback'],
  ['localhost', 'loopback'],
]);

/** The mode in force. The pod has no tailnet interface, so `tailnet` falls back to loopback. */
export function bindMode({ instance, config }: Pick<Agent, 'instance' | 'config'>): string | undefined {
  const added = instance.spec.gateway?.enabled === false ? EVERY_ADDRESS : 'loopback';
  const bind = textAt(config.value, BIND_PATH) ?? (config.isJson ? added : undefined);
  const host = textAt(config.value, HOST_PATH);
  if (bind === 'tailnet' || (bind === 'custom' && host?.startsWith('127.'))) return 'loopback';
  if (bind === 'custom' && host === EVERY_ADDRESS) return 'lan';
  return RETIRED_BINDS.get(bind) ?? bind;
}

/** The agent exits unless it can listen on that very address, and a pod's own is new each time. */
function checkCustomHost(agent: Agent): void {
  const host = textAt(agent.config.value, HOST_PATH);
  const isFine = host ? holdsVariable(host) || bindMode(agent) !== 'custom' : mayComeFromElsewhere(agent, HOST_PATH);
  if (isFine) return;
  const cause = host
    ? `gateway.customBindHost is ${quote(host)}, so the agent exits unless its pod happens to get that address`
    : 'gateway.customBindHost is missing, so the agent exits';
  agent.flag(BIND_PATH, `is custom and ${cause}. Set it to lan to listen on the pod's address.`);
}

export const gatewayBind = agentRule({
  id: 'gateway-bind',
  severity: 'warning',
  description: `With \`gateway.enabled: false\`, \`gateway.bind\` keeps the agent on loopback, where no probe or client reaches it. Or \`bind\` is an address, such as the \`${EVERY_ADDRESS}\` that the operator sets with the proxy off, and the agent takes only a mode. Or it is no mode at all, or \`custom\` with no address that the pod has. The operator's own address is an info, unless the tag names an agent before ${MIGRATES_SINCE}, which does not migrate it.`,
  check(agent) {
    const { instance, config, flag, flagAt } = agent;
    const written = textAt(config.value, BIND_PATH);
    const isDirect = instance.spec.gateway?.enabled === false;
    const mode = RETIRED_BINDS.get(written);
    const outcome = `An agent before ${MIGRATES_SINCE} exits, and a later one must migrate it each time it starts.`;
    if (isDirect && written !== undefined && bindMode(agent) === 'loopback') {
      flag(
        BIND_PATH,
        `is ${quote(written)}${written === 'loopback' ? '' : ', which is loopback here'}, and spec.gateway.enabled: false removes the proxy that reaches it, so the pod is never ready. Set it to lan, or turn the proxy on.`,
      );
    } else if (mode !== undefined) {
      flag(BIND_PATH, `is an address, and the agent takes only a mode. ${outcome} Set it to ${mode}.`);
    } else if (written === 'custom') {
      checkCustomHost(agent);
    } else if (written !== undefined && !MODES.includes(written) && !holdsVariable(written) && !instance.configSchema) {
      flag(BIND_PATH, `is ${quote(written)}, which is no mode, so the agent exits. Write ${series(MODES, 'or')}.`);
    } else if (isDirect && written === undefined && config.isJson) {
      const version = agentVersionOf(instance.spec);
      flagAt(
        instance.origin('spec', 'gateway', 'enabled'),
        `With the proxy off, the operator sets gateway.bind to ${EVERY_ADDRESS}, and the agent takes only a mode. ${outcome} Set gateway.bind to lan in the agent's config.`,
        version !== undefined && compareVersions(version, MIGRATES_SINCE) < 0 ? 'warning' : 'info',
      );
    }
  },
});
