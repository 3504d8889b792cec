import { hostSupplementals, httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import type { Rule } from '../../rule';

export const unusedHostEgress: Rule = {
  id: 'unused-host-egress',
  severity: 'warning',
  description:
    '`cluster.proxy` is set under another `hostEgress`, where nothing reads it. It is a notice if `cluster.hostEgress` is set and no instance names a host, since by itself it limits nothing.',
  misses: ['hostEgress', 'egress', 'supplementalPolicies'],
  check({ environment: { cluster, instances, origin } }, report) {
    if (cluster.proxy && cluster.hostEgress !== 'proxy') {
      const message = 'cluster.proxy has no effect unless cluster.hostEgress is proxy. Set that, or remove it.';
      report({ place: origin('cluster', 'proxy'), message });
    }
    if (!cluster.hostEgress || instances.some((each) => httpsListsHosts(each) || hostSupplementals(each).length > 0))
      return;
    report({
      place: origin('cluster', 'hostEgress'),
      severity: 'info',
      message:
        'No instance names a host, so cluster.hostEgress limits nothing. Give each egress: {dns: cluster, https: [needed]}.',
    });
  },
};
