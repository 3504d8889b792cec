import { narrowedKeys } from '../../../build/policies/narrowing';
import { series } from '../../../data/findings/wording';
import { apiServerUsers, isPolicyEnabled } from '../../../operator/policy';
import { instanceRule } from '../../rule';
import { opensTo, peerSetsOf, tcpPort } from './openings';

export const apiServerUnreachable = instanceRule({
  id: 'api-server-unreachable',
  severity: 'warning',
  description:
    'Self-configure and Tailscale call the API server. With `egress.https` narrowed and no `cluster.apiServer`, one that listens on 443 may be cut off. With `cluster.apiServer`, no rule opens its port.',
  misses: ['apiServer'],
  check(instance, flag, context) {
    const { spec, egress, cluster, policy } = instance;
    const users = apiServerUsers(spec);
    if (users.length === 0 || !isPolicyEnabled(spec)) return;
    if (cluster.apiServer) {
      const { port } = cluster.apiServer;
      if (
        port === undefined ||
        opensTo(context.network, context.workloadOf(instance), 'egress', peerSetsOf(cluster.apiServer), tcpPort(port))
      )
        return;
      const fix =
        policy === 'static'
          ? 'Set egress.apiServer to cluster.'
          : `Add a supplemental policy with egress: [{to: [apiServer], ports: [${port}]}].`;
      flag(
        ['egress', 'apiServer'],
        `With ${series(users, 'and')} the pod calls the API server, and no policy lets it out to cluster.apiServer on port ${port}. ${fix}`,
      );
      return;
    }
    if (policy !== 'static' || !narrowedKeys(egress).includes('https')) return;
    flag(
      ['egress', 'https'],
      `With ${series(users, 'and')} the pod calls the API server, which egress.https may cut off if it listens on 443. Set cluster.apiServer to its endpoints, which "kubectl get endpointslices -n default" lists.`,
    );
  },
});
