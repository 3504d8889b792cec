import type { Peer } from '../../../imports/config';
import type { LabelSelector, NetworkPolicyPeer } from '../../../imports/k8s';
import type { FindObject } from '../../config/agent-config';
import type { ResolvedInstance } from '../../config/model';
import type { PlusPeer } from '../../config/written-types';
import { inputFinding, type Report } from '../../data/findings/finding';
import { formatPath, type Origin, type Path } from '../../data/findings/place';
import { didYouMean, series } from '../../data/findings/wording';
import { cached, oncePer } from '../../data/memoize';
import { NAMESPACE_NAME_LABEL } from '../../kube/names';
import { BACK_END_NAMES, backEndOf } from '../../network/kinds/foreign';
import { namespacePeer, type HostPeer, type PolicyPeer, type PolicyRule } from '../../network/policy';
import { selectorLabels } from '../../operator/pods';
import { clusterPeers } from './cluster';

/** What the peers and ports of one instance's policies are resolved against. */
export interface PolicyScope {
  readonly instance: ResolvedInstance;
  /** Takes the path by which a message names a peer or a port. */
  readonly origin: Origin;
  /** The instances that a peer may name, by `namespace/name`. */
  readonly instances: ReadonlyMap<string, ResolvedInstance>;
  /** Finds what `needed` reads beside the instance: the cluster defaults, and the agent's config. */
  readonly find: FindObject;
  readonly report: Report;
}

/** Validation has turned each cdk8s-plus peer into a raw one. */
type PlainPeer = Exclude<Peer, PlusPeer>;

const byName = (operator: 'In' | 'NotIn', values: readonly string[]): LabelSelector => ({
  matchExpressions: [{ key: NAMESPACE_NAME_LABEL, operator, values }],
});

export function writtenPeer(peer: Exclude<PlainPeer, string | { instance: string } | HostPeer>): NetworkPolicyPeer {
  if ('cidr' in peer) return { ipBlock: peer };
  const podSelector = 'podLabels' in peer ? { matchLabels: peer.podLabels } : undefined;
  if ('namespace' in peer) return namespacePeer(peer.namespace, podSelector);
  if ('namespaces' in peer) return { namespaceSelector: byName('In', peer.namespaces), podSelector };
  if ('allNamespacesExcept' in peer)
    return { namespaceSelector: byName('NotIn', peer.allNamespacesExcept), podSelector };
  if ('namespaceLabels' in peer) return { namespaceSelector: { matchLabels: peer.namespaceLabels }, podSelector };
  return 'podLabels' in peer ? { podSelector } : peer;
}

/** The instance that a peer names, if it names one that exists. */
export function namedInstance(peer: Peer, { instances }: PolicyScope): ResolvedInstance | undefined {
  return typeof peer === 'object' && 'instance' in peer ? instances.get(peer.instance) : undefined;
}

export function reportUnknownPeer(path: Path, reason: string, { origin, report }: PolicyScope): [] {
  report(inputFinding('unknown-peer', `${formatPath(path)} ${reason}`, origin(...path)));
  return [];
}

export function reportInvalid(path: Path, reason: string, { origin, report }: PolicyScope): [] {
  report(inputFinding('invalid-value', `${formatPath(path)} ${reason}`, origin(...path)));
  return [];
}

/** Each suggestion looks at every instance, so a fleet of wrong names gets only this many. */
const MAX_SUGGESTIONS = 50;

const suggestions = oncePer<object, Map<string, string>>(() => new Map());

function suggestInstance(id: string, { instances }: PolicyScope): string {
  const made = suggestions(instances);
  return made.has(id) || made.size < MAX_SUGGESTIONS ? cached(made, id, () => didYouMean(id, instances.keys())) : '';
}

/** An unknown peer is reported and stands for nobody. `path` is where the instance's config has it. */
export function resolvePeer(
  written: Exclude<Peer, 'anywhere'>,
  path: Path,
  scope: PolicyScope,
): readonly NetworkPolicyPeer[] {
  const peer = written as Exclude<PlainPeer, 'anywhere'>;
  if (typeof peer === 'string') {
    return (
      clusterPeers(scope.instance.cluster, peer) ??
      reportUnknownPeer(path, `is ${peer}, and cluster.${peer} is not set. Set it.`, scope)
    );
  }
  if ('host' in peer) {
    const reason =
      'is a host, which only egress.https and the egress of a supplemental policy can name. Write its range as {cidr: RANGE}.';
    return reportInvalid(path, reason, scope);
  }
  if (!('instance' in peer)) return [writtenPeer(peer)];
  const target = namedInstance(peer, scope);
  if (target) return [namespacePeer(target.namespace, { matchLabels: selectorLabels(target.name) })];
  const fix =
    suggestInstance(peer.instance, scope) || ' For one that is rendered elsewhere, use namespace and podLabels.';
  return reportUnknownPeer(path, `names ${peer.instance}, which is not an instance of this environment.${fix}`, scope);
}

type WrittenPeers<Word = never> = readonly (Peer | Word)[] | 'anywhere';

function resolveEach<Word>(
  peers: WrittenPeers<Word>,
  path: Path,
  scope: PolicyScope,
  resolve: (peer: Exclude<Peer, 'anywhere'> | Word, path: Path, scope: PolicyScope) => readonly PolicyPeer[],
): PolicyRule['peers'] {
  if (peers === 'anywhere') return peers;
  const resolved = peers.flatMap((peer, index) => (peer === 'anywhere' ? [] : resolve(peer, [...path, index], scope)));
  if (!peers.includes('anywhere')) return resolved;
  if (peers.length > 1)
    reportInvalid(
      path,
      'has anywhere beside other peers, which would then have no effect. Keep one or the other.',
      scope,
    );
  return 'anywhere';
}

export const resolvePeers = (peers: WrittenPeers, path: Path, scope: PolicyScope): PolicyRule['peers'] =>
  resolveEach<never>(peers, path, scope, resolvePeer);

/** Whether a written peer stands for host names. */
export const standsForHosts = (peer: Peer | 'needed'): peer is HostPeer | 'needed' =>
  peer === 'needed' || (typeof peer === 'object' && 'host' in peer);

function resolveDestination(
  peer: Exclude<Peer, 'anywhere'> | 'needed',
  path: Path,
  scope: PolicyScope,
): readonly PolicyPeer[] {
  if (!standsForHosts(peer)) return resolvePeer(peer, path, scope);
  const backEnd = backEndOf(scope.instance.cluster);
  if (!backEnd) {
    const reason = `${peer === 'needed' ? 'stands for hosts' : 'is a host'}, which a NetworkPolicy cannot name, and cluster.hostEgress is not set. Set it to ${series(BACK_END_NAMES, 'or')}.`;
    return reportUnknownPeer(path, reason, scope);
  }
  if (peer === 'needed') return [];
  const reason = backEnd.checkHost?.(peer.host);
  return reason === undefined ? [peer] : reportInvalid([...path, 'host'], reason, scope);
}

/** Peers among which hosts may be. `needed` gives rules of its own, and no peer here. */
export const resolveDestinations = (
  peers: WrittenPeers<'needed'>,
  path: Path,
  scope: PolicyScope,
): PolicyRule['peers'] => resolveEach<'needed'>(peers, path, scope, resolveDestination);
