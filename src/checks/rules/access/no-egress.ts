import type { InstanceSpec } from '../../../../imports/openclaw';
import type { ResolvedInstance } from '../../../config/model';
import { narrowedKeys } from '../../../config/policies/narrowing';
import { within, type Origin, type Place } from '../../../findings/place';
import { portsOfSide } from '../../../reach/ports-between';
import { podPortOf } from '../../../reach/services';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { CheckContext } from '../../context';
import type { Rule } from '../../rule';
import { destinationOf } from './destinations';
import { endpointIn, endpointsBelow, type Endpoint } from './endpoints';
import { OPENING_KEYS, opensTo, tcpPort } from './openings';

type Call = Endpoint & { readonly place: Place };

function callsInEnv(env: InstanceSpec['env'], origin: Origin, overridden: InstanceSpec['env'] = []): Call[] {
  return (env ?? []).flatMap(({ name, value = '' }, index) => {
    const endpoint = overridden.some((other) => other.name === name) ? undefined : endpointIn(name, value);
    return endpoint ? [{ ...endpoint, place: origin('env', index, 'value') }] : [];
  });
}

function callsOf({ spec, origin }: ResolvedInstance, context: CheckContext): Call[] {
  const clusterDefaults = clusterDefaultsOf(context);
  return [
    ...endpointsBelow(spec.config?.raw, ['spec', 'config', 'raw']).map((at) => ({ ...at, place: origin(...at.path) })),
    ...callsInEnv(spec.env, within(origin, 'spec')),
    // The other containers of the pod are under the same policies.
    ...(['initContainers', 'sidecars'] as const).flatMap(
      (key) => spec[key]?.flatMap(({ env }, index) => callsInEnv(env, within(origin, 'spec', key, index))) ?? [],
    ),
    ...(clusterDefaults ? callsInEnv(clusterDefaults.value.env, clusterDefaults.origin, spec.env) : []),
  ];
}

/** Whether the connection leaves the pod as something else: through a proxy, a tailnet, or to the API server's endpoints. */
function isRerouted({ host }: Endpoint, isInCluster: boolean, { spec }: ResolvedInstance): boolean {
  if (/^kubernetes\.default(\.|$)/.test(host) || (spec.tailscale?.enabled && host.endsWith('.ts.net'))) return true;
  const proxies = spec.env?.filter(({ name }) => /^(https?|all)_proxy$/i.test(name)) ?? [];
  return !isInCluster && proxies.length > 0 && !proxies.some(({ value }) => value?.includes(host));
}

function faultOf(call: Endpoint, instance: ResolvedInstance, context: CheckContext): string | undefined {
  const [world, source] = [context.network, context.workloadOf(instance)];
  const { parties, peer, isInCluster, service } = destinationOf(world, call, instance.namespace);
  // A Service without a selector can lead anywhere.
  if (isRerouted(call, isInCluster, instance) || (service && Object.keys(service.selector).length === 0)) return;
  const [pod] = service ? world.workloadsBehind(service) : [];
  const mapping = service?.ports.find(({ port, protocol }) => port === call.port && protocol === 'TCP');
  const port = mapping ? podPortOf(mapping, pod ?? { namespace: '', labels: {} }) : tcpPort(call.port);
  if (!port || pod === source) return undefined;

  const calls = `The agent is set to call ${call.host} on port ${call.port}${port.port === call.port ? '' : ` (pod port ${port.port})`}`;
  if (!(pod ? portsOfSide(world, source, pod, 'egress').has(port) : opensTo(world, source, 'egress', parties, port))) {
    const note = isInCluster && !mapping ? " If the Service maps that port to another, write the pod's." : '';
    return `${calls}, and no policy lets it out. Add a supplemental policy with egress: [{to: [${peer}], ports: [${port.port}]}].${note}`;
  }
  if (!pod || portsOfSide(world, source, pod, 'ingress').has(port)) return undefined;
  return `${calls}, and no policy of ${world.nameOf(pod)} admits it. Add an ingress rule there.`;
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
