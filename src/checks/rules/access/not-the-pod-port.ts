import { cached } from '../../../data/memoize';
import { compileRule, podSetsIn, portsOn } from '../../../network/allowance';
import { namespaceOf, podPortOf, type Workload } from '../../../network/model';
import type { Network } from '../../../network/network';
import { listed, selectorOf } from '../../../network/policy';
import { readParts } from '../../../network/read-parts';
import { protocolOf, type ProtocolPort } from '../../../network/sets/port-set';
import { applicationPorts, isPortRole, rolePorts } from '../../../operator/pods';
import { isInstanceWorkload } from '../../../query/instances';
import type { CheckContext } from '../../context';
import type { Rule } from '../../rule';
import { eachAuthoredRule } from './authored-rules';

/** The numbers that some Service translates. A rule with none of them needs no closer look. */
function translatedPorts({ environment }: CheckContext): Set<number> {
  const custom = environment.instances.filter(({ spec }) => spec.networking?.service?.ports);
  const ports = [
    ...applicationPorts({}),
    ...custom.flatMap(({ spec }) => applicationPorts(spec)),
    ...readParts(environment.included.map(({ object }) => object)).services.flatMap((service) => service.ports),
  ];
  return new Set(ports.filter(({ port, targetPort }) => port !== targetPort).map(({ port }) => port));
}

/** The pod port that is meant, if what is written leads to none of the pods but stands in front of one. */
export function portBehind(
  network: Network,
  pods: readonly Workload[],
  written: number | string,
  protocol: string,
): ProtocolPort | null {
  let meant: ProtocolPort | undefined;
  for (const pod of pods) {
    const roles = isInstanceWorkload(pod) && protocol === 'TCP' ? rolePorts(pod.spec) : [];
    const role = roles.find(({ role, servicePort }) => written === role || written === servicePort);
    const number = role?.servicePort ?? written;
    const mappings = network.servicesOf(pod).flatMap(({ ports }) => ports.filter((each) => each.protocol === protocol));
    if (role?.podPort === number || mappings.some((each) => podPortOf(each, pod)?.port === number)) return null;
    const mapping = mappings.find(({ port }) => port === number);
    meant ??= mapping ? podPortOf(mapping, pod) : role && { protocol: 'TCP', port: role.podPort };
  }
  return meant ?? null;
}

export const notThePodPort: Rule = {
  id: 'not-the-pod-port',
  severity: 'warning',
  description:
    'A rule names a Service port, or the container port `gateway` or `canvas` behind the proxy. Policies see the pod port that the Service sends to.',
  check(context, report) {
    const translated = translatedPorts(context);
    const answers = new Map<string, ProtocolPort | null>();
    eachAuthoredRule((rule, flag) => {
      const { policy, direction } = rule;
      listed(rule.ports)?.forEach(({ port, endPort, protocol: field }, index) => {
        if (port === undefined || endPort || !(typeof port === 'string' ? isPortRole(port) : translated.has(port)))
          return;
        const [network, protocol] = [context.network, protocolOf(field) ?? 'TCP'];
        const allowance = compileRule(rule, namespaceOf(policy));
        const sets = rule.peers === 'anywhere' ? [] : podSetsIn(allowance.peers);
        const pods = (): Workload[] =>
          direction === 'ingress'
            ? network.workloadsSelectedBy(policy)
            : sets.flatMap((set) => network.workloadsIn(set));
        const key = [
          port,
          protocol,
          ...(direction === 'ingress' ? [namespaceOf(policy), selectorOf(policy)] : ['to', ...sets]),
        ].join(' ');
        const meant = cached(answers, key, () => portBehind(network, pods(), port, protocol));
        if (!meant || portsOn(allowance, undefined).has(meant)) return;
        const cause =
          typeof port === 'string'
            ? `The port named ${port} is the container's own, behind the proxy`
            : `Port ${port} is a Service port`;
        flag(
          ['ports', index],
          `${cause}. Policies see the pod port, which is ${meant.port}, so this rule lets nothing useful through. Write ${meant.port}.`,
        );
      });
    })(context, report);
  },
};
