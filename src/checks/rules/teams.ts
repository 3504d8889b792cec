import type { ConnectionEnd } from '../../../imports/config';
import { isBuiltInNamespace } from '../../build/namespaces';
import type { ResolvedTeam } from '../../config/model';
import { ARGOCD_DEFAULTS } from '../../config/schema/argocd';
import { isTeams, teamAt } from '../../config/teams';
import { series } from '../../data/findings/wording';
import { valueAt } from '../../data/values';
import { builtInScope, groupOf, qualifiedName, soundsClusterScoped, type KubeObject } from '../../kube/object';
import { eachInstance, flagFor, inTurn, wholeEnvironment, type Rule } from '../rule';

/** Namespaced kinds whose controller applies whatever they point to, in any namespace. */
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

const checkInstances = eachInstance(({ id, namespace, application, origin }, flag, context) => {
  const team = teamAt(context.environment, origin('name'));
  if (!team) return;
  if (!isTeams(team, id)) flag(['namespace'], `${whose(team)}, and this instance is in ${namespace}. Move it there.`);
  if (application === undefined || !teamAt(context.environment, origin('application'))) return;
  const other = context.instancesWith('application', application).find((each) => !isTeams(team, each.id));
  if (!other) return;
  flag(
    ['application'],
    `The Application ${application} also holds ${other.id}, which is not of the team ${team.name}. Choose a name of your own.`,
  );
});

const checkObjects: Rule['check'] = ({ environment, objects }, report) => {
  // The AppProject allows only the platform team's cluster-scoped kinds, so Argo CD refuses any that this check misses.
  const platforms = objects.filter(
    ({ object, origin }) => object.metadata.namespace === undefined && !teamAt(environment, origin()),
  );
  const clusterKinds = new Set(platforms.map(({ object }) => kindOf(object)));
  const isClusterScoped = (object: KubeObject): boolean => {
    // A kind named just Cluster, such as a database's, is in a namespace.
    const isGuessed =
      clusterKinds.has(kindOf(object)) || (object.kind !== 'Cluster' && soundsClusterScoped(object.kind));
    return (builtInScope(object) ?? (isGuessed ? 'Cluster' : 'Namespaced')) === 'Cluster';
  };
  for (const { object, origin } of environment.included) {
    const team = teamAt(environment, origin());
    if (!team) continue;
    const subject = qualifiedName(object.metadata);
    const flag = flagFor(report, subject, origin);
    const start = `${whose(team)}, and this ${object.kind}`;
    if (isClusterScoped(object))
      flag(['kind'], `${start} is in no namespace. Ask the platform team to add it to the config.`);
    else if (!isTeams(team, subject))
      flag(['metadata', 'namespace'], `${start} is in ${object.metadata.namespace ?? 'no namespace'}. Move it there.`);
    else if (DEPLOYING_KINDS.has(kindOf(object)))
      flag(['kind'], `${start} can deploy to any other. Include the manifests themselves.`);
  }
};

function namespacesAt(end: ConnectionEnd): string[] {
  const named =
    typeof end === 'string'
      ? [end]
      : ['instance', 'workload', 'namespace', 'namespaces'].flatMap((key) => valueAt(end, [key]));
  return named.filter((each) => typeof each === 'string').map((each) => each.replace(/[/:].*/s, ''));
}

const checkEntries = wholeEnvironment((environment, flag) => {
  for (const { value, origin } of environment.waivers) {
    const team = teamAt(environment, origin());
    if (!team) continue;
    const key = (['instance', 'object'] as const).find(
      (each) => value[each] !== undefined && !isTeams(team, value[each]),
    );
    if (key)
      flag(origin(key), `${whose(team)}, and cannot waive a finding about ${value[key] ?? ''}. Remove the waiver.`);
  }
  for (const { value, origin } of environment.expectations) {
    const team = teamAt(environment, origin());
    if (!team || [value.from, value.to].flatMap(namespacesAt).some((name) => team.namespaces.includes(name))) continue;
    flag(
      origin(),
      `${whose(team)}, and neither end of this entry is there, so it would hold up the changes of others. Remove it.`,
    );
  }
});

export const TEAM_RULES: readonly Rule[] = [
  {
    id: 'team-overlap',
    severity: 'error',
    waivable: false,
    description:
      'A namespace or a file belongs to two teams, or a team has the namespace of the operator, of Argo CD or of Kubernetes itself. Whoever can write there controls more than their own agents.',
    check: wholeEnvironment(({ teams = [], operator, argocd }, flag) => {
      const owners = new Map([[operator.namespace, 'the operator']]);
      if (argocd) owners.set(argocd.namespace ?? ARGOCD_DEFAULTS.namespace, 'Argo CD');
      const readers = new Map<string, string>();
      for (const { name, namespaces, files, origin } of teams) {
        namespaces.forEach((namespace, index) => {
          const isKubernetes = isBuiltInNamespace(namespace) && namespace !== 'default';
          const owner = owners.get(namespace) ?? (isKubernetes ? 'Kubernetes' : undefined);
          const message = `${namespace} belongs to ${owner ?? ''}, so it cannot be of the team ${name} too. Give the team a namespace of its own.`;
          if (owner !== undefined) flag(origin('namespaces', index), message);
          owners.set(namespace, `the team ${name}`);
        });
        for (const file of files) {
          const message = `${file} is read for the teams ${readers.get(file) ?? ''} and ${name}. Give each team a folder of its own.`;
          if (readers.has(file)) flag(origin('files'), message);
          readers.set(file, name);
        }
      }
    }),
  },
  {
    id: 'outside-team',
    severity: 'error',
    waivable: false,
    description:
      "A team's file reaches outside the team's namespaces: with an instance, an object, a cluster-scoped kind, a kind that deploys other objects, an Application that others use, a waiver, or an `expect` entry about others. Its own Namespace counts, since other teams' policies may trust its labels.",
    check(context, report) {
      if (context.environment.teams?.length) inTurn(checkInstances, checkObjects, checkEntries)(context, report);
    },
  },
];
