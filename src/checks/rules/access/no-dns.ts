import type { ResolvedInstance } from '../../../config/model';
import type { Path } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { isList } from '../../../data/values';
import { EVERYTHING, type PeerSet } from '../../../network/allowance';
import { isForeignPolicy } from '../../../network/kinds/foreign';
import { isPolicyEnabled } from '../../../operator/policy';
import type { CheckContext } from '../../context';
import { instanceRule } from '../../rule';
import { hasIntactBase } from './not-isolated';
import { OPENING_KEYS, opensTo, peerSetsOf } from './openings';

const DNS_PORT = 53;

const field = (key: string): Path => ['spec', 'security', 'networkPolicy', key];

const hasOwnForeignPolicies = oncePer(({ objects }: CheckContext) =>
  objects.some(({ role, object }) => role === 'included' && isForeignPolicy(object)),
);

/** The setting that could have cut DNS off, and what to say of it. Undefined spares the instance the question. */
function suspectOf(instance: ResolvedInstance, context: CheckContext): readonly [Path, string] | undefined {
  const { spec, cluster, egress, policy } = instance;
  const port = cluster.dns?.port ?? DNS_PORT;
  const outcome = 'so the agent can resolve no name.';
  if (!isPolicyEnabled(spec))
    return [
      field('enabled'),
      `The policies that isolate the agent's egress open no DNS, ${outcome} Let it out to the cluster's DNS on ${port}, UDP and TCP.`,
    ];
  if (spec.security?.networkPolicy?.allowDNS === false)
    return [
      field('allowDNS'),
      `allowDNS is false and no other rule opens DNS, ${outcome} To allow only the DNS of the cluster, remove it and set egress.dns to cluster.`,
    ];
  if (port !== DNS_PORT && (egress?.dns ?? 'anywhere') === 'anywhere') {
    const fix =
      policy === 'static'
        ? 'Set egress.dns to cluster.'
        : `Add a supplemental policy with egress: [{to: [dns], ports: [${port}/UDP, ${port}]}].`;
    return [
      ['egress', 'dns'],
      `cluster.dns.port is ${port}, and the policies open DNS only on ${DNS_PORT}, ${outcome} ${fix}`,
    ];
  }
  if (hasIntactBase(instance, context) && !hasOwnForeignPolicies(context)) return undefined;
  return [
    [],
    `A policy denies DNS, or a patch took its rule out, ${outcome} The command "reach ${instance.id} ${cluster.dns ? 'dns' : 'kube-system:k8s-app=kube-dns'} ${port}/UDP" says which.`,
  ];
}

export const noDns = instanceRule({
  id: 'no-dns',
  severity: 'warning',
  description:
    'No rule opens DNS, so the agent can resolve no name: `allowDNS` is false, `cluster.dns.port` is not the port that is open, or a policy of your own leaves DNS out or denies it.',
  misses: OPENING_KEYS,
  check(instance, flag, context) {
    const suspect = suspectOf(instance, context);
    if (!suspect) return;
    const { dns } = instance.cluster;
    const opens = (peers: readonly PeerSet[], port: number): boolean =>
      opensTo(context.network, context.workloadOf(instance), 'egress', peers, { protocol: 'UDP', port });
    // A list may name other resolvers than the cluster's.
    const isAnyResolver = !dns || isList(instance.egress?.dns);
    if ((dns && opens(peerSetsOf(dns), dns.port ?? DNS_PORT)) || (isAnyResolver && opens(EVERYTHING.peers, DNS_PORT)))
      return;
    flag(...suspect);
  },
});
