import type { ResolvedInstance } from '../../../config/model';
import { within } from '../../../data/findings/place';
import { oncePer } from '../../../data/memoize';
import { agentVersionOf } from '../../../operator/agent';
import type { CheckedInstance, ReleaseRule } from '../../../operator/releases/changes';
import { compareVersions, RELEASES } from '../../../operator/versions';
import { clusterDefaultsOf } from '../../cluster-defaults';
import type { CheckContext } from '../../context';
import { includedObject } from '../../included';
import type { Rule } from '../../rule';
import { agentConfigOf } from '../agent/agent-config';

function holdsFor(rule: ReleaseRule, { operator: { release }, spec }: ResolvedInstance): boolean {
  const lastWord = release.changes.findLast(
    ({ rules, fixes }) => rules?.includes(rule) === true || fixes?.includes(rule),
  );
  if (!lastWord?.rules?.includes(rule)) return false;
  if (!rule.agents) return true;
  const { from, before } = rule.agents;
  const agent = agentVersionOf(spec);
  return (
    agent !== undefined &&
    (from === undefined || compareVersions(agent, from) >= 0) &&
    (before === undefined || compareVersions(agent, before) < 0)
  );
}

const viewsIn = oncePer((context: CheckContext) =>
  oncePer((instance: ResolvedInstance): CheckedInstance => ({
    name: instance.name,
    namespace: instance.namespace,
    spec: instance.spec,
    origin: within(instance.origin, 'spec'),
    version: instance.operator.version,
    clusterDefaults: clusterDefaultsOf(context)?.value ?? {},
    agentConfig: agentConfigOf(instance, context)?.value,
    originOf: (kind, name) => includedObject(context, kind, instance.namespace, name)?.origin,
  })),
);

function ofRelease(rule: ReleaseRule): Rule {
  const { agents, check, ...header } = rule;
  return {
    ...header,
    check(context, report) {
      for (const instance of context.environment.instances) {
        if (!holdsFor(rule, instance)) continue;
        check(viewsIn(context)(instance), (place, message, severity) =>
          report({ subject: instance.id, place, message, severity }),
        );
      }
    },
  };
}

/** Each release's folder states these. */
export const RELEASE_RULES: readonly Rule[] = RELEASES.flatMap(({ rules = [] }) => rules.map(ofRelease));
