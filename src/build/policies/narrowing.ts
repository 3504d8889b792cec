import type { EgressConfig } from '../../../imports/config';
import { pluginOf } from '../../network/platforms';
import { cidrPeer, tcp, udp, type PolicyRule } from '../../network/policy';
import { API_SERVER_PORT, apiServerOf, apiServerPorts, dnsOf } from '../../network/servers';
import { PRIVATE } from '../../network/sets/address-set';
import type { OperatorRule } from '../../operator/policy';
import { clusterPeers, privateDnsPeers, publicPeers } from './cluster';
import { neededRules } from './hosts/needed';
import { reportUnknownPeer, resolveDestinations, resolvePeer, resolvePeers, type PolicyScope } from './peers';

/** The keys of `egress` that narrow anything. */
export function narrowedKeys(egress: EgressConfig | undefined): (keyof EgressConfig)[] {
  return (['dns', 'https', 'apiServer'] as const).filter((key) => {
    const value = egress?.[key] ?? 'anywhere';
    return typeof value === 'string' ? value !== 'anywhere' : !value.includes('anywhere');
  });
}

const writtenAt = (key: keyof EgressConfig, { instance }: PolicyScope): Pick<PolicyRule, 'source' | 'origin'> => ({
  source: `egress.${key}`,
  origin: () => instance.origin('egress', key),
});

export function narrowDns(rule: OperatorRule, scope: PolicyScope): PolicyRule {
  const { dns } = scope.instance.egress;
  const { cluster } = scope.instance;
  if (dns === 'anywhere') return { ...rule, ...writtenAt('dns', scope) };
  if (dns === 'private') return { ...writtenAt('dns', scope), peers: privateDnsPeers(cluster), ports: rule.ports };
  const path = ['egress', 'dns'];
  const peers = dns === 'cluster' ? resolvePeer('dns', path, scope) : resolvePeers(dns, path, scope);
  const port = dns === 'cluster' || dns.includes('dns') ? dnsOf(cluster).port : undefined;
  const ownPorts = port === undefined ? [] : [udp(port), tcp(port)];
  const usualPorts =
    rule.ports === 'all' || (port !== undefined && (dns === 'cluster' || port === 53)) ? [] : rule.ports;
  return { ...writtenAt('dns', scope), peers, ports: [...usualPorts, ...ownPorts] };
}

function narrowHttps(rule: OperatorRule, scope: PolicyScope): PolicyRule[] {
  const { https } = scope.instance.egress;
  const { cluster } = scope.instance;
  if (https === 'anywhere') return [{ ...rule, ...writtenAt('https', scope) }];
  const peers =
    https === 'none'
      ? []
      : https === 'public'
        ? publicPeers(cluster)
        : resolveDestinations(https, ['egress', 'https'], scope);
  return [{ ...writtenAt('https', scope), peers, ports: rule.ports }, ...neededRules(scope)];
}

/** Many API servers listen on 443, so where HTTPS is narrowed, a known API server gets a rule of its own. */
function narrowApiServer(rule: OperatorRule, scope: PolicyScope): PolicyRule[] {
  const { egress, cluster } = scope.instance;
  const narrowed = narrowedKeys(egress);
  const peers = clusterPeers(cluster, 'apiServer');
  const ports = apiServerPorts(cluster);
  // Where the platform has it on that port of its nodes, `cluster` needs no address.
  const isOnNodes = egress.apiServer === 'cluster' && !peers && apiServerOf(cluster).port === API_SERVER_PORT;
  if (egress.apiServer !== 'cluster' || isOnNodes) {
    const own =
      egress.apiServer === 'anywhere'
        ? rule
        : { ...writtenAt('apiServer', scope), peers: PRIVATE.map(cidrPeer), ports: rule.ports };
    return peers && narrowed.includes('https')
      ? [own, { origin: rule.origin, source: `${rule.source ?? ''}, cluster.apiServer`, peers, ports }]
      : [own];
  }
  if (!peers && !pluginOf(cluster)?.entities)
    return reportUnknownPeer(['egress', 'apiServer'], 'is cluster, and cluster.apiServer is not set. Set it.', scope);
  return [{ ...writtenAt('apiServer', scope), peers: peers ?? [], ports }];
}

/** The operator's egress rules, with "anywhere" replaced as the instance's `egress` says. */
export function narrow(rules: readonly OperatorRule[], scope: PolicyScope): readonly PolicyRule[] {
  return rules.flatMap((rule) => {
    if (rule.purpose === 'dns') return narrowDns(rule, scope);
    if (rule.purpose === 'https') return narrowHttps(rule, scope);
    return rule.purpose === 'apiServer' ? narrowApiServer(rule, scope) : rule;
  });
}
