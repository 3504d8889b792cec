import { publicPeers } from '../../../build/policies/cluster';
import { httpsListsHosts } from '../../../build/policies/hosts/host-lists';
import { isProxyVariable } from '../../../build/policies/hosts/proxy';
import type { ResolvedInstance } from '../../../config/model';
import { formatPath } from '../../../data/findings/place';
import { series } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { valueAt } from '../../../data/values';
import { compilePeers } from '../../../network/allowance';
import { downloadsOf, type DownloadSource } from '../../../operator/pod/downloads';
import type { CheckContext } from '../../context';
import { effectiveSpec } from '../../pod';
import { instanceRule } from '../../rule';
import { destinationOf } from './destinations';
import { OPENING_KEYS, opensTo, tcpPort } from './openings';

const internetOf = oncePer(({ environment }: CheckContext) => compilePeers(publicPeers(environment.cluster), ''));

function isReached(source: DownloadSource, instance: ResolvedInstance, context: CheckContext): boolean {
  const { network } = context;
  const { hosts, port, isMirror } = source;
  const [host] = hosts;
  const peers =
    isMirror && host ? destinationOf(network, { host, port }, instance.namespace).peerSets : internetOf(context);
  return opensTo(network, context.workloadOf(instance), 'egress', peers, tcpPort(port));
}

export const downloadCutOff = instanceRule({
  id: 'download-cut-off',
  severity: 'warning',
  description:
    "A container of the operator fetches something that the instance's policies do not let it reach. Skills, plugins, `runtimeDeps`, `config.format: json5`, Ollama's models and the meshes all do. Any rule that opens the port to a public address counts. Skills and plugins can use a proxy or a mirror from `spec.env`, which `no-egress` then checks. The others never get `spec.env`, so waive this if their image names a mirror.",
  misses: [...OPENING_KEYS, 'env', 'egress'],
  check(instance, flag, context) {
    // needed-host-missing tells of each host by name.
    if (httpsListsHosts(instance)) return;
    const spec = effectiveSpec(instance, context);
    const hasProxy = spec.env?.some(isProxyVariable);
    for (const { path, container, sources, seesEnv, otherwise } of downloadsOf(spec)) {
      if (seesEnv && hasProxy) continue;
      const cutOff = sources.filter((source) => !(seesEnv && source.isMirror) && !isReached(source, instance, context));
      const [first] = cutOff;
      if (!first) continue;
      const setting = valueAt(instance, path) ? formatPath(path) : `the cluster defaults' ${formatPath(path.slice(1))}`;
      const mirrors = cutOff.flatMap(({ mirrorVariable }) => mirrorVariable ?? []);
      const alternative = seesEnv
        ? `, or name a proxy (HTTPS_PROXY) or a mirror (${series(mirrors, 'and')}) in spec.env`
        : '. That container does not get spec.env, so no proxy or mirror there applies';
      const opening = first.port === 443 ? 'Widen egress.https' : 'Add a supplemental policy with egress to that port';
      const names = cutOff.map(({ name }) => name);
      flag(
        path,
        `For ${setting}, the container ${container} calls ${series(names, 'and')} on port ${first.port}, and no policy lets it out, so ${otherwise}. ${opening}${alternative}.`,
      );
    }
  },
});
