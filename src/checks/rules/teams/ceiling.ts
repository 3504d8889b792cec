import { isTeams, teamAt } from '../../../config/teams';
import { POD_SECURITY_LABEL, qualifiedName } from '../../../kube/object';
import { flagFor, type Flag, type Rule } from '../../rule';
import { checkAccess } from './access';
import { checkContent } from './content';

// What a team may do in its own namespaces when no guardrail is written.

const checkNamespaces: Rule['check'] = (context, report) => {
  for (const { name: team, namespaces, origin } of context.environment.teams ?? []) {
    namespaces.forEach((name, index) => {
      const rendered = context.renderedAs(context.cluster.find('Namespace', undefined, name));
      const level = rendered?.object.metadata.labels?.[POD_SECURITY_LABEL];
      if (level === 'baseline' || level === 'restricted') return;
      const flag = flagFor(report, name, rendered?.origin ?? origin);
      if (rendered) {
        const message = `This namespace of the team ${team} enforces less than the Pod Security level baseline, so a pod there can take its node. Remove the label, or waive this.`;
        flag(['metadata', 'labels', POD_SECURITY_LABEL], message);
      } else {
        const message = `This namespace of the team ${team} is not rendered here, so it may not enforce the Pod Security level baseline. Label it ${POD_SECURITY_LABEL}: baseline where it is made, and waive this with object: ${name}.`;
        flag(['namespaces', index], message, 'info');
      }
    });
  }
};

const checkObjects: Rule['check'] = (context, report) => {
  for (const rendered of [...context.ofRole('instance'), ...context.ofRole('included')]) {
    const { object, origin } = rendered;
    const [team, subject] = [teamAt(context.environment, origin('metadata', 'name')), qualifiedName(object.metadata)];
    // What is elsewhere is an error of outside-team.
    if (!team || !isTeams(team, subject)) continue;
    const flag: Flag = (at, message) =>
      flagFor(report, subject, origin)(at, `${message} Only a waiver in the platform's config lifts this.`);
    checkContent(rendered, team, flag, context);
    checkAccess(rendered, team, flag, context);
  }
};

export const teamCeiling: Rule = {
  id: 'team-ceiling',
  severity: 'error',
  waivable: 'byPlatform',
  description:
    "A team's file reaches the node, another team or more addresses than the environment's `instanceDefaults` allow, admits anyone to an agent, or gives a pod a way round its policies. [The guide](../guides/add-a-team.md#the-ceiling) lists each limit. A team's namespace that enforces less than Pod Security `baseline` is an error too, and one that is not rendered here is a notice.",
  check(context, report) {
    if (!context.environment.teams?.length) return;
    checkNamespaces(context, report);
    checkObjects(context, report);
  },
};
