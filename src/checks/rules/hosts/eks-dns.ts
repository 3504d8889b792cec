import { enforcesHosts } from '../../../build/policies/hosts/host-lists';
import type { Rule } from '../../rule';

export const eksDns: Rule = {
  id: 'eks-dns',
  severity: 'warning',
  description:
    'EKS enforces hosts only on Auto Mode nodes, where CoreDNS runs on the node and no pod selector finds it. `dns: cluster` then needs its address in `cluster.dns`.',
  misses: ['dns'],
  check({ environment: { cluster, instances, origin } }, report) {
    if (cluster.hostEgress !== 'eks' || (cluster.dns?.cidr ?? cluster.dns?.cidrs)) return;
    if (!instances.some((instance) => instance.egress?.dns === 'cluster' && enforcesHosts(instance))) return;
    report({
      place: origin('cluster', 'hostEgress'),
      message:
        "On EKS Auto Mode CoreDNS runs on the node, so dns: cluster selects no pod that answers, and no name resolves. Set cluster.dns to the tenth address of the cluster's Service range, such as {cidr: 10.100.0.10/32}.",
    });
  },
};
