// What differs between platforms, and between the network plugins that enforce policies. No other code knows one by name.

/** How a network plugin reads a policy. */
export interface PluginFacts {
  /** Its value of `cluster.plugin`. */
  readonly name: string;
  /** As a sentence names it. */
  readonly title: string;
  /**
   * Whether an address block matches a pod, a node and a Service's address. Undefined where that is not known.
   * A plugin that matches no Service's address sees the pod behind it instead.
   */
  readonly blockMatches: { readonly pods: boolean; readonly nodes: boolean | undefined; readonly services: boolean };
  /** The kinds beside NetworkPolicy that it enforces, as `GROUP/Kind`. */
  readonly enforces: readonly string[];
  /** The kinds that it enforces only in some versions, or behind a switch. */
  readonly mayEnforce: readonly string[];
  /** The value of `cluster.hostEgress` that only this plugin serves. */
  readonly hostEgress?: string;
}

const ADMIN_KINDS = ['AdminNetworkPolicy', 'BaselineAdminNetworkPolicy'].map(
  (kind) => `policy.networking.k8s.io/${kind}`,
);
const CLUSTER_POLICY = 'policy.networking.k8s.io/ClusterNetworkPolicy';

export const PLUGINS: readonly PluginFacts[] = [
  {
    name: 'cilium',
    title: 'Cilium',
    blockMatches: { pods: false, nodes: false, services: false },
    enforces: ['cilium.io/CiliumNetworkPolicy', 'cilium.io/CiliumClusterwideNetworkPolicy'],
    mayEnforce: [CLUSTER_POLICY],
    hostEgress: 'cilium',
  },
  {
    name: 'calico',
    title: 'Calico',
    blockMatches: { pods: true, nodes: true, services: false },
    enforces: ['projectcalico.org', 'crd.projectcalico.org'].flatMap((group) => [
      `${group}/NetworkPolicy`,
      `${group}/GlobalNetworkPolicy`,
    ]),
    mayEnforce: [...ADMIN_KINDS, CLUSTER_POLICY],
  },
  {
    name: 'kube-router',
    title: 'kube-router',
    blockMatches: { pods: true, nodes: true, services: false },
    enforces: [],
    mayEnforce: [],
  },
  {
    name: 'aws',
    title: 'the Amazon VPC CNI',
    blockMatches: { pods: true, nodes: true, services: true },
    enforces: ['networking.k8s.aws/ApplicationNetworkPolicy', 'networking.k8s.aws/ClusterNetworkPolicy'],
    mayEnforce: [],
    hostEgress: 'eks',
  },
  {
    name: 'azure',
    title: 'Azure Network Policy Manager',
    blockMatches: { pods: true, nodes: true, services: false },
    enforces: [],
    mayEnforce: [],
  },
  {
    name: 'ovn',
    title: 'OVN-Kubernetes',
    blockMatches: { pods: true, nodes: true, services: false },
    enforces: [...ADMIN_KINDS, 'k8s.ovn.org/EgressFirewall'],
    mayEnforce: [],
  },
  {
    name: 'gke',
    title: 'GKE Dataplane V2',
    blockMatches: { pods: false, nodes: undefined, services: false },
    enforces: ['networking.gke.io/FQDNNetworkPolicy'],
    mayEnforce: ['cilium.io/CiliumClusterwideNetworkPolicy'],
    hostEgress: 'gke',
  },
];

/** Where something that a platform runs answers. */
export interface Server {
  readonly namespace?: string;
  readonly podLabels?: Readonly<Record<string, string>>;
  readonly cidrs?: readonly string[];
  /** Its place in the Service range, where a policy must name the Service's own address: 1 for the first. */
  readonly serviceAddress?: number;
  readonly port?: number;
}

/** Where a platform has DNS, the API server and cloud identity. */
export interface PlatformFacts {
  /** Its value of `cluster.platform`. */
  readonly name: string;
  readonly title: string;
  /** The plugins that can run on it. */
  readonly plugins: readonly string[];
  /** The plugin that it comes with, if its users seldom choose another. */
  readonly ownPlugin?: string;
  /** Every place where a pod's lookups may go. */
  readonly dns: readonly Server[];
  readonly apiServer: Server;
  /** Where a pod gets the token of its cloud identity. */
  readonly tokenEndpoints: readonly Server[];
}

export const KUBE_DNS: Server = { namespace: 'kube-system', podLabels: { 'k8s-app': 'kube-dns' } };

export const PLATFORMS: readonly PlatformFacts[] = [
  {
    name: 'gke',
    title: 'GKE',
    plugins: ['gke', 'calico', 'cilium'],
    dns: [
      KUBE_DNS,
      // NodeLocal DNSCache is a pod under Dataplane V2. Otherwise it takes over the address of kube-dns.
      { namespace: 'kube-system', podLabels: { 'k8s-app': 'node-local-dns' }, serviceAddress: 10 },
      // Cloud DNS, with and without that cache.
      { cidrs: ['169.254.20.10/32', '169.254.169.254/32'] },
    ],
    apiServer: { port: 443 },
    tokenEndpoints: [{ cidrs: ['169.254.169.254/32'], port: 80 }],
  },
  {
    name: 'eks',
    title: 'EKS',
    plugins: ['aws', 'calico', 'cilium'],
    // In Auto Mode CoreDNS runs on the node, where no selector finds it.
    dns: [{ ...KUBE_DNS, serviceAddress: 10 }],
    apiServer: { serviceAddress: 1, port: 443 },
    tokenEndpoints: [{ cidrs: ['169.254.170.23/32', 'fd00:ec2::23/128'], port: 80 }],
  },
  {
    name: 'aks',
    title: 'AKS',
    plugins: ['azure', 'calico', 'cilium'],
    dns: [KUBE_DNS],
    apiServer: { port: 443 },
    tokenEndpoints: [],
  },
  {
    name: 'openshift',
    title: 'OpenShift',
    plugins: ['ovn', 'calico', 'cilium'],
    ownPlugin: 'ovn',
    dns: [{ namespace: 'openshift-dns', port: 5353 }],
    apiServer: { port: 6443 },
    tokenEndpoints: [],
  },
  {
    name: 'k3s',
    title: 'k3s',
    plugins: ['kube-router', 'calico', 'cilium', 'ovn'],
    ownPlugin: 'kube-router',
    dns: [KUBE_DNS],
    apiServer: { port: 6443 },
    tokenEndpoints: [],
  },
];

/** The keys of `cluster` that pick the rows. */
export interface PlatformKeys {
  readonly platform?: string | undefined;
  readonly plugin?: string | undefined;
  readonly hostEgress?: string | undefined;
}

export const platformOf = ({ platform }: PlatformKeys): PlatformFacts | undefined =>
  PLATFORMS.find(({ name }) => name === platform);

const pluginNamed = (plugin: string | undefined): PluginFacts | undefined =>
  PLUGINS.find(({ name }) => name === plugin);

/** The plugin that `hostEgress` needs. The proxy needs none. */
export const pluginForHosts = ({ hostEgress }: PlatformKeys): PluginFacts | undefined =>
  hostEgress === undefined ? undefined : PLUGINS.find((plugin) => plugin.hostEgress === hostEgress);

/** Undefined where the keys leave a doubt. */
export const pluginOf = (cluster: PlatformKeys): PluginFacts | undefined =>
  pluginNamed(cluster.plugin) ?? pluginForHosts(cluster) ?? pluginNamed(platformOf(cluster)?.ownPlugin);

/** The plugins that the keys leave open. What all of them agree on holds for the cluster. */
export function possiblePlugins(cluster: PlatformKeys): readonly PluginFacts[] {
  const plugin = pluginOf(cluster);
  return plugin ? [plugin] : PLUGINS.filter(({ name }) => platformOf(cluster)?.plugins.includes(name) ?? true);
}
