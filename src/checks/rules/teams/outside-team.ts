import type { ConnectionEnd } from '../../../../imports/config';
import type { ResolvedEnvironment, ResolvedTeam } from '../../../config/model';
import { isTeams, teamAt } from '../../../config/teams';
import { series } from '../../../data/findings/wording';
import { groupBy } from '../../../data/groups';
import { valueAt } from '../../../data/values';
import { builtInScope, groupOf, qualifiedName, soundsClusterScoped, type KubeObject } from '../../../kube/object';
import type { CheckContext } from '../../context';
import type { Rule, RuleFinding } from '../../rule';

/** Kinds that are in a namespace, and have a controller apply whatever they point to, anywhere. */
const DEPLOYING_KINDS = new Set([
  'argoproj.io/Application',
  'argoproj.io/ApplicationSet',
  'argoproj.io/AppProject',
  'helm.cattle.io/HelmChart',
  'helm.toolkit.fluxcd.io/HelmRelease',
  'kustomize.toolkit.fluxcd.io/Kustomization',
]);

const kindOf = (object: KubeObject): string => `${groupOf(object)}/${object.kind}`;

const whose = ({ name, namespaces }: ResolvedTeam): string => `The team ${name} has ${series(namespaces, 'and')}`;

function* instanceFaults(environment: ResolvedEnvironment): Generator<RuleFinding> {
  const applications = groupBy(environment.instances, ({ application }) => application);
  for (const { id, namespace, application, origin } of environment.instances) {
    const team = teamAt(environment, origin('name'));
    if (!team) continue;
    if (!isTeams(team, id))
      yield {
        subject: id,
        place: origin('namespace'),
        message: `${whose(team)}, and this instance is in ${namespace}. Move it there.`,
      };
    const isChosen = application !== undefined && teamAt(environment, origin('application'));
    const other = isChosen ? applications.get(application)?.find((each) => !isTeams(team, each.id)) : undefined;
    if (other) {
      const message = `The Application ${application ?? ''} also holds ${other.id}, which is not of the team ${team.name}. Choose a name of your own.`;
      yield { subject: id, place: origin('application'), message };
    }
  }
}

function* objectFaults({ environment, objects }: CheckContext): Generator<RuleFinding> {
  // The AppProject allows exactly these, so Argo CD refuses any other cluster-scoped kind that is not known here.
  const platforms = objects.filter(
    ({ object, origin }) => object.metadata.namespace === undefined && !teamAt(environment, origin()),
  );
  const clusterKinds = new Set(platforms.map(({ object }) => kindOf(object)));
  const isClusterScoped = (object: KubeObject): boolean => {
    // A database cluster, say, is in a namespace.
    const isGuessed =
      clusterKinds.has(kindOf(object)) || (object.kind !== 'Cluster' && soundsClusterScoped(object.kind));
    return (builtInScope(object) ?? (isGuessed ? 'Cluster' : 'Namespaced')) === 'Cluster';
  };
  for (const { object, origin } of environment.included) {
    const team = teamAt(environment, origin());
    if (!team) continue;
    const subject = qualifiedName(object.metadata);
    const refuse = (path: string[], fault: string): RuleFinding => ({
      subject,
      place: origin(...path),
      message: `${whose(team)}, and ${fault}`,
    });
    if (isClusterScoped(object))
      yield refuse(['kind'], `this ${object.kind} is in no namespace. Ask the platform team to add it to the config.`);
    else if (!isTeams(team, subject))
      yield refuse(
        ['metadata', 'namespace'],
        `this ${object.kind} is in ${object.metadata.namespace ?? 'no namespace'}. Move it there.`,
      );
    else if (DEPLOYING_KINDS.has(kindOf(object)))
      yield refuse(['kind'], `this ${object.kind} can deploy to any other. Include the manifests themselves.`);
  }
}

function namespacesAt(end: ConnectionEnd): string[] {
  const named =
    typeof end === 'string'
      ? [end]
      : ['instance', 'workload', 'namespace', 'namespaces'].flatMap((key) => valueAt(end, [key]));
  return named.filter((each) => typeof each === 'string').map((each) => each.replace(/[/:].*/s, ''));
}

function* entryFaults(environment: ResolvedEnvironment): Generator<RuleFinding> {
  for (const { value, origin } of environment.waivers) {
    const team = teamAt(environment, origin());
    const key = (['instance', 'object'] as const).find(
      (each) => team && value[each] !== undefined && !isTeams(team, value[each]),
    );
    if (team && key)
      yield {
        place: origin(key),
        message: `${whose(team)}, and cannot waive a finding about ${value[key] ?? ''}. Remove the waiver.`,
      };
  }
  for (const { value, origin } of environment.expectations) {
    const team = teamAt(environment, origin());
    if (team && ![value.from, value.to].flatMap(namespacesAt).some((name) => team.namespaces.includes(name)))
      yield {
        place: origin(),
        message: `${whose(team)}, and neither end of this entry is there, so it would hold up the changes of others. Remove it.`,
      };
  }
}

export const outsideTeam: Rule = {
  id: 'outside-team',
  severity: 'error',
  waivable: false,
  description:
    "A team's file reaches outside the team's namespaces: with an instance, an object, a cluster-scoped kind, a kind that deploys other objects, an Application that others use, a waiver, or an `expect` entry about others. Its own Namespace counts, since other teams' policies may trust its labels.",
  check(context, report) {
    const { environment } = context;
    if (!environment.teams?.length) return;
    [...instanceFaults(environment), ...objectFaults(context), ...entryFaults(environment)].forEach((fault) =>
      report(fault),
    );
  },
};
