import type { ClusterConfig } from '../../../imports/config';
import { agentTokenUses, backupTokenUses, type TokenUse } from '../../build/policies/identity';
import type { ResolvedInstance } from '../../config/model';
import { series } from '../../data/findings/wording';
import type { Pod } from '../../network/model';
import { platformOf, PLATFORMS, pluginForHosts, pluginOf } from '../../network/platforms';
import { apiServerOf, dnsOf } from '../../network/servers';
import { AddressSet } from '../../network/sets/address-set';
import { apiServerUsers, BACKUP_JOB_LABELS } from '../../operator/policy';
import { CheckContext, instanceRule, wholeEnvironment, type Rule } from '../rule';
import { tcpPort } from './access/openings';

// What `cluster` says of the platform, and what it leaves unsaid.

/** The use to report and its message, if the pod reaches the token endpoint of none. */
function whyNoToken(
  uses: readonly TokenUse[],
  pod: Pod,
  { network, environment }: CheckContext,
): [TokenUse, string] | undefined {
  const { cluster } = environment;
  const own = platformOf(cluster);
  const reaches = ({ identity }: TokenUse): boolean =>
    identity.endpoints.some(({ servers, port }) =>
      AddressSet.ofCidrs(servers.flatMap(({ cidrs = [] }) => cidrs))
        .ranges()
        .some((range) => network.portsOfSide(pod, range, 'egress').has(tcpPort(port))),
    );
  const use = uses.find(({ platform }) => platform === own) ?? uses[0];
  if (!use || uses.some(reaches)) return undefined;
  const [{ servers = [], port = 0 } = {}] = use.identity.endpoints;
  const cidr = servers[0]?.cidrs?.[0] ?? '';
  const asks = `For ${use.setting} the pod gets its credentials from ${cidr.replace(/\/.*/, '')} on port ${port}, on ${use.platform.title}, and no policy lets it out.`;
  if (!use.isCertain)
    return use.platform === own
      ? [
          use,
          `${asks} That is fine if envFrom gives it a key. If not, add a supplemental policy with egress: [{to: [{cidr: ${cidr}}], ports: [${port}]}].`,
        ]
      : undefined;
  const fix = !own
    ? `Set cluster.platform, to ${series(
        uses.map(({ platform }) => platform.name),
        'or',
      )} if the cluster is there.`
    : own === use.platform
      ? 'Include a policy that opens it, or remove the one that denies it.'
      : `cluster.platform is ${own.name}, so give it a key instead.`;
  return [use, `${asks} ${fix}`];
}

export const PLATFORM_RULES: readonly Rule[] = [
  {
    id: 'platform-conflict',
    severity: 'error',
    waivable: false,
    description: '`cluster.platform`, `cluster.plugin` and `cluster.hostEgress` cannot all be true of one cluster.',
    check: wholeEnvironment(({ cluster }, flag) => {
      const [platform, plugin, needed] = [platformOf(cluster), pluginOf(cluster), pluginForHosts(cluster)];
      if (!plugin) return;
      if (needed && needed !== plugin)
        flag(
          ['cluster', 'hostEgress'],
          `cluster.hostEgress needs ${needed.title}, and cluster.plugin is ${plugin.name}, so nothing would enforce the hosts. Correct one of them. The proxy works with every plugin.`,
        );
      if (!platform || platform.plugins.includes(plugin.name)) return;
      const key = cluster.plugin === undefined ? 'hostEgress' : 'plugin';
      flag(
        ['cluster', key],
        `cluster.${key} means ${plugin.title}, and cluster.platform is ${platform.name}, whose plugin is ${series(platform.plugins, 'or')}. Correct one of them.`,
      );
    }),
  },
  {
    id: 'platform-not-named',
    formerly: ['eks-dns'],
    severity: 'warning',
    description:
      'The plugin runs on only one platform, and `cluster.platform` does not name it, so the policies lack the addresses at which that platform has DNS or the API server. It is a notice where only some of its clusters need them.',
    misses: ['dns', 'platform'],
    check: wholeEnvironment(({ cluster, instances }, flag) => {
      const plugin = pluginOf(cluster);
      const [platform, other] = PLATFORMS.filter(({ plugins }) => plugin && plugins.includes(plugin.name));
      if (cluster.platform || !plugin || !platform || other) return;
      const named = { ...cluster, platform: platform.name } as ClusterConfig;
      const lacks = (locate: typeof dnsOf, isUsed: (instance: ResolvedInstance) => boolean): boolean =>
        instances.some(isUsed) && locate(named).peers.length > locate(cluster).peers.length;
      const missed = [
        lacks(dnsOf, ({ egress }) => egress.dns === 'cluster') && 'DNS',
        lacks(apiServerOf, ({ egress, spec }) => egress.https !== 'anywhere' && apiServerUsers(spec).length > 0) &&
          'the API server',
      ].filter((each) => each !== false);
      if (missed.length === 0) return;
      flag(
        ['cluster', cluster.plugin ? 'plugin' : 'hostEgress'],
        `On ${platform.title} a pod may reach ${series(missed, 'and')} at an address that its policies do not open. Set cluster.platform to ${platform.name}.`,
        plugin.blockMatches.services ? 'warning' : 'info',
      );
    }),
  },
  instanceRule({
    id: 'no-cloud-token',
    severity: 'warning',
    description:
      'An agent or its backups act as a cloud identity, and no policy opens the link-local address that hands out its token. With `cluster.platform`, the render opens that address and port alone. It is a notice where `envFrom` may hold a key instead, since nothing is opened on a guess.',
    misses: ['platform', 'env', 'envFrom', 'serviceAccountAnnotations'],
    check(instance, flag, context) {
      const { findOwn } = context;
      const job = { namespace: instance.namespace, labels: BACKUP_JOB_LABELS };
      const askers = [
        [agentTokenUses(instance, findOwn), context.workloadOf(instance)],
        [backupTokenUses(instance, findOwn), job],
      ] as const;
      for (const [uses, pod] of askers) {
        const [use, message = ''] = (uses.length > 0 && whyNoToken(uses, pod, context)) || [];
        if (use) flag(use.place, message, use.isCertain ? 'warning' : 'info');
      }
    },
  }),
];
