import { instanceRule } from '../../rule';

export const ingressWithoutHost = instanceRule({
  id: 'ingress-without-host',
  severity: 'error',
  description:
    'An Ingress is enabled and has no `hosts`. The operator makes one rule for each host, and the cluster refuses an Ingress with no rule.',
  check({ id, spec }, flag, { findings }) {
    const ingress = spec.networking?.ingress;
    if (!ingress?.enabled || ingress.hosts?.length) return;
    // Validation leaves out hosts that it refused, and has said why.
    const wereRefused = findings.some(
      ({ rule, subject, place }) => rule === 'invalid-value' && subject === id && place?.path.includes('hosts'),
    );
    if (wereRefused) return;
    flag(
      ['spec', 'networking', 'ingress', 'hosts'],
      "spec.networking.ingress has no hosts, so the cluster would refuse the operator's Ingress. Add one, or turn it off.",
    );
  },
});
