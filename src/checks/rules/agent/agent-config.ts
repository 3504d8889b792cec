import type { EnvVar } from '../../../../imports/k8s';
import { agentConfigIn, configTextIn, type AgentConfig, type ConfigText } from '../../../config/agent-config';
import type { ResolvedInstance } from '../../../config/model';
import type { Severity } from '../../../data/findings/finding';
import { within, type Located, type Path } from '../../../data/findings/place';
import { valueAt } from '../../../data/values';
import { INCLUDE_KEY } from '../../../operator/agent';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import { eachInstance, type Flag, type Rule } from '../../rule';

export function agentConfigOf(instance: ResolvedInstance, context: CheckContext): AgentConfig | undefined {
  return agentConfigIn(instance, (...name) => includedObject(context, ...name));
}

export function configTextOf(instance: ResolvedInstance, context: CheckContext): ConfigText | undefined {
  return configTextIn(instance, (...name) => includedObject(context, ...name));
}

/** Raises a finding at a path in the agent's config. The message is that path, followed by `words`. */
type ConfigFlag = (path: Path, words: string, severity?: Severity) => void;

export interface Agent {
  readonly instance: ResolvedInstance;
  readonly config: AgentConfig;
  readonly context: CheckContext;
  readonly flag: ConfigFlag;
  /** For a finding outside the config, with its whole message. */
  readonly flagAt: Flag;
}

type AgentCheck = (agent: Agent) => void;

/** A check of each agent whose config is in the render. */
export function eachAgent(check: AgentCheck): Rule['check'] {
  return eachInstance((instance, flagAt, context) => {
    const config = agentConfigOf(instance, context);
    if (!config) return;
    const flag: ConfigFlag = (path, words, severity) =>
      flagAt(config.origin(...path), `${config.nameOf(path)} ${words}`, severity);
    check({ instance, config, context, flag, flagAt });
  });
}

export function agentRule({ check, ...header }: Omit<Rule, 'check'> & { readonly check: AgentCheck }): Rule {
  return { ...header, check: eachAgent(check) };
}

export const variablesIn = ({
  value,
  origin,
}: Located<{ readonly env?: readonly EnvVar[] | undefined }>): Located<EnvVar>[] =>
  value.env?.map((variable, index) => ({ value: variable, origin: within(origin, 'env', index) })) ?? [];

/** The variables of the agent's container: the instance's own, then the cluster defaults that it does not override. */
export function variablesOf({ spec, origin }: ResolvedInstance, context: CheckContext): Located<EnvVar>[] {
  const defaults = context.cluster.defaults;
  const inherited = defaults ? variablesIn(defaults) : [];
  return [
    ...variablesIn({ value: spec, origin: within(origin, 'spec') }),
    ...inherited.filter(({ value }) => !spec.env?.some(({ name }) => name === value.name)),
  ];
}

export const variableOf = (
  instance: ResolvedInstance,
  context: CheckContext,
  name: string,
): Located<EnvVar> | undefined => variablesOf(instance, context).find(({ value }) => value.name === name);

/** Whether a key that the config lacks may still reach the agent: from its volume, or from a file that is included. */
export function mayComeFromElsewhere({ instance, config }: Agent, path: Path): boolean {
  const includes = path.some((_, depth) => valueAt(config.value, [...path.slice(0, depth), INCLUDE_KEY]) !== undefined);
  return includes || instance.spec.config?.mergeMode === 'merge';
}
