import { limitsLookups } from '../../../build/policies/hosts/lookups';
import type { CompiledRule } from '../../../network/allowance';
import { nameOfPolicy } from '../../../network/policy';
import { regionsOf, type Region } from '../../../network/region';
import { AddressSet } from '../../../network/sets/address-set';
import { PodSet } from '../../../network/sets/pod-set';
import type { Rule } from '../../rule';

const isLimiting = ({ rule: { lookups } }: CompiledRule): boolean =>
  lookups?.every((name) => !/^\*+$/.test(name)) ?? false;

function overlaps({ peer: a, ports }: Region, { peer: b, ports: others }: Region): boolean {
  if (!ports.overlaps(others)) return false;
  if (a instanceof PodSet) return b instanceof PodSet && a.intersect(b).length > 0;
  return a instanceof AddressSet && b instanceof AddressSet && a.overlaps(b);
}

export const lookupsNotLimited: Rule = {
  id: 'lookups-not-limited',
  severity: 'warning',
  description:
    "Under `hostEgress: cilium` an agent may look up only its own hosts and the cluster's names. Another rule that opens the same DNS server plainly, or to every name, lifts that limit, and data can then leave in lookups.",
  check(context, report) {
    for (const instance of context.environment.instances.filter(limitsLookups)) {
      const pod = context.workloadOf(instance);
      const rules = context.network.rulesAllowing(pod, 'egress');
      const limited = regionsOf(rules.filter(isLimiting), 'egress', pod);
      for (const other of rules.filter((each) => !isLimiting(each))) {
        const opened = regionsOf([other], 'egress', pod);
        if (!limited.some((region) => opened.some((each) => overlaps(region, each)))) continue;
        report({
          subject: instance.id,
          place: other.rule.origin(),
          message: `The rule ${other.name} of ${nameOfPolicy(other.policy)} opens DNS for every name, which lifts the limit to the agent's hosts, so data can leave in lookups. Keep that rule from selecting the agent, or from opening DNS.`,
        });
      }
    }
  },
};
