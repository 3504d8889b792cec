import { instanceRule } from '../../rule';

export const noMetricsPeer = instanceRule({
  id: 'no-metrics-peer',
  severity: 'warning',
  description:
    "`metricsIngress.from` is `AllowedPeers` and no peer is listed, which admits nobody, not even the instance's namespace.",
  misses: ['metricsIngress'],
  check({ spec }, flag) {
    const metrics = spec.networking?.metricsIngress;
    if (metrics?.from !== 'AllowedPeers' || metrics.allowedNamespaces?.length || metrics.allowedCIDRs?.length) return;
    flag(
      ['spec', 'networking', 'metricsIngress', 'from'],
      'spec.networking.metricsIngress.from is AllowedPeers and lists no peer, so nobody can scrape. Add allowedNamespaces or allowedCIDRs, or write None.',
    );
  },
});
