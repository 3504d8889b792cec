import type { ClusterComponent, ClusterConfig } from '../../../imports/config';
import type { NetworkPolicyPeer } from '../../../imports/k8s';
import type { CLUSTER_PEERS } from '../../config/schema/peers';
import { oncePer } from '../../data/memoize';
import { unlessEmpty } from '../../data/values';
import { cidrPeer, namespacePeer } from '../../network/policy';
import { AddressSet, NOT_PUBLIC, PRIVATE } from '../../network/sets/address-set';

export type ClusterPeerName = (typeof CLUSTER_PEERS)[number];

const KUBE_DNS: ClusterComponent = { namespace: 'kube-system', podLabels: { 'k8s-app': 'kube-dns' } };

export function componentPeers({ namespace, podLabels, cidr, cidrs = [] }: ClusterComponent): NetworkPolicyPeer[] {
  return [
    ...(namespace === undefined ? [] : [namespacePeer(namespace, podLabels && { matchLabels: podLabels })]),
    ...(cidr === undefined ? cidrs : [cidr, ...cidrs]).map(cidrPeer),
  ];
}

/** What a name from `cluster` stands for. Undefined if it is not set. */
export function clusterPeers(cluster: ClusterConfig, name: ClusterPeerName): readonly NetworkPolicyPeer[] | undefined {
  if (name === 'podCIDRs' || name === 'serviceCIDRs') return unlessEmpty(cluster[name])?.map(cidrPeer);
  const component = name === 'dns' ? (cluster.dns ?? KUBE_DNS) : cluster[name];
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

/** Where caches on the node and the resolvers of clouds listen. */
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10'];

/** Wherever a cluster's DNS may run. No public server is among these. */
export const privateDnsPeers = oncePer((cluster: ClusterConfig): readonly NetworkPolicyPeer[] => {
  const own = privateRanges(cluster).filter((range) => !NOT_PUBLIC.includes(range));
  return [USUAL_DNS, ...[...PRIVATE, ...LINK_LOCAL, ...own].map(cidrPeer)];
});

export const clusterDomain = ({ domain = 'cluster.local' }: ClusterConfig): string => domain;

/** The internet, in both address families, less the cluster's own ranges. */
export const publicPeers = oncePer((cluster: ClusterConfig): readonly NetworkPolicyPeer[] => {
  const excluded = privateRanges(cluster);
  return ['0.0.0.0/0', '::/0']
    .filter((cidr) => !excluded.includes(cidr))
    .map((cidr) => ({ ipBlock: { cidr, except: excluded.filter((range) => covers(cidr, range)) } }));
});
