import { instanceRule } from '../../rule';

export const ingressWithoutHost = instanceRule({
  id: 'ingress-without-host',
  severity: 'warning',
  description:
    'An Ingress is enabled and has no `hosts`. The operator makes one rule for each host, so it routes nothing.',
  misses: ['hosts'],
  check({ spec }, flag) {
    const ingress = spec.networking?.ingress;
    if (!ingress?.enabled || ingress.hosts?.length) return;
    flag(
      ['spec', 'networking', 'ingress', 'hosts'],
      'spec.networking.ingress has no hosts, so no request would reach the agent through it. Add one, or turn it off.',
    );
  },
});
