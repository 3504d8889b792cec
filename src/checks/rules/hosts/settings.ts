import { enforcesHosts, hostSupplementals, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { narrowedKeys } from '../../../build/policies/narrowing';
import type { ResolvedInstance } from '../../../config/model';
import { allowsDns, isPolicyEnabled } from '../../../operator/policy';
import { eachInstance, inTurn, wholeEnvironment, type Rule } from '../../rule';

// Settings under which a list of hosts does not work, or is not used.

const HOST_EGRESS = ['cluster', 'hostEgress'];

function whyNotEnforced(instance: ResolvedInstance): string | undefined {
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

const checkProxyImage = wholeEnvironment(({ cluster }, flag) => {
  if (cluster.hostEgress !== 'proxy' || cluster.proxy) return;
  flag(HOST_EGRESS, 'The proxy has no image. Set cluster.proxy.image to an image of Squid 5 or later that you trust.');
});

const checkInstances = eachInstance((instance, flag) => {
  if (instance.cluster.hostEgress === undefined) return;
  // Under policy: operator, needs-static-policy reports egress.https.
  const isInHttps = instance.policy === 'static' && httpsListsHosts(instance);
  const place = isInHttps ? instance.origin('egress', 'https') : hostSupplementals(instance)[0]?.origin('egress');
  const message = place && whyNotEnforced(instance);
  if (message) flag(place, message);
});

const hostsNotEnforced: Rule = {
  id: 'hosts-not-enforced',
  severity: 'error',
  waivable: false,
  description:
    'An instance names hosts, and a setting keeps them from working: `policy: operator`, `networkPolicy.enabled: false`, `allowDNS: false`, or under the proxy no `cluster.proxy.image`, or an `egress.https` that is `anywhere` or `public`.',
  check: inTurn(checkProxyImage, checkInstances),
};

const eksDns: Rule = {
  id: 'eks-dns',
  severity: 'warning',
  description:
    'EKS enforces hosts only on Auto Mode nodes, where CoreDNS runs on the node and no pod selector finds it. `dns: cluster` then needs its address in `cluster.dns`.',
  misses: ['dns'],
  check: wholeEnvironment(({ cluster, instances }, flag) => {
    if (cluster.hostEgress !== 'eks' || (cluster.dns?.cidr ?? cluster.dns?.cidrs)) return;
    if (!instances.some((instance) => instance.egress?.dns === 'cluster' && enforcesHosts(instance))) return;
    flag(
      HOST_EGRESS,
      "On EKS Auto Mode CoreDNS runs on the node, so dns: cluster selects no pod that answers, and no name resolves. Set cluster.dns to the tenth address of the cluster's Service range, such as {cidr: 10.100.0.10/32}.",
    );
  }),
};

const unusedHostEgress: Rule = {
  id: 'unused-host-egress',
  severity: 'warning',
  description:
    '`cluster.proxy` is set under another `hostEgress`, where nothing reads it. It is a notice if `cluster.hostEgress` is set and no instance names a host, since by itself it limits nothing.',
  misses: ['hostEgress', 'egress', 'supplementalPolicies'],
  check: wholeEnvironment(({ cluster, instances }, flag) => {
    if (cluster.proxy && cluster.hostEgress !== 'proxy')
      flag(
        ['cluster', 'proxy'],
        'cluster.proxy has no effect unless cluster.hostEgress is proxy. Set that, or remove it.',
      );
    if (!cluster.hostEgress || instances.some((each) => httpsListsHosts(each) || hostSupplementals(each).length > 0))
      return;
    flag(
      HOST_EGRESS,
      'No instance names a host, so cluster.hostEgress limits nothing. Give each egress: {dns: cluster, https: [needed]}.',
      'info',
    );
  }),
};

export const HOST_SETTING_RULES: readonly Rule[] = [hostsNotEnforced, eksDns, unusedHostEgress];
