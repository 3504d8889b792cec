# Written for db10c8f, which rendered the dist/ beside it. Neither is ever updated.
environments:
  prod:
    operator: { version: 0.40.0, install: false }
    cluster: { hostEgress: cilium }
    createNamespaces: false
    instanceDefaults:
      egress: { dns: cluster, https: [needed, { host: '*.example.org' }] }
      spec:
        image: { tag: 2026.6.1 }
        envFrom: [{ secretRef: { name: model-keys } }]
        config: { raw: { agents: { defaults: { model: { primary: anthropic/claude-sonnet-4-5 } } } } }
    instances:
      - name: helpdesk
        movedFrom: agents/support
        namespace: agents
        supplementalPolicies:
          - { name: portal, ingress: [{ from: [{ namespace: portal }], ports: [gateway] }] }
    teams:
      sales: { namespaces: [sales], files: [teams/sales.yaml] }
    guardrails:
      - name: no-metadata
        reason: Cloud credentials are served there.
        deny: { to: { cidr: 169.254.0.0/16 }, port: 80 }
      - name: has-keys
        reason: Keys are rotated through Secrets.
        require: has(object.spec.envFrom) && size(object.spec.envFrom) > 0
        except: [{ instance: sales/leads, reason: It moves next quarter. }]
      - name: no-secrets-in-git
        reason: Audit.
        rules: [plain-text-secret]
