import type { ResolvedInstance } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { isList, textAt, valueAt } from '../../../data/values';
import { PEERS_KEY } from '../../../network/kinds/network-policy';
import type { Direction } from '../../../network/model';
import { selectorPeers } from '../../../network/policy';
import { AddressSet } from '../../../network/sets/address-set';
import { isPolicyEnabled } from '../../../operator/policy';
import type { Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';

const POLICY = ['spec', 'security', 'networkPolicy'];

/** An instance's lists of CIDRs or of peers. */
const LISTS: readonly (readonly [Path, Direction])[] = [
  [[...POLICY, 'allowedIngressCIDRs'], 'ingress'],
  [[...POLICY, 'allowedEgressCIDRs'], 'egress'],
  [['spec', 'networking', 'metricsIngress', 'allowedCIDRs'], 'ingress'],
  [['egress', 'dns'], 'egress'],
  [['egress', 'https'], 'egress'],
];

const CLOUD_METADATA = AddressSet.ofCidrs(['169.254.169.254/32']);

/** `entry` is a CIDR, a `{cidr, except}` or a raw peer. */
function faultOf(entry: unknown, direction: Direction): string | undefined {
  const block = valueAt(entry, ['ipBlock']) ?? entry;
  const cidr = typeof block === 'string' ? block : textAt(block, ['cidr']);
  if (!cidr?.endsWith('/0')) return undefined;
  const except = (valueAt(block, ['except']) ?? []) as readonly string[];
  if (except.length === 0) {
    return direction === 'ingress'
      ? `${cidr} admits every address, and under some network plugins every pod. List the ranges of the clients.`
      : `${cidr} is not only the internet: it takes in private networks and the cloud's metadata service. List the ranges that are needed, or for HTTPS set egress.https to public.`;
  }
  if (direction === 'ingress' || !AddressSet.ofBlock({ cidr, except }).overlaps(CLOUD_METADATA)) return undefined;
  return `${cidr} with these exceptions still takes in the cloud's metadata service, which hands out credentials. Add 169.254.0.0/16 to except.`;
}

function faultsIn(instance: ResolvedInstance, [path, direction]: (typeof LISTS)[number]): [Path, string][] {
  const entries = valueAt(instance, path);
  return (isList(entries) ? entries : []).flatMap((entry, index): [Path, string][] => {
    const fault = faultOf(entry, direction);
    return fault === undefined ? [] : [[[...path, index], fault]];
  });
}

export const everyAddress: Rule = {
  id: 'every-address',
  severity: 'warning',
  description:
    '`0.0.0.0/0` or `::/0` in an allowlist or a peer. With exceptions, it is reported only for egress that still reaches the cloud metadata address.',
  check(context, report) {
    for (const instance of context.environment.instances) {
      if (!isPolicyEnabled(instance.spec)) continue;
      for (const [path, message] of LISTS.flatMap((list) => faultsIn(instance, list)))
        report({ subject: instance.id, place: instance.origin(...path), message });
    }
    eachAuthoredRule((rule, flag) => {
      selectorPeers(rule).forEach((peer, index) => {
        const fault = faultOf(peer, rule.direction);
        if (fault !== undefined) flag([PEERS_KEY[rule.direction], index], fault);
      });
    })(context, report);
  },
};
