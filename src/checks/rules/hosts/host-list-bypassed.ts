import { enforcesHosts, isLimitedToHosts } from '../../../build/policies/hosts/host-lists';
import type { ResolvedInstance } from '../../../config/model';
import { shortSeries } from '../../../data/findings/wording';
import { addressesIn, hostSetsIn, type CompiledRule } from '../../../network/allowance';
import { foreignName, leftOutIn } from '../../../network/caveats/caveat';
import { sourceOf } from '../../../network/kinds/network-policy';
import { nameOfPolicy } from '../../../network/policy';
import { jointInternet } from '../../../network/ports-between';
import { holdsHosts } from '../../../network/sets/address-set';
import { isEveryHost } from '../../../network/sets/host-set';
import { PortSet } from '../../../network/sets/port-set';
import type { Rule } from '../../rule';

/** The fix for a rule that follows from a setting, by the field that the policy gives for it. */
const FIXES: readonly (readonly [source: RegExp, fix: string])[] = [
  [/\.allowDNS$/, 'Set egress.dns to cluster.'],
  [/^(every instance|egress\.https)$/, 'Set egress.https to a list of hosts, such as [needed].'],
];

const API_SERVER = PortSet.of('TCP', 6443);
const HTTPS = PortSet.of('TCP', 443);

const MAX_NAMED = 3;

const opensInternet = ({ peers }: CompiledRule): boolean =>
  holdsHosts(addressesIn(peers)) || hostSetsIn(peers).some(isEveryHost);

function fixFor({ policy, name, ports }: CompiledRule, { spec }: ResolvedInstance): string {
  const source = sourceOf(policy, name) ?? '';
  const known = FIXES.find(([pattern]) => pattern.test(source))?.[1];
  if (known) return known;
  if (!/^spec\.\w+\.enabled/.test(source)) return 'Narrow that rule, or remove it.';
  if (ports.equals(API_SERVER)) return 'Set egress.apiServer to cluster.';
  return `A mesh needs that. Limit what it carries in ${spec.tailscale?.enabled ? "Tailscale's" : "NetBird's"} own policy, and waive this.`;
}

export const hostListBypassed: Rule = {
  id: 'host-list-bypassed',
  severity: 'error',
  description:
    'An instance names hosts, and another rule lets it reach the whole internet. On a port of the list, that makes the list pointless, and is an error if `egress.https` is meant to limit it. On any other port, DNS included, it is a warning: data leaves there just as well. So is a policy that could not be evaluated.',
  check(context, report) {
    for (const instance of context.environment.instances.filter(enforcesHosts)) {
      const [network, pod] = [context.network, context.workloadOf(instance)];
      const rules = network.rulesAllowing(pod, 'egress');
      const isLimited = isLimitedToHosts(instance);
      const hostPorts = PortSet.unionOf(
        rules.filter((each) => hostSetsIn(each.peers).length > 0 && !opensInternet(each)).map(({ ports }) => ports),
      );
      // A deny can cut one rule into several parts.
      const wide = new Map(
        [...jointInternet(network.allowancesOf(pod, 'egress')), ...rules.filter(opensInternet)].map((each) => [
          each.rule,
          each,
        ]),
      );
      for (const each of wide.values()) {
        const undone = each.ports.intersect(isLimited ? hostPorts.union(HTTPS) : hostPorts);
        if (each.ports.isEmpty || (undone.isEmpty && !isLimited)) continue;
        const opens = `${each.name} of ${nameOfPolicy(each.policy)}${opensInternet(each) ? '' : ', with others,'} lets the agent reach the whole internet`;
        const effect = undone.isEmpty
          ? `${opens} on ${String(each.ports)}, which is a way around its list of hosts.`
          : `${opens} on ${String(undone)}, so its list of hosts limits nothing there.`;
        report({
          subject: instance.id,
          place: each.rule.origin(),
          severity: isLimited && !undone.isEmpty ? 'error' : 'warning',
          message: `The rule ${effect} ${fixFor(each, instance)}`,
        });
      }
      const unread = leftOutIn(network, new Set([instance.namespace]), true).flatMap((each) =>
        each.policies ? [] : foreignName(each),
      );
      if (isLimited && unread.length > 0)
        report({
          subject: instance.id,
          place: instance.origin('egress', 'https'),
          severity: 'warning',
          message: `${shortSeries(unread, MAX_NAMED)} could not be evaluated, and may open a way around the agent's list of hosts. Check that by hand, and waive this.`,
        });
    }
  },
};
