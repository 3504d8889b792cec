import { formatPath } from '../data/findings/place';
import { cidrPeer, tcp, type Policy } from '../network/policy';
import { PUBLIC_ADDRESSES } from '../network/sets/address-set';
import type { ClusterInstance } from '../operator/instance';
import { rolePort } from '../operator/pods';
import { instancePolicy } from '../operator/policy';

/**
 * Tailscale Funnel, as the access that it gives. Its sidecar dials out, and hands what comes back from the internet
 * to the gateway over loopback, so no policy sees it.
 */
export function funnelOf(instance: ClusterInstance): Policy[] {
  const { tailscale } = instance.spec;
  const gateway = tailscale?.enabled && tailscale.mode === 'funnel' && rolePort(instance.spec, 'gateway');
  if (!gateway) return [];
  const field = ['spec', 'tailscale', 'mode'];
  const rule = {
    peers: PUBLIC_ADDRESSES.cidrs().map(cidrPeer),
    ports: [tcp(gateway.podPort)],
    source: formatPath(field),
    origin: () => instance.origin(...field),
  };
  return [
    { ...instancePolicy(instance, instance.name, { ingress: [rule] }), kind: 'Tailscale Funnel', tier: 'bypass' },
  ];
}
