import type { ResolvedInstance } from '../../../config/model';
import { oncePer } from '../../../data/memoize';
import { INSTANCE_FIELDS } from '../../../operator/fields/instance';
import { INSTANCE_KIND } from '../../../operator/kinds';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { CheckContext } from '../../context';
import type { Flag } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';
import { describeUnused, unusedFields, type UnusedField } from './unused-fields';

const unreadIn = oncePer((context: CheckContext) =>
  oncePer((instance: ResolvedInstance): UnusedField[] => {
    const { spec, operator } = instance;
    const settings = {
      spec,
      clusterDefaults: clusterDefaultsOf(context)?.value,
      agentConfig: agentConfigOf(instance, context)?.value,
    };
    return unusedFields(spec, operator.release.specs[INSTANCE_KIND], INSTANCE_FIELDS, settings).map((field) => ({
      ...field,
      path: ['spec', ...field.path],
    }));
  }),
);

/** The fields of an instance's spec that the operator will not read, by their paths in the instance. */
export function unreadSpec(instance: ResolvedInstance, context: CheckContext): UnusedField[] {
  return unreadIn(context)(instance);
}

/** The check of a rule that the table of fields names. */
export function flagUnread(rule: string): (instance: ResolvedInstance, flag: Flag, context: CheckContext) => void {
  return (instance, flag, context) => {
    for (const field of unreadSpec(instance, context)) {
      if (field.rule === rule) flag(field.path, describeUnused(field), field.severity);
    }
  };
}
