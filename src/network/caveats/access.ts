import { hostSetsIn, podSetsIn, type CompiledRule } from '../allowance';
import { DIRECTIONS, type Workload } from '../model';
import type { Network } from '../network';
import { isPlain } from '../policy';
import { admits } from '../ports-between';
import { PortSet } from '../sets/port-set';
import {
  aboutPolicy,
  areRivals,
  Caveat,
  lacksLookup,
  leftOutCaveat,
  leftOutIn,
  mayCoverPods,
  podLabelCaveats,
  portsByEndPort,
  restsOnUnknownLabels,
  type CaveatKind,
} from './caveat';

function namesSctp({ policy, ports, namedPorts }: CompiledRule): boolean {
  const byNumber = ports.overlaps(PortSet.every('SCTP')) && !ports.equals(PortSet.ALL);
  return isPlain(policy) && (byNumber || namedPorts.some(({ protocol }) => protocol === 'SCTP'));
}

function lookupCaveats(network: Network, pod: Workload): Caveat[] {
  const rules = network.rulesOver(pod, 'egress');
  return rules
    .filter((rule) => hostSetsIn(rule.peers).some((hosts) => lacksLookup(rule, hosts, rules)))
    .map(({ policy }) => aboutPolicy('no-lookup', policy));
}

export function tieCaveats(network: Network, pod: Workload): Caveat[] {
  return DIRECTIONS.flatMap((direction) => {
    const ordered = network.rulesOver(pod, direction).filter(({ policy }) => policy.priority !== undefined);
    const tied = ordered.filter((rule) => ordered.some((other) => areRivals(rule, other) || areRivals(other, rule)));
    return tied.map(({ policy }) => aboutPolicy('priority-tie', policy));
  });
}

/** What could change a listing of these workloads' access. */
export function accessCaveats(network: Network, workloads: readonly Workload[] = network.parts.workloads): Caveat[] {
  const rules = network.rulesOf([...new Set(workloads.flatMap((workload) => network.policiesSelecting(workload)))]);
  const about = (kind: CaveatKind, test: (rule: CompiledRule) => boolean): Caveat[] =>
    rules.filter(test).map(({ policy }) => aboutPolicy(kind, policy));
  const sets = [...new Set(rules.flatMap(({ rule, peers }) => (rule.peers === 'anywhere' ? [] : podSetsIn(peers))))];
  const byLabel = sets.filter(({ namespaceLabels }) => namespaceLabels.terms.size > 0);
  const unlabelled = network.workloadNamespaces.filter((namespace) =>
    byLabel.some((pods) => restsOnUnknownLabels(network, pods, namespace)),
  );
  const asked = new Set(workloads);
  const onHost = network.parts.workloads.filter(
    (pod) =>
      pod.hostNetwork && ((asked.has(pod) && network.policiesSelecting(pod).length > 0) || admits(network, sets, pod)),
  );
  return Caveat.merge([
    ...about('ip-block', (rule) => mayCoverPods(network, rule)),
    ...onHost.map((workload) => new Caveat('host-network', network.nameOf(workload))),
    ...about('sctp', namesSctp),
    ...about('end-port', (rule) => !portsByEndPort(rule).isEmpty),
    ...about('unknown-peers', ({ rule }) => rule.unknownPeers !== undefined),
    ...about('layer-7', ({ rule }) => rule.isConditional === true),
    ...workloads.flatMap((workload) => lookupCaveats(network, workload)),
    ...workloads.flatMap((workload) => tieCaveats(network, workload)),
    ...workloads.flatMap((workload) => podLabelCaveats(network, workload)),
    ...unlabelled.map((namespace) => new Caveat('namespace-labels', namespace)),
    ...leftOutIn(network, new Set(workloads.map(({ namespace }) => namespace))).map(leftOutCaveat),
  ]);
}
