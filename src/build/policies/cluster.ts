import type { ClusterConfig } from '../../../imports/config';
import type { NetworkPolicyPeer } from '../../../imports/k8s';
import type { CLUSTER_PEERS } from '../../config/schema/peers';
import { oncePer } from '../../data/memoize';
import { unlessEmpty } from '../../data/values';
import { cidrPeer, namespacePeer } from '../../network/policy';
import { apiServerOf, componentPeers, dnsOf } from '../../network/servers';
import { AddressSet, IPV6_INTERNET, LINK_LOCAL, NOT_PUBLIC, PRIVATE } from '../../network/sets/address-set';

export type ClusterPeerName = (typeof CLUSTER_PEERS)[number];

/** What a name from `cluster` stands for. Undefined if it is not set. */
export function clusterPeers(cluster: ClusterConfig, name: ClusterPeerName): readonly NetworkPolicyPeer[] | undefined {
  if (name === 'podCIDRs' || name === 'serviceCIDRs') return unlessEmpty(cluster[name])?.map(cidrPeer);
  if (name === 'dns' || name === 'apiServer') return unlessEmpty((name === 'dns' ? dnsOf : apiServerOf)(cluster).peers);
  const component = cluster[name];
  return component && componentPeers(component);
}

const covers = (outer: string, inner: string): boolean => AddressSet.ofBlock({ cidr: inner, except: [outer] }).isEmpty;

/** The ranges that are not the internet, the cluster's own among them. */
export function privateRanges({ podCIDRs = [], serviceCIDRs = [] }: ClusterConfig): string[] {
  const own = [...podCIDRs, ...serviceCIDRs].filter((cidr) => !NOT_PUBLIC.some((range) => covers(range, cidr)));
  return [...new Set([...NOT_PUBLIC, ...own])];
}

/** The pods that usually answer DNS, by their `k8s-app`. */
const USUAL_DNS = namespacePeer('kube-system', {
  matchExpressions: [{ key: 'k8s-app', operator: 'In', values: ['kube-dns', 'coredns', 'node-local-dns'] }],
});

/** Wherever a cluster's DNS may run. No public server is among these. */
export const privateDnsPeers = oncePer((cluster: ClusterConfig): readonly NetworkPolicyPeer[] => {
  const own = privateRanges(cluster).filter((range) => !NOT_PUBLIC.includes(range));
  return [USUAL_DNS, ...[...PRIVATE, ...LINK_LOCAL, ...own].map(cidrPeer)];
});

export const clusterDomain = ({ domain = 'cluster.local' }: ClusterConfig): string => domain;

/** No policy sees these, which lead back into the pod itself. */
const OWN_POD = ['0.0.0.0/8', '127.0.0.0/8'];

const NAT64 = '64:ff9b::/96';

/** The addresses that NAT64 translates to IPv4 ones that are not the internet. */
const privateThroughNat64 = (cluster: ClusterConfig): string[] =>
  [...OWN_POD, ...privateRanges(cluster)].flatMap((range) => {
    const [address = '', prefix] = range.split('/');
    return address.includes(':') ? [] : AddressSet.ofCidrs([`64:ff9b::${address}/${96 + Number(prefix)}`]).cidrs();
  });

/** The internet, less the cluster's own ranges. Pods that have only IPv6 reach its IPv4 hosts through NAT64. */
export const publicPeers = oncePer((cluster: ClusterConfig): readonly NetworkPolicyPeer[] => {
  const isIPv6Only = unlessEmpty(cluster.podCIDRs)?.every((range) => range.includes(':'));
  const excluded = [...privateRanges(cluster), ...IPV6_INTERNET.except, ...privateThroughNat64(cluster)];
  return ['0.0.0.0/0', IPV6_INTERNET.cidr, ...(isIPv6Only ? [NAT64] : [])]
    .filter((cidr) => !excluded.some((range) => covers(range, cidr)))
    .map((cidr) => ({ ipBlock: { cidr, except: excluded.filter((range) => covers(cidr, range)) } }));
});

/** An IPv4 address in IPv6 form, and the prefix for a network's own NAT64. Squid itself reads ::ffff:0:0/96 as IPv4. */
const OTHER_EMBEDDINGS = ['::/96', '64:ff9b:1::/48'];

/** What a proxy refuses to connect to, whichever name leads there. */
export const refusedAddresses = oncePer((cluster: ClusterConfig) =>
  AddressSet.ofCidrs([
    ...OWN_POD,
    ...privateRanges(cluster),
    ...IPV6_INTERNET.except,
    ...privateThroughNat64(cluster),
    ...OTHER_EMBEDDINGS,
  ]),
);
