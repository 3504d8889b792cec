import { instanceRule } from '../../rule';

export const ingressWithoutTls = instanceRule({
  id: 'ingress-without-tls',
  severity: 'warning',
  description:
    'An Ingress has no `tls`, or has `forceHTTPS: false`, so the gateway token can travel in the clear. Waive it where a load balancer ends TLS.',
  misses: ['tls'],
  check({ spec }, flag) {
    const ingress = spec.networking?.ingress;
    if (!ingress?.enabled) return;
    const path = ['spec', 'networking', 'ingress'];
    if (!ingress.tls?.length) {
      flag([...path, 'tls'], 'spec.networking.ingress has no tls, so its traffic is not encrypted. Add a certificate.');
    }
    if (ingress.security?.forceHTTPS === false) {
      flag(
        [...path, 'security', 'forceHTTPS'],
        'spec.networking.ingress.security.forceHTTPS is false, so plain HTTP is served too. Remove it.',
      );
    }
  },
});
