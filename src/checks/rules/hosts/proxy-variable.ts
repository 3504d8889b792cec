import { usesProxy } from '../../../build/policies/hosts/host-lists';
import { isNoProxyVariable, isProxyVariable, proxyUrl } from '../../../build/policies/hosts/proxy';
import { textAt, valueAt } from '../../../data/values';
import { listed } from '../../../network/policy';
import { clusterDefaultsOf } from '../../cluster-defaults';
import { instanceRule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';

export const proxyVariable = instanceRule({
  id: 'proxy-variable',
  severity: 'warning',
  description:
    "Under `hostEgress: proxy` the render sets `HTTPS_PROXY`, and adds to your `NO_PROXY`. Another proxy in `spec.env` or `proxy.proxyUrl` is an error, since the agent would then not use its own. It is a warning if the cluster defaults' values are overridden, or if `egress.https` has a range and nothing is in `NO_PROXY`.",
  check(instance, flag, context) {
    if (!usesProxy(instance)) return;
    const { env = [] } = instance.spec;
    const url = proxyUrl(instance);
    const ownFix = `sends the agent past the proxy that enforces its hosts, at ${url}. Remove it, or use another cluster.hostEgress.`;
    env.forEach((variable, index) => {
      if (isProxyVariable(variable) && variable.value !== url)
        flag(['spec', 'env', index], `${variable.name} ${ownFix}`, 'error');
    });
    const configured = textAt(agentConfigOf(instance, context)?.value, ['proxy', 'proxyUrl']);
    if (configured !== undefined && configured !== url)
      flag(['spec', 'config', 'raw', 'proxy', 'proxyUrl'], `proxy.proxyUrl in the agent's config ${ownFix}`, 'error');

    const hasNoProxy = env.some(isNoProxyVariable);
    for (const variable of clusterDefaultsOf(context)?.value.env ?? []) {
      if (!isProxyVariable(variable) && (hasNoProxy || !isNoProxyVariable(variable))) continue;
      const fix = isProxyVariable(variable)
        ? 'Waive this, or remove it there.'
        : 'Repeat it in spec.env, where it is kept.';
      flag(
        ['egress', 'https'],
        `The instance is pointed at its own proxy, so ${variable.name} of the cluster defaults does not apply to it. ${fix}`,
      );
    }
    const range =
      listed(instance.egress?.https ?? [])?.findIndex(
        (peer) => valueAt(peer, ['cidr']) ?? valueAt(peer, ['ipBlock']),
      ) ?? -1;
    if (range < 0 || hasNoProxy) return;
    flag(
      ['egress', 'https', range],
      'This range is open to the pod itself, but the agent sends all HTTPS to its proxy, which passes on only the hosts. List the names in that range as NO_PROXY in spec.env.',
    );
  },
});
