import { usesProxy } from '../../../build/policies/hosts/host-lists';
import { isNoProxyVariable, isProxyVariable, proxyUrl } from '../../../build/policies/hosts/proxy';
import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { textAt, valueAt } from '../../../data/values';
import { hostSetsIn } from '../../../network/allowance';
import { listed } from '../../../network/policy';
import { isPrivateHost, type HostSet } from '../../../network/sets/host-set';
import { PortSet } from '../../../network/sets/port-set';
import { instanceRule, type Rule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';
import { callsMadeBy, inCaseOfFailure } from './needed';

// Under `hostEgress: proxy`, calls that miss the agent's proxy.

const PLAIN_HTTP = PortSet.of('TCP', 80);

/** Why the proxy will not pass on a host that it lists. */
function whyNotPassedOn(host: HostSet, ports: PortSet): string | undefined {
  if (ports.overlaps(PLAIN_HTTP))
    return 'is open on port 80, and the proxy only makes tunnels, which a client of plain HTTP does not ask for. Use HTTPS.';
  return isPrivateHost(host)
    ? 'is a private name, and the proxy refuses private addresses. Open its range with a cidr peer, and put the name in NO_PROXY in spec.env.'
    : undefined;
}

const ignoresProxy = instanceRule({
  id: 'ignores-proxy',
  severity: 'warning',
  description:
    'Under `hostEgress: proxy`, a feature does not use `HTTPS_PROXY`, so it reaches no host. Discord, Matrix, Chromium and the fetch tool each have a setting for it. IRC, plain HTTP, the meshes, `runtimeDeps`, `config.format: json5` and the pull of Ollama models have none, and the proxy refuses a private name. It is a notice for a container of your own.',
  misses: ['config', 'extraArgs'],
  check(instance, flag, context) {
    if (!usesProxy(instance)) return;
    const url = proxyUrl(instance);
    const direct = callsMadeBy(instance, context).filter(({ neverProxied, proxyFix }) => neverProxied ?? proxyFix);
    for (const [setting, group] of groupBy(direct, (each) => each.setting)) {
      const [call] = group;
      if (!call) continue;
      const services = group.map(({ service }) => service);
      const calls = `For ${setting} the pod calls ${series(services, 'and')}`;
      const message = call.neverProxied
        ? `${calls}, and ${call.neverProxied}. That call cannot use the proxy${inCaseOfFailure(call)}. Open its addresses with a cidr peer and waive this, or use another cluster.hostEgress.`
        : `${calls} without regard to HTTPS_PROXY, and is refused. ${call.proxyFix?.(url) ?? ''}`;
      flag(call.place, message);
    }
    for (const key of ['initContainers', 'sidecars'] as const) {
      instance.spec[key]?.forEach(({ name, env }, index) => {
        if (env?.some(isProxyVariable)) return;
        const message = `The container ${name} does not get spec.env, so it reaches no host. If it needs one, give it HTTPS_PROXY=${url}.`;
        flag(['spec', key, index], message, 'info');
      });
    }
    const rules = context.network.rulesAllowing(context.workloadOf(instance), 'egress');
    for (const { peers, ports, rule } of rules.filter(({ policy }) => policy.tier === 'bypass')) {
      for (const host of hostSetsIn(peers)) {
        const why = whyNotPassedOn(host, ports);
        if (why) flag(rule.origin(), `${String(host)} ${why}`);
      }
    }
  },
});

const proxyVariable = instanceRule({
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
    for (const variable of context.cluster.defaults?.value.env ?? []) {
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

export const PROXY_RULES: readonly Rule[] = [ignoresProxy, proxyVariable];
