import { usesProxy } from '../../../build/policies/hosts/host-lists';
import { isProxyVariable, proxyUrl } from '../../../build/policies/hosts/proxy';
import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { hostSetsIn } from '../../../network/allowance';
import { isPrivateHost, type HostSet } from '../../../network/sets/host-set';
import { PortSet } from '../../../network/sets/port-set';
import type { Rule } from '../../rule';
import { callsMadeBy, inCaseOfFailure } from './calls';

const PLAIN_HTTP = PortSet.of('TCP', 80);

/** Why the proxy will not pass on a host that it lists. */
function faultOf(host: HostSet, ports: PortSet): string | undefined {
  if (ports.overlaps(PLAIN_HTTP))
    return 'is open on port 80, and the proxy only makes tunnels, which a client of plain HTTP does not ask for. Use HTTPS.';
  return isPrivateHost(host)
    ? 'is a private name, and the proxy refuses private addresses. Open its range with a cidr peer, and put the name in NO_PROXY in spec.env.'
    : undefined;
}

export const ignoresProxy: Rule = {
  id: 'ignores-proxy',
  severity: 'warning',
  description:
    'Under `hostEgress: proxy`, a feature does not use `HTTPS_PROXY`, so it reaches no host. Discord, Matrix, Chromium and the fetch tool each have a setting for it. IRC, plain HTTP, the meshes, `runtimeDeps`, `config.format: json5` and the pull of Ollama models have none, and the proxy refuses a private name. It is a notice for a container of your own.',
  misses: ['config', 'extraArgs'],
  check(context, report) {
    for (const instance of context.environment.instances.filter(usesProxy)) {
      const { id: subject, spec, origin } = instance;
      const url = proxyUrl(instance);
      const direct = callsMadeBy(instance, context).filter(({ neverProxied, proxyFix }) => neverProxied ?? proxyFix);
      for (const [setting, [call, ...more]] of groupBy(direct, (each) => each.setting)) {
        if (!call) continue;
        const calls = `For ${setting} the pod calls ${series(
          [call, ...more].map(({ service }) => service),
          'and',
        )}`;
        const message = call.neverProxied
          ? `${calls}, and ${call.neverProxied}. That call cannot use the proxy${inCaseOfFailure(call)}. Open its addresses with a cidr peer and waive this, or use another cluster.hostEgress.`
          : `${calls} without regard to HTTPS_PROXY, and is refused. ${call.proxyFix?.(url) ?? ''}`;
        report({ subject, place: call.place, message });
      }
      for (const key of ['initContainers', 'sidecars'] as const) {
        spec[key]?.forEach(({ name, env }, index) => {
          if (env?.some(isProxyVariable)) return;
          const message = `The container ${name} does not get spec.env, so it reaches no host. If it needs one, give it HTTPS_PROXY=${url}.`;
          report({ subject, place: origin('spec', key, index), severity: 'info', message });
        });
      }
      for (const { peers, ports, policy, rule } of context.network.rulesAllowing(
        context.workloadOf(instance),
        'egress',
      )) {
        for (const host of policy.tier === 'bypass' ? hostSetsIn(peers) : []) {
          const fault = faultOf(host, ports);
          if (fault !== undefined) report({ subject, place: rule.origin(), message: `${String(host)} ${fault}` });
        }
      }
    }
  },
};
