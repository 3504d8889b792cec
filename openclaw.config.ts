import { defineConfig, type ClusterConfig, type InstanceSpec, type SupplementalPolicyConfig } from 'cdk8s-openclaw';

const cluster: ClusterConfig = {
  ingressController: { namespace: 'ingress-nginx', podLabels: { 'app.kubernetes.io/name': 'ingress-nginx' } },
  prometheus: { namespace: 'monitoring', podLabels: { 'app.kubernetes.io/name': 'prometheus' } },
  podCIDRs: ['10.244.0.0/16'],
  serviceCIDRs: ['10.96.0.0/12'],
};

const argocd = { repoURL: 'https://git.example.com/platform/agents.git', revision: 'main' };

// Keys live in a Secret that is made outside this repository. Only its name is committed.
const everyAgent: InstanceSpec = {
  image: { tag: '2026.6.1' },
  envFrom: [{ secretRef: { name: 'model-keys' } }],
  resources: { requests: { cpu: '500m', memory: '1Gi' }, limits: { cpu: '2', memory: '4Gi' } },
};

const localModels: InstanceSpec['config'] = {
  raw: {
    models: {
      providers: { local: { baseUrl: 'http://vllm.models.svc.cluster.local:8000/v1', apiKey: '${VLLM_API_KEY}' } },
    },
  },
};

const modelServer: SupplementalPolicyConfig = {
  name: 'models',
  egress: [{ to: [{ namespace: 'models', podLabels: { app: 'vllm' } }], ports: [8000] }],
};

const servedAt = (host: string): InstanceSpec['networking'] => ({
  ingress: {
    enabled: true,
    className: 'nginx',
    hosts: [{ host }],
    tls: [{ hosts: [host], secretName: 'support-tls' }],
  },
});

export default defineConfig({
  environments: {
    prod: {
      cluster,
      argocd,
      operator: { values: { replicaCount: 2, metrics: { serviceMonitor: { enabled: true } } } },
      clusterDefaults: { env: [{ name: 'TZ', value: 'UTC' }] },
      instanceDefaults: {
        namespace: 'agents',
        // An agent runs code that a model wrote. It gets the internet, and nothing private that is not listed.
        egress: { dns: 'cluster', https: 'public' },
        spec: {
          ...everyAgent,
          storage: { persistence: { size: '20Gi' } },
          security: { networkPolicy: { allowSameNamespaceIngress: false } },
          observability: { metrics: { serviceMonitor: { enabled: true } } },
          networking: {
            metricsIngress: {
              from: 'AllowedPeers',
              allowedNamespaces: ['monitoring'],
              podSelector: { matchLabels: { 'app.kubernetes.io/name': 'prometheus' } },
            },
          },
        },
      },
      instances: [
        {
          name: 'support',
          spec: {
            networking: servedAt('support.example.com'),
            security: { networkPolicy: { allowedIngressNamespaces: ['ingress-nginx'] } },
          },
          supplementalPolicies: [
            {
              name: 'portal',
              ingress: [{ from: [{ namespace: 'portal', podLabels: { app: 'web' } }], ports: ['gateway'] }],
            },
            {
              name: 'database',
              egress: [{ to: [{ namespace: 'data', podLabels: { 'cnpg.io/cluster': 'tickets' } }], ports: [5432] }],
            },
            { name: 'ask-research', egress: [{ to: [{ instance: 'agents/research' }], ports: ['gateway'] }] },
          ],
        },
        {
          name: 'research',
          spec: { config: localModels },
          supplementalPolicies: [
            modelServer,
            { name: 'support', ingress: [{ from: [{ instance: 'agents/support' }], ports: ['gateway'] }] },
          ],
        },
      ],
      expect: [
        {
          from: { namespace: 'portal', podLabels: { app: 'web' } },
          to: { instance: 'agents/support' },
          port: 'gateway',
          allowed: true,
        },
        { from: 'ingressController', to: { instance: 'agents/support' }, port: 'metrics', allowed: false },
        { from: { instance: 'agents/research' }, to: { cidr: '169.254.0.0/16' }, port: 'all', allowed: false },
      ],
    },

    staging: {
      cluster,
      argocd: { ...argocd, destination: { name: 'staging' } },
      operator: { values: { logLevel: 'debug', watchNamespaces: ['agents'] } },
      instanceDefaults: { namespace: 'agents', spec: everyAgent },
      instances: [
        {
          name: 'support',
          spec: {
            networking: servedAt('support.staging.example.com'),
            security: { networkPolicy: { allowedIngressNamespaces: ['ingress-nginx'] } },
          },
        },
        {
          // The operator makes this one's policy, to try out what a new release of it does.
          name: 'sandbox',
          policy: 'operator',
          spec: { config: localModels, security: { networkPolicy: { allowedIngressNamespaces: ['portal'] } } },
          supplementalPolicies: [modelServer],
          waive: [{ rule: 'allowlists-grant-metrics', reason: 'The portal may read the metrics of a sandbox.' }],
        },
      ],
    },
  },
});
