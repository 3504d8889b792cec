import { hostSupplementals, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { narrowedKeys } from '../../../build/policies/narrowing';
import type { ResolvedInstance } from '../../../config/model';
import { allowsDns, isPolicyEnabled } from '../../../operator/policy';
import type { Rule } from '../../rule';

function faultOf(instance: ResolvedInstance): string | undefined {
  const { policy, spec, egress, cluster } = instance;
  if (!isPolicyEnabled(spec))
    return 'With networkPolicy.enabled: false the instance has no base policy, so a list of hosts would limit nothing. Remove that setting, or the hosts.';
  if (policy === 'operator')
    return "The operator's own policy opens port 443 and DNS to anywhere, and a list of hosts cannot narrow it. Use policy: static.";
  if (!allowsDns(spec))
    return `With allowDNS: false the agent can look up ${cluster.hostEgress === 'proxy' ? 'not even its proxy' : 'none of its hosts'}. Remove it, and set egress.dns to cluster.`;
  if (cluster.hostEgress === 'proxy' && (egress?.https === 'public' || !narrowedKeys(egress).includes('https')))
    return 'With a host in its policies the agent sends all HTTPS to its proxy, which would refuse the rest of what egress.https allows. Set egress.https to a list of hosts, such as [needed], or to none.';
  return undefined;
}

export const hostsNotEnforced: Rule = {
  id: 'hosts-not-enforced',
  severity: 'error',
  waivable: false,
  description:
    'An instance names hosts, and a setting keeps them from working: `policy: operator`, `networkPolicy.enabled: false`, `allowDNS: false`, or under the proxy no `cluster.proxy.image`, or an `egress.https` that is `anywhere` or `public`.',
  check({ environment }, report) {
    if (environment.cluster.hostEgress === 'proxy' && !environment.cluster.proxy) {
      const message = 'The proxy has no image. Set cluster.proxy.image to an image of Squid 5 or later that you trust.';
      report({ place: environment.origin('cluster', 'hostEgress'), message });
    }
    for (const instance of environment.instances) {
      if (instance.cluster.hostEgress === undefined) continue;
      // needs-static-policy has said so of egress.https.
      const isInHttps = instance.policy === 'static' && httpsListsHosts(instance);
      const place = isInHttps ? instance.origin('egress', 'https') : hostSupplementals(instance)[0]?.origin('egress');
      const message = place && faultOf(instance);
      if (message) report({ subject: instance.id, place, message });
    }
  },
};
