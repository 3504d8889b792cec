import type { ClusterDefaultsSpec } from '../../../../imports/openclaw';
import { agentConfigIn, type AgentConfig, type FindObject } from '../../../config/agent-config';
import type { ResolvedInstance } from '../../../config/model';
import { within, type Located } from '../../../data/findings/place';
import { isData, valueAt } from '../../../data/values';
import { backEndOf } from '../../../network/kinds/foreign';
import { listed, tcp, type PolicyRule } from '../../../network/policy';
import { isClusterName } from '../../../network/sets/host-set';
import { callsOf, HTTPS_PORT, type Call, type Variable } from '../../../operator/calls';
import { CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../../../operator/kinds';
import { withClusterDefaults } from '../../../operator/pod/pod';
import type { PolicyScope } from '../peers';

/** Follows the setting in what a policy says of a rule's source. */
export const THROUGH_NEEDED = ', through needed';

export const asksForNeeded = ({ egress }: ResolvedInstance): boolean =>
  listed(egress.https)?.includes('needed') ?? false;

/** By name, so that a variable added before one does not change what the policy says of it. */
function variablesOf({ value: { env = [] }, origin }: Located<ClusterDefaultsSpec>, owner: string): Variable[] {
  return env.map(({ name, value }, index) => ({
    name,
    value,
    setting: `${owner}.env[${name}]`,
    place: origin('env', index),
  }));
}

function variablesInConfig({ value, origin, nameOf }: AgentConfig): Variable[] {
  return [['env'], ['env', 'vars']].flatMap((path) => {
    const map = valueAt(value, path);
    return Object.entries(isData(map) ? map : {}).flatMap(([name, text]) =>
      typeof text === 'string'
        ? [{ name, value: text, setting: nameOf([...path, name]), place: origin(...path, name) }]
        : [],
    );
  });
}

/** What an instance's settings call, with what the cluster defaults add. */
export function instanceCalls(instance: ResolvedInstance, find: FindObject): Call[] {
  const { spec, origin } = instance;
  const found = find(CLUSTER_DEFAULTS_KIND, undefined, CLUSTER_DEFAULTS_NAME);
  const defaults: Located<ClusterDefaultsSpec> | undefined = found && {
    value: found.object.spec ?? {},
    origin: within(found.origin, 'spec'),
  };
  const config = agentConfigIn(instance, find);
  const variables = [
    ...variablesOf({ value: { env: spec.env }, origin: within(origin, 'spec') }, 'spec'),
    ...(defaults ? variablesOf(defaults, 'clusterDefaults') : []),
    ...(config ? variablesInConfig(config) : []),
  ].filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index);
  return callsOf({ spec: withClusterDefaults(spec, defaults?.value), origin, variables, config }).filter(
    ({ hosts }) => !hosts.some((host) => isClusterName(host, instance.cluster.domain)),
  );
}

/** Whether the back end is of any use to a call. */
export const canCarry = ({ cluster }: ResolvedInstance, { neverProxied }: Call): boolean =>
  cluster.hostEgress !== 'proxy' || neverProxied === undefined;

/** Unless the config itself asks for `needed`, it stays within the port that `egress.https` is about. */
export const neededOpens = ({ writtenEgress }: ResolvedInstance, port: number): boolean =>
  port === HTTPS_PORT || writtenEgress?.https !== undefined;

/** A rule for each setting, less the hosts that an earlier one has, and those that the back end could only say more widely. */
export function neededRules({ instance, find }: PolicyScope): PolicyRule[] {
  if (!asksForNeeded(instance)) return [];
  const { checkHost } = backEndOf(instance.cluster) ?? {};
  const given = new Set<string>();
  return instanceCalls(instance, find)
    .filter((call) => canCarry(instance, call) && neededOpens(instance, call.port))
    .map(({ hosts, port, setting, place }) => {
      const fresh = hosts.filter((host) => !given.has(`${host}:${port}`) && checkHost?.(host) === undefined);
      for (const host of fresh) given.add(`${host}:${port}`);
      return {
        peers: fresh.map((host) => ({ host })),
        ports: [tcp(port)],
        source: setting + THROUGH_NEEDED,
        origin: () => place,
      };
    });
}
