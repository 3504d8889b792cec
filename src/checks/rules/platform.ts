import { series } from '../../data/findings/wording';
import { platformOf, pluginForHosts, pluginOf } from '../../network/platforms';
import { wholeEnvironment, type Rule } from '../rule';

// What `cluster` says of the platform, and what it leaves unsaid.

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
];
