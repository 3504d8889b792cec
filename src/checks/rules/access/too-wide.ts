import type { ResolvedInstance } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { series, shortSeries } from '../../../data/findings/wording';
import { oncePer } from '../../../data/memoize';
import { listAt, textAt, valueAt } from '../../../data/values';
import { portsOn, type PeerSet } from '../../../network/allowance';
import { PEERS_KEY } from '../../../network/kinds/network-policy';
import { DIRECTIONS, namespaceOf, type Direction } from '../../../network/model';
import { selectorPeers } from '../../../network/policy';
import { AddressSet } from '../../../network/sets/address-set';
import { LabelSet } from '../../../network/sets/label-set';
import { PodSet } from '../../../network/sets/pod-set';
import { applicationPorts, rolePort } from '../../../operator/pods';
import { isPolicyEnabled } from '../../../operator/policy';
import { describeAddresses } from '../../../query/links';
import type { CheckContext } from '../../context';
import { eachInstance, instanceRule, inTurn, type Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';
import { admittedTo, tcpPort } from './openings';

// Access that is wider than its author is likely to have meant.

/** The instances whose base policy is in the render as it was built. */
const withIntactBase = oncePer(
  ({ policies }: CheckContext) =>
    new Set(
      policies.flatMap(({ role, unedited, instance }) => (role === 'base' && !unedited ? (instance?.id ?? []) : [])),
    ),
);

export const hasIntactBase = ({ id }: ResolvedInstance, context: CheckContext): boolean =>
  withIntactBase(context).has(id);

const notIsolated = instanceRule({
  id: 'not-isolated',
  severity: 'error',
  description:
    '`networkPolicy.enabled` is false, or a construct removed or patched the base policy, and the other policies of the render do not isolate the instance in both directions. Waive it if a policy from elsewhere does.',
  check(instance, flag, context) {
    if (hasIntactBase(instance, context)) return;
    const open = DIRECTIONS.filter((direction) => !context.network.isIsolated(context.workloadOf(instance), direction));
    if (open.length === 0) return;
    if (isPolicyEnabled(instance.spec)) {
      flag(
        [],
        `The base policy was removed or patched, and no other policy here isolates the agent's ${series(open, 'or')}, so all of it is allowed. Undo that change, or waive not-isolated with the reason.`,
      );
      return;
    }
    flag(
      ['spec', 'security', 'networkPolicy', 'enabled'],
      `spec.security.networkPolicy.enabled is false, and no other policy here isolates the agent's ${series(open, 'or')}, so all of it is allowed. An export of a static instance has this value too. Remove it to get the base policy, or waive not-isolated with the reason.`,
    );
  },
});

const emptyListAllowsAll: Rule = {
  id: 'empty-list-allows-all',
  severity: 'warning',
  description:
    'In an included policy or in `additionalEgress`, `from: []`, `to: []`, `ports: []` and a rule with nothing in it all mean "everything".',
  misses: ['from', 'to', 'ports'],
  check: eachAuthoredRule(({ kind, written, direction }, flag) => {
    if (kind === 'supplemental' || !written) return;
    const key = PEERS_KEY[direction];
    const everyone = direction === 'ingress' ? 'every source' : 'every destination';
    const fix = 'or remove the whole rule to allow nothing';
    if (written[key]?.length === 0)
      flag([key], `${key}: [] means ${everyone}, in the cluster and outside it. List the peers, ${fix}.`);
    if (written.ports?.length === 0)
      flag(['ports'], `ports: [] means every port and protocol. List the ports, ${fix}.`);
    if (!written[key] && !written.ports)
      flag([], `An empty ${direction} rule allows ${everyone} on every port. Give it "${key}" and "ports", ${fix}.`);
  }),
};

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
function whyTooWide(entry: unknown, direction: Direction): string | undefined {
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

const checkLists = eachInstance((instance, flag) => {
  for (const [path, direction] of isPolicyEnabled(instance.spec) ? LISTS : []) {
    listAt(instance, path).forEach((entry, index) => {
      const message = whyTooWide(entry, direction);
      if (message) flag([...path, index], message);
    });
  }
});

const checkPeers = eachAuthoredRule((rule, flag) => {
  selectorPeers(rule).forEach((peer, index) => {
    const message = whyTooWide(peer, rule.direction);
    if (message) flag([PEERS_KEY[rule.direction], index], message);
  });
});

const everyAddress: Rule = {
  id: 'every-address',
  severity: 'warning',
  description:
    '`0.0.0.0/0` or `::/0` in an allowlist or a peer. With exceptions, it is reported only for egress that still reaches the cloud metadata address.',
  check: inTurn(checkLists, checkPeers),
};

const strayDash: Rule = {
  id: 'stray-dash',
  severity: 'warning',
  description:
    "A namespace and a pod selector are separate peers, so either is enough, and no pod of the policy's own namespace has those labels. One peer with both was probably meant.",
  check: eachAuthoredRule((rule, flag, context) => {
    const peers = selectorPeers(rule);
    peers.forEach(({ podSelector, namespaceSelector }, index) => {
      const neighbour = peers[index - 1] ?? (peers.length === 2 ? peers[1] : undefined);
      if (!podSelector || namespaceSelector || !neighbour?.namespaceSelector || neighbour.podSelector) return;
      const labels = LabelSet.of(podSelector);
      const local = PodSet.inNamespace(namespaceOf(rule.policy), labels);
      if (labels.terms.size === 0 || context.network.workloadsIn(local).length > 0) return;
      const [namespaces, pods] =
        rule.kind === 'supplemental' ? ['namespace', 'podLabels'] : ['namespaceSelector', 'podSelector'];
      flag(
        [PEERS_KEY[rule.direction], index],
        `The ${namespaces} and the ${pods} are two peers, so the rule takes in every pod of that namespace, and ${String(labels)} only in the policy's own. To require both, put them in one list item: remove the dash between them.`,
      );
    });
  }),
};

const MAX_NAMED = 3;

const terminalWithoutLogin = instanceRule({
  id: 'terminal-without-login',
  severity: 'warning',
  description:
    "A writable web terminal has no `credential`, and a policy admits others to it, so they get a shell on the agent's data. It is a notice where only the instance's own namespace is admitted, and the render has no other pod there.",
  misses: ['credential', 'readOnly'],
  check(instance, flag, context) {
    const { webTerminal } = instance.spec;
    const terminal = !webTerminal?.credential && !webTerminal?.readOnly && rolePort(instance.spec, 'terminal');
    if (!terminal) return;
    const [network, pod] = [context.network, context.workloadOf(instance)];
    const peers = admittedTo(network, pod)
      .filter((rule) => portsOn(rule, pod).has(tcpPort(terminal.podPort)))
      .flatMap((rule) => rule.peers);
    if (peers.length === 0) return;
    const isItself = (peer: PeerSet): boolean =>
      peer instanceof PodSet &&
      peer.namespace === pod.namespace &&
      network.workloadsIn(peer).every((each) => each === pod);
    const names = peers.map((peer) =>
      peer instanceof AddressSet
        ? describeAddresses(peer)
        : peer === PodSet.ALL
          ? 'any pod'
          : `pods in ${String(peer)}`,
    );
    flag(
      ['spec', 'webTerminal'],
      `The web terminal has no login, and is open to ${shortSeries([...new Set(names)], MAX_NAMED)}: they get a shell on the agent's data. Set spec.webTerminal.credential to a Secret with a username and a password.`,
      peers.every(isItself) ? 'info' : 'warning',
    );
  },
});

const metricsExposed = instanceRule({
  id: 'metrics-exposed',
  severity: 'warning',
  description:
    'A custom Service port targets the metrics port, which has no authentication. That makes it an application port, open to every allowlist whatever `metricsIngress` says.',
  check({ spec }, flag) {
    const metrics = spec.networking?.service?.ports && rolePort(spec, 'metrics');
    if (!metrics) return;
    applicationPorts(spec).forEach(({ name, protocol, targetPort }, index) => {
      if (protocol !== 'TCP' || targetPort !== metrics.podPort) return;
      flag(
        ['spec', 'networking', 'service', 'ports', index],
        `The Service port ${name} targets the metrics port ${targetPort}, so all who may reach the application may read the metrics, which have no authentication. Remove it, and admit scrapers with spec.networking.metricsIngress.`,
      );
    });
  },
});

const allowlistsGrantMetrics = instanceRule({
  id: 'allowlists-grant-metrics',
  severity: 'info',
  description: "Before 0.39, the operator's own policy opens the metrics port to the ingress allowlists too.",
  check({ spec, policy, operator }, flag) {
    if (policy !== 'operator' || operator.release.features.metricsIngress || !isPolicyEnabled(spec)) return;
    const metrics = rolePort(spec, 'metrics');
    const list = (['allowedIngressNamespaces', 'allowedIngressCIDRs'] as const).find(
      (key) => spec.security?.networkPolicy?.[key]?.length,
    );
    if (!metrics || !list) return;
    flag(
      ['spec', 'security', 'networkPolicy', list],
      `Operator ${operator.version} also opens the metrics port ${metrics.podPort} to ${list}. To keep the two apart, use policy: static.`,
    );
  },
});

export const TOO_WIDE_RULES: readonly Rule[] = [
  notIsolated,
  emptyListAllowsAll,
  everyAddress,
  strayDash,
  terminalWithoutLogin,
  metricsExposed,
  allowlistsGrantMetrics,
];
