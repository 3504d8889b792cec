import { OUTPUT_FOLDER } from '../../kube/layout';
import { formatted, list, object, text, textList, whenAbsent } from '../../kube/schema/build';

export const ARGOCD_DEFAULTS = {
  revision: 'HEAD',
  path: OUTPUT_FOLDER,
  namespace: 'argocd',
  prefix: 'openclaw',
} as const;

const kindReference = object(
  'One kind.',
  { group: text('Its API group: empty for the core group.'), kind: formatted('The kind.', 'kind') },
  { required: ['group', 'kind'] },
);

export const argocd = object(
  'Renders an AppProject and Applications that point Argo CD at the output.',
  {
    repoURL: formatted('The Git repository, as Argo CD knows it.', 'repositoryUrl'),
    revision: formatted(
      'The branch, tag or commit to follow. When you change it or `repoURL`, push that commit to both the old place and the new.',
      'notBlank',
      { default: ARGOCD_DEFAULTS.revision },
    ),
    path: formatted(
      "The output folder in that repository. The environment's folder is below it. If you change it, bootstrap again.",
      'repositoryPath',
      { default: ARGOCD_DEFAULTS.path },
    ),
    project: whenAbsent(
      '`PREFIX-ENVIRONMENT`',
      formatted('The name of the rendered AppProject. After you change it, delete the old AppProject.', 'dnsLabel'),
    ),
    namespace: formatted('Where Argo CD runs. If you change it, bootstrap again.', 'namespace', {
      default: ARGOCD_DEFAULTS.namespace,
    }),
    prefix: formatted(
      'Starts the name of each Application. A change replaces every Application, so first make sure that no instance has `prune: true`. Included objects, and policies other than NAME.base, are deleted and made again.',
      'dnsLabel',
      { default: ARGOCD_DEFAULTS.prefix },
    ),
    destination: whenAbsent(
      "Argo CD's own cluster",
      object(
        'The target cluster, by server or by name. If you change it, the agents and their data stay in the old one.',
        {
          server: formatted("The API server's URL.", 'notBlank'),
          name: formatted("The cluster's name in Argo CD.", 'notBlank'),
        },
        { constraint: 'destination' },
      ),
    ),
    retiring: object('What the project still allows after it has left the render, so that Argo CD can prune it.', {
      namespaces: textList('Namespaces.', 'namespace'),
      kinds: list('Namespaced kinds.', kindReference),
      clusterKinds: list('Cluster-scoped kinds.', kindReference),
    }),
  },
  {
    typeName: 'ArgoCdConfig',
    required: ['repoURL'],
    safeIfBlank: ['revision', 'path', 'project', 'namespace', 'prefix', 'retiring'],
  },
);
