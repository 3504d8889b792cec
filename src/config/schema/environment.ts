import { CHART_NAME, DEFAULT_NAMESPACE } from '../../openclaw/chart/installation';
import { chartValues } from '../../openclaw/chart/values';
import { clusterDefaultsSpec } from '../../openclaw/schema/cluster-defaults';
import { BUILT_IN_VERSION } from '../../openclaw/versions';
import {
  annotations,
  flag,
  formatted,
  labels,
  list,
  map,
  object,
  portNumber,
  text,
  textList,
} from '../../schema/build';
import { allOptional, type Schema } from '../../schema/schema';
import { instance, instanceDefaults, waiverFields } from './instance';
import { instancePeer, namespacePeer, podLabels, port } from './peers';

const deferred = (schema: Schema): Schema => ({ ...schema, deferred: true });

export const operator = object(
  'The operator: which release, and how it is installed.',
  {
    version: formatted('The release. Any but the built-in one needs `crds`, or `install: false`.', 'version', {
      default: BUILT_IN_VERSION,
    }),
    release: formatted('What Helm calls the release name. It decides the names of objects.', 'releaseName', {
      default: CHART_NAME,
    }),
    namespace: formatted('Where it runs.', 'namespace', { default: DEFAULT_NAMESPACE }),
    values: deferred({
      ...allOptional(chartValues),
      description:
        "The chart's values, key for key. Maps merge with the defaults, lists replace them, and null removes one.",
      tsType: 'Overrides<MergedChartValues>',
    }),
    install: flag('Render the operator. Set it to false when it is installed by other means.', true),
    crds: textList("Files or globs with the release's own CRDs, to render and to check against."),
  },
  { typeName: 'OperatorConfig' },
);

const component = (description: string): Schema =>
  object(
    description,
    {
      namespace: formatted('The namespace of its pods.', 'namespace'),
      podLabels,
      cidr: formatted('Its address range, if no selector can match it, as on the host network.', 'cidr'),
      cidrs: textList('Its address ranges, if there are several.', 'cidr'),
    },
    { typeName: 'ClusterComponent', constraint: 'clusterComponent' },
  );

const server = (description: string, byDefault: string): Schema => {
  const { properties, ...rest } = component(description);
  return {
    ...rest,
    typeName: undefined,
    properties: { ...properties, port: portNumber(`The port that it listens on. ${byDefault}`) },
  };
};

export const cluster = object(
  'Facts about the cluster, for checks and for peers that are named.',
  {
    ingressController: component('The ingress controller or Gateway.'),
    prometheus: component('What scrapes metrics.'),
    dns: server('Cluster DNS. The pods labelled k8s-app: kube-dns in kube-system, if left out.', '53, if left out.'),
    apiServer: server("The API server's real endpoints, not its Service address.", '443 and 6443, if left out.'),
    podCIDRs: textList('The ranges that pods get their addresses from.', 'cidr'),
    serviceCIDRs: textList('The ranges that Services get their addresses from.', 'cidr'),
  },
  { typeName: 'ClusterConfig' },
);

export const ARGOCD_DEFAULTS = { revision: 'HEAD', path: 'dist', namespace: 'argocd' } as const;

const kindReference = object(
  'One kind.',
  { group: text('Its API group: empty for the core group.'), kind: formatted('The kind.', 'kind') },
  { required: ['group', 'kind'] },
);

const argocd = object(
  'Renders an AppProject and Applications that point Argo CD at the output.',
  {
    repoURL: formatted('The Git repository, as Argo CD knows it.', 'repositoryUrl'),
    revision: formatted('The branch, tag or commit to follow.', 'notBlank', { default: ARGOCD_DEFAULTS.revision }),
    path: formatted("The output folder in that repository. The environment's folder is below it.", 'repositoryPath', {
      default: ARGOCD_DEFAULTS.path,
    }),
    project: formatted('The name of the rendered AppProject. openclaw-ENVIRONMENT, if left out.', 'dnsLabel'),
    namespace: formatted('Where Argo CD runs.', 'namespace', { default: ARGOCD_DEFAULTS.namespace }),
    prefix: formatted('Starts the name of each Application. openclaw, if left out.', 'dnsLabel'),
    destination: object(
      "The target cluster, by server or by name. Argo CD's own, if left out.",
      {
        server: formatted("The API server's URL.", 'notBlank'),
        name: formatted("The cluster's name in Argo CD.", 'notBlank'),
      },
      { constraint: 'destination' },
    ),
    retiring: object('What the project still allows after it has left the render, so that Argo CD can prune it.', {
      namespaces: textList('Namespaces.', 'namespace'),
      kinds: list('Namespaced kinds.', kindReference),
      clusterKinds: list('Cluster-scoped kinds.', kindReference),
    }),
  },
  { typeName: 'ArgoCdConfig', required: ['repoURL'] },
);

const namespace = object(
  'One namespace.',
  {
    create: flag('Render it. Set it to false when it is managed elsewhere.'),
    labels: labels('Labels for it.'),
    annotations: annotations('Annotations for it.'),
    prune: flag('Let Argo CD delete it, and all that is in it, when it leaves Git.', false),
  },
  { typeName: 'NamespaceConfig' },
);

const end: Schema = {
  typeName: 'ConnectionEnd',
  description:
    'One end of a connection. Text is a name from `cluster`, or what `reach` takes: NS/NAME, NS, NS:key=value or an address.',
  anyOf: [
    { type: 'string' },
    instancePeer,
    namespacePeer,
    object(
      'A workload.',
      { workload: formatted('The workload, as NAMESPACE/NAME.', 'namespacedName') },
      { required: ['workload'] },
    ),
    object('Addresses.', { cidr: formatted('The range.', 'cidr') }, { required: ['cidr'] }),
  ],
};

export const expectation = object(
  'A connection that must be allowed, or must not be.',
  { from: end, to: end, port, allowed: flag('Whether it must be allowed.') },
  { typeName: 'Expectation', required: ['from', 'to', 'port', 'allowed'] },
);

export const waiver = object(
  'Accepts the findings of one rule.',
  {
    ...waiverFields,
    instance: formatted('Only for this instance, as NAMESPACE/NAME.', 'namespacedName'),
    object: text('Only for this included object, as NAMESPACE/NAME.'),
  },
  { typeName: 'Waiver', required: ['rule', 'reason'] },
);

/** Deferred parts are checked one by one, so that a fault in one hides nothing in the others. */
export const environment = object(
  'One cluster, rendered to a folder of its own.',
  {
    operator: deferred(operator),
    cluster,
    argocd,
    clusterDefaults: deferred(clusterDefaultsSpec),
    instanceDefaults: deferred(instanceDefaults),
    instances: deferred(list('The agents.', instance)),
    include: textList(
      'Files, folders or globs of plain manifests, relative to the config. A leading ! leaves files out.',
    ),
    createNamespaces: flag('Render the namespaces of the operator and of the instances.', true),
    namespaces: map('Settings for single namespaces, by name.', namespace, { keyConstraint: 'namespace' }),
    expect: deferred(list('Access that must hold, or synth fails.', expectation)),
    waive: deferred(list('Findings that are fine.', waiver)),
  },
  { typeName: 'EnvironmentConfig' },
);

export const config = object(
  'The config of cdk8s-openclaw.',
  {
    $schema: text('Where an editor finds the JSON Schema of this file.'),
    environments: map('The environments, by name.', deferred(environment), {
      keyConstraint: 'dnsLabel',
      minProperties: 1,
      emptyFix: 'Add an environment, such as prod.',
    }),
  },
  { typeName: 'Config', required: ['environments'] },
);
