import type { ClusterDefaultsSpec } from '../../../imports/openclaw';
import { agentConfigIn, type AgentConfig, type FindObject } from '../../config/agent-config';
import type { ResolvedInstance } from '../../config/model';
import { within, type Located } from '../../data/findings/place';
import { isData, valueAt } from '../../data/values';
import type { Variable } from '../../operator/calls';
import { CLUSTER_DEFAULTS_KIND, CLUSTER_DEFAULTS_NAME } from '../../operator/kinds';

// The variables that an agent gets, as far as the render shows them.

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

export function clusterDefaultsIn(find: FindObject): Located<ClusterDefaultsSpec> | undefined {
  const found = find(CLUSTER_DEFAULTS_KIND, undefined, CLUSTER_DEFAULTS_NAME);
  return found && { value: found.object.spec ?? {}, origin: within(found.origin, 'spec') };
}

/** From its spec, the cluster defaults and the agent's own config. The first of a name wins. */
export function instanceVariables(instance: ResolvedInstance, find: FindObject): Variable[] {
  const [defaults, config] = [clusterDefaultsIn(find), agentConfigIn(instance, find)];
  return [
    ...variablesOf({ value: { env: instance.spec.env }, origin: within(instance.origin, 'spec') }, 'spec'),
    ...(defaults ? variablesOf(defaults, 'clusterDefaults') : []),
    ...(config ? variablesInConfig(config) : []),
  ].filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index);
}
