import { policyName } from '../../../build/policies/base';
import { qualifiedName } from '../../../kube/object';
import { compilePorts, compileRule } from '../../../network/allowance';
import { DIRECTIONS, namespaceOf, type Direction } from '../../../network/model';
import type { Network } from '../../../network/network';
import { listed, selectorOf, selectorPeers, type Policy } from '../../../network/policy';
import { regionsOf, subtractRegions, type Region } from '../../../network/region';
import { PortSet } from '../../../network/sets/port-set';
import type { ClusterInstance } from '../../../operator/instance';
import { isInstanceWorkload } from '../../../query/instances';
import { inTurn, type Rule } from '../../rule';
import { eachAuthoredRule, eachIncludedPolicy, type AuthoredRule } from './authored-rules';

const FIXES: Readonly<Record<Direction, string>> = {
  ingress: 'To narrow, use allowSameNamespaceIngress: false, the allowlists or metricsIngress, with policy: static.',
  egress:
    "To narrow, use the instance's egress.https or egress.dns, or shorten allowedEgressCIDRs, with policy: static.",
};

const DNS = PortSet.of('TCP', 53).union(PortSet.of('UDP', 53));

/** What an instance's own settings allow: its base and metrics policies, and the operator's. */
function ownRegions(network: Network, pod: ClusterInstance, direction: Direction): Region[] {
  const names = [pod.name, policyName(pod.name, 'base'), policyName(pod.name, 'metrics')];
  const own = network.policiesSelecting(pod, direction).filter(({ metadata }) => names.includes(metadata.name));
  return regionsOf(network.rulesOf(own, direction), direction, pod);
}

/** The ports of a rule that adds nothing, because the instance opens them to more peers already. */
function narrowedPorts(network: Network, pod: ClusterInstance, rule: AuthoredRule): PortSet {
  const { policy, direction } = rule;
  const own = ownRegions(network, pod, direction);
  const regions = regionsOf([compileRule(rule, namespaceOf(policy))], direction, pod);
  const isInside = (region: Region, wider: Region): boolean =>
    subtractRegions([region], [wider]).length === 0 &&
    subtractRegions([{ ...region, peer: wider.peer }], regions).length > 0;
  const addsNothing = regions.every((region) => own.some((wider) => isInside(region, wider)));
  return addsNothing ? PortSet.unionOf(regions.map(({ ports }) => ports)) : PortSet.NONE;
}

const namesAddresses = (rule: AuthoredRule): boolean => selectorPeers(rule).some(({ ipBlock }) => ipBlock);

/** Whether a policy selects pods that have no labels. It may exclude some pods, but it is not aimed at an instance. */
const isNamespaceWide = (policy: Policy): boolean => selectorOf(policy).matches({});

/** A default deny that leaves DNS open is written for pods that have no policy of their own. */
const isDefaultDenyWithDns = (policy: Policy): boolean =>
  isNamespaceWide(policy) && (policy.egress?.some(({ ports }) => compilePorts(ports).ports.overlaps(DNS)) ?? false);

/** Whether a rule could be an attempt to narrow. An instance's own egress reaches pods on little but ports 443 and 53. */
function mayNarrow(rule: AuthoredRule): boolean {
  if (rule.kind === 'additionalEgress' || isNamespaceWide(rule.policy)) return false;
  const isUsual = listed(rule.ports)?.every(({ port }) => port === 443 || port === 53) ?? false;
  return rule.direction === 'ingress' || isUsual || namesAddresses(rule);
}

const checkRules = eachAuthoredRule((rule, flag, context) => {
  if (!mayNarrow(rule)) return;
  const { policy, direction, kind } = rule;
  const pods = context.network.workloadsSelectedBy(policy);
  let ports = PortSet.NONE;
  // If any selected pod gains something from the rule, the rule is of use.
  for (const pod of pods) {
    ports = isInstanceWorkload(pod) ? narrowedPorts(context.network, pod, rule) : PortSet.NONE;
    if (ports.isEmpty) return;
  }
  // People add DNS to any egress policy out of habit.
  if (ports.isEmpty || (ports.subtract(DNS).isEmpty && policy[direction]?.length !== 1)) return;
  const name = kind === 'included' ? policy.metadata.name : policy.metadata.name.replace(/^[^.]*\./, '');
  flag(
    [],
    `This rule of ${name} adds nothing, and policies cannot narrow one another: the instance's own ${direction} keeps ${String(ports)} open to more than the rule lists. ${FIXES[direction]}`,
    kind === 'supplemental' && (direction === 'ingress' || !namesAddresses(rule)) ? 'info' : 'warning',
  );
});

const checkDenials = eachIncludedPolicy((policy, flag, context) => {
  if (isDefaultDenyWithDns(policy)) return;
  for (const direction of DIRECTIONS.filter((each) => policy[each]?.length === 0)) {
    const pods = context.network.workloadsSelectedBy(policy).filter(isInstanceWorkload);
    const pod = pods.find((each) => ownRegions(context.network, each, direction).length > 0);
    if (!pod) continue;
    const ports = PortSet.unionOf(ownRegions(context.network, pod, direction).map((region) => region.ports));
    flag(
      ['spec', direction],
      `${policy.metadata.name} allows no ${direction}, but policies only add: ${qualifiedName(pod)} keeps what its own policy opens, on ${String(ports)}. ${FIXES[direction]}`,
      isNamespaceWide(policy) ? 'info' : 'warning',
    );
  }
});

export const cannotNarrow: Rule = {
  id: 'cannot-narrow',
  severity: 'warning',
  description:
    "An added policy denies, or lists fewer peers than the instance's own policy allows. Policies only add, so the wider access stays. It is a notice for a namespace-wide default deny, unless that leaves DNS open, and for a supplemental rule for ingress or towards pods.",
  misses: ['supplementalPolicies'],
  check: inTurn(checkRules, checkDenials),
};
