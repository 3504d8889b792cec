import type { InstanceSpec } from '../../../../imports/openclaw';
import { narrowedKeys } from '../../../build/policies/narrowing';
import type { ResolvedInstance } from '../../../config/model';
import { within, type Origin, type Place } from '../../../data/findings/place';
import { isList } from '../../../data/values';
import { podPortOf } from '../../../network/model';
import { hasSelector } from '../../../network/network';
import { portsOfSide } from '../../../network/ports-between';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { CheckContext } from '../../context';
import type { Rule } from '../../rule';
import { destinationOf } from './destinations';
import { hostPortIn, hostPortsBelow, type HostPort } from './host-ports';
import { OPENING_KEYS, opensTo, tcpPort } from './openings';

type ConfiguredCall = HostPort & { readonly place: Place };

function callsInEnv(env: InstanceSpec['env'], origin: Origin, overridden: InstanceSpec['env'] = []): ConfiguredCall[] {
  return (env ?? []).flatMap(({ name, value = '' }, index) => {
    const hostPort = overridden.some((other) => other.name === name) ? undefined : hostPortIn(name, value);
    return hostPort ? [{ ...hostPort, place: origin('env', index, 'value') }] : [];
  });
}

function callsOf({ spec, origin }: ResolvedInstance, context: CheckContext): ConfiguredCall[] {
  const clusterDefaults = clusterDefaultsOf(context);
  return [
    ...hostPortsBelow(spec.config?.raw, ['spec', 'config', 'raw']).map((at) => ({ ...at, place: origin(...at.path) })),
    ...callsInEnv(spec.env, within(origin, 'spec')),
    // The other containers of the pod are under the same policies.
    ...(['initContainers', 'sidecars'] as const).flatMap(
      (key) => spec[key]?.flatMap(({ env }, index) => callsInEnv(env, within(origin, 'spec', key, index))) ?? [],
    ),
    ...(clusterDefaults ? callsInEnv(clusterDefaults.value.env, clusterDefaults.origin, spec.env) : []),
  ];
}

/** Whether the connection leaves the pod as something else: through a proxy, a tailnet, or to the API server's endpoints. */
function isRerouted({ host }: HostPort, isInCluster: boolean, { spec }: ResolvedInstance): boolean {
  if (/^kubernetes\.default(\.|$)/.test(host) || (spec.tailscale?.enabled && host.endsWith('.ts.net'))) return true;
  const proxies = spec.env?.filter(({ name }) => /^(https?|all)_proxy$/i.test(name)) ?? [];
  return !isInCluster && proxies.length > 0 && !proxies.some(({ value }) => value?.includes(host));
}

function faultOf(call: HostPort, instance: ResolvedInstance, context: CheckContext): string | undefined {
  const [network, source] = [context.network, context.workloadOf(instance)];
  const { peerSets, peer, isInCluster, service } = destinationOf(network, call, instance.namespace, instance.cluster);
  // A Service without a selector can lead anywhere.
  if (isRerouted(call, isInCluster, instance) || (service && !hasSelector(service))) return;
  const [pod] = service ? network.workloadsBehind(service) : [];
  const mapping = service?.ports.find(({ port, protocol }) => port === call.port && protocol === 'TCP');
  const port = mapping ? podPortOf(mapping, pod ?? { namespace: '', labels: {} }) : tcpPort(call.port);
  if (!port || pod === source) return undefined;

  const calls = `The agent is set to call ${call.host} on port ${call.port}${port.port === call.port ? '' : ` (pod port ${port.port})`}`;
  if (
    !(pod ? portsOfSide(network, source, pod, 'egress').has(port) : opensTo(network, source, 'egress', peerSets, port))
  ) {
    const note = isInCluster && !mapping ? " If the Service maps that port to another, write the pod's." : '';
    const fix =
      port.port === 443 && !isInCluster && isList(instance.egress?.https)
        ? `Add ${peer} to egress.https.`
        : `Add a supplemental policy with egress: [{to: [${peer}], ports: [${port.port}]}].`;
    return `${calls}, and no policy lets it out. ${fix}${note}`;
  }
  if (!pod || portsOfSide(network, source, pod, 'ingress').has(port)) return undefined;
  return `${calls}, and no policy of ${network.nameOf(pod)} admits it. Add an ingress rule there.`;
}

export const noEgress: Rule = {
  id: 'no-egress',
  severity: 'warning',
  description:
    'A URL or `host:port` in `config.raw`, or in the `env` of the agent, its other containers or the ClusterDefaults, that the policies do not let the agent reach. Where the render lacks the destination, any rule that could match it counts. An `ipBlock` is taken to match no pod.',
  misses: OPENING_KEYS,
  check(context, report) {
    for (const instance of context.environment.instances) {
      for (const call of callsOf(instance, context)) {
        if (call.port === 443 && !narrowedKeys(instance.egress).includes('https')) continue;
        const message = faultOf(call, instance, context);
        if (message !== undefined) report({ subject: instance.id, place: call.place, message });
      }
    }
  },
};
