import type { EnvVar } from '../../../../imports/k8s';
import type { AgentConfig } from '../../../config/agent-config';
import type { ResolvedInstance } from '../../../config/model';
import type { Severity } from '../../../data/findings/finding';
import { within, type Located, type Path, type Place } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { valueAt } from '../../../data/values';
import { INCLUDE_KEY } from '../../../operator/agent';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { CheckContext } from '../../context';
import type { Rule } from '../../rule';
import { agentConfigOf } from './agent-config';

/** Raises a finding at a path in the agent's config. `fault` is the words that follow that path. */
type ConfigFlag = (path: Path, fault: string, severity?: Severity) => void;

export interface Agent {
  readonly instance: ResolvedInstance;
  readonly config: AgentConfig;
  readonly context: CheckContext;
  readonly flag: ConfigFlag;
  /** For a finding outside the config, with its whole message. */
  readonly flagAt: (place: Place, message: string, severity?: Severity) => void;
}

const configsIn = oncePer((context: CheckContext) =>
  context.environment.instances.flatMap((instance) => {
    const config = agentConfigOf(instance, context);
    return config ? { instance, config } : [];
  }),
);

type AgentCheck = (agent: Agent) => void;

/** A check of each agent whose config is in the render. */
export function eachAgent(check: AgentCheck): Rule['check'] {
  return (context, report) => {
    for (const { instance, config } of configsIn(context)) {
      const flagAt: Agent['flagAt'] = (place, message, severity) =>
        report({ subject: instance.id, place, message, severity });
      const flag: ConfigFlag = (path, fault, severity) =>
        flagAt(config.origin(...path), `${config.nameOf(path)} ${fault}`, severity);
      check({ instance, config, context, flag, flagAt });
    }
  };
}

export function agentRule({ check, ...header }: Omit<Rule, 'check'> & { readonly check: AgentCheck }): Rule {
  return { ...header, check: eachAgent(check) };
}

/** A variable of the agent's container: the instance's own, or else the cluster's default. */
export function variableOf(
  { instance, context }: Pick<Agent, 'instance' | 'context'>,
  name: string,
): Located<EnvVar> | undefined {
  const own = { value: instance.spec, origin: within(instance.origin, 'spec') };
  for (const holder of [own, clusterDefaultsOf(context)]) {
    const index = holder?.value.env?.findIndex((variable) => variable.name === name) ?? -1;
    const value = holder?.value.env?.[index];
    if (holder && value) return { value, origin: within(holder.origin, 'env', index) };
  }
  return undefined;
}

/** Whether a key that the config lacks may still reach the agent: from its volume, or from a file that is included. */
export function mayComeFromElsewhere({ instance, config }: Agent, path: Path): boolean {
  const includes = path.some((_, depth) => valueAt(config.value, [...path.slice(0, depth), INCLUDE_KEY]) !== undefined);
  return includes || instance.spec.config?.mergeMode === 'merge';
}
