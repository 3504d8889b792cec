# Written for 43425db, which rendered the dist/ beside it. Neither is ever updated.
x-cluster: &cluster
  ingressController: { namespace: ingress-nginx, podLabels: { app.kubernetes.io/name: ingress-nginx } }
  prometheus: { namespace: monitoring }
  dns: { namespace: kube-system, podLabels: { k8s-app: coredns } }
  apiServer: { cidrs: [10.0.0.10/32, 10.0.0.11/32], port: 6443 }
  podCIDRs: [10.244.0.0/16]
  serviceCIDRs: [10.96.0.0/12]

environments:
  prod:
    operator:
      version: 0.38.3
      release: claw
      namespace: platform
      values:
        replicaCount: 2
        logLevel: debug
        image: { repository: registry.example.com/openclaw-operator, pullPolicy: Always }
        imagePullSecrets: [{ name: registry }]
        serviceAccount: { annotations: { example.com/owner: platform } }
        podAnnotations: { example.com/tier: control }
        podLabels: { team: platform }
        resources: { limits: { cpu: null, memory: 512Mi } }
        nodeSelector: { kubernetes.io/os: linux }
        tolerations: [{ key: platform, operator: Exists }]
        metrics: { serviceMonitor: { enabled: true, interval: 30s } }
        otlp: { enabled: true, endpoint: 'otel.monitoring:4317' }
        crds: { install: false }
    cluster: *cluster
    argocd:
      repoURL: https://git.example.com/platform/agents.git
      revision: main
      path: clusters/dist
      project: agents
      prefix: claw
      namespace: gitops
      destination: { name: prod }
      retiring:
        namespaces: [former]
        kinds: [{ group: batch, kind: CronJob }]
        clusterKinds: [{ group: storage.k8s.io, kind: StorageClass }]
    clusterDefaults: { env: [{ name: TZ, value: UTC }] }
    namespaces:
      agents: { labels: { team: support }, annotations: { example.com/owner: support } }
      lab: { prune: true }
      legacy: { create: false }
    instanceDefaults:
      namespace: agents
      spec:
        image: { tag: 2026.6.1 }
        envFrom: [{ secretRef: { name: model-keys } }]
      supplementalPolicies:
        - name: otel
          egress: [{ to: [{ namespace: monitoring, podLabels: { app: otel } }], ports: [4317] }]
    instances:
      - name: support
        labels: { tier: gold }
        annotations: { example.com/runbook: support }
        egress: { dns: cluster, https: public, apiServer: cluster }
        spec:
          selfConfigure: { enabled: true, allowedActions: [skills] }
          chromium: { enabled: true }
          storage: { persistence: { size: 20Gi } }
          workspace: { initialFiles: { NOTES.md: "# Notes\nBe brief.\n" } }
          config: { raw: { agents: { defaults: { model: { primary: anthropic/claude-sonnet-4-5 } } } } }
          observability: { metrics: { serviceMonitor: { enabled: true } } }
          networking:
            ingress:
              enabled: true
              className: nginx
              hosts: [{ host: support.example.com }]
              tls: [{ hosts: [support.example.com], secretName: support-tls }]
            metricsIngress: { from: AllowedPeers, allowedNamespaces: [monitoring] }
          security:
            networkPolicy:
              allowSameNamespaceIngress: false
              allowedIngressNamespaces: [ingress-nginx]
              allowedEgressCIDRs: [198.51.100.0/24]
              additionalEgress: [{ to: [{ ipBlock: { cidr: 10.30.0.0/24 } }], ports: [{ port: 5432 }] }]
        supplementalPolicies:
          - name: portal
            ingress:
              - { from: [{ namespace: portal, podLabels: { app: web } }], ports: [gateway, canvas] }
              - { from: [{ namespaces: [shop, crm] }, { namespaceLabels: { trusted: 'true' } }], ports: [gateway] }
          - name: peers
            egress:
              - { to: [{ instance: agents/research }], ports: [gateway] }
              - { to: [{ cidr: 10.40.0.0/16, except: [10.40.1.0/24] }], ports: [8000-8100, 514/UDP] }
              - { to: [{ podLabels: { app: cache } }], ports: all }
      - name: research
        application: research
        egress: { dns: [{ cidr: 10.0.0.53/32 }], https: [{ cidr: 203.0.113.0/24 }] }
        supplementalPolicies:
          - { name: otel, enabled: false }
      - name: sandbox
        namespace: lab
        policy: operator
        prune: true
        spec: { security: { networkPolicy: { allowedIngressNamespaces: [portal] } } }
        waive: [{ rule: allowlists-grant-metrics, reason: The portal may read the metrics of a sandbox. }]
    include: [legacy/*.yaml, '!legacy/draft.yaml']
    expect:
      - { from: 'portal:app=web', to: { instance: agents/support }, port: gateway, allowed: true }
      - { from: ingressController, to: agents/support, port: metrics, allowed: false }
      - { from: { instance: agents/support }, to: { cidr: 169.254.0.0/16 }, port: all, allowed: false }

  edge:
    operator: { install: false }
    createNamespaces: false
    instances:
      - { name: kiosk, namespace: agents, spec: { image: { tag: 2026.6.1 } } }
    waive:
      - { rule: no-provider-key, instance: agents/kiosk, reason: It is given its key by hand. }

  plain:
    instances:
      - { name: assistant, namespace: agents, spec: { envFrom: [{ secretRef: { name: model-keys } }] } }
    operator: { values: { watchNamespaces: [agents], crds: { install: false } } }
