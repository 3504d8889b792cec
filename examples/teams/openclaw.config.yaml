# The platform team's file. Each product team keeps its agents in a folder of its own.
environments:
  prod:
    # Installed by other means, which keeps this example's dist/ short.
    operator: { install: false, version: 0.40.0 }
    argocd: { repoURL: https://git.example.com/platform/agents.git, path: examples/teams/dist }
    instanceDefaults:
      # The default also opens DNS on link-local addresses, which no-metadata forbids.
      egress: { dns: cluster }
      spec:
        image: { repository: registry.example.com/openclaw, tag: 2026.9.6 }
        envFrom: [{ secretRef: { name: model-keys } }]
    namespaces:
      support-agents: { defaultDeny: true }
      research-agents: { defaultDeny: true }
    teams:
      support: { namespaces: [support-agents], files: [teams/support/*.yaml] }
      research: { namespaces: [research-agents], files: [teams/research/*.yaml] }
    # A team cannot open a link-local address, nor waive that itself.
    waive:
      - rule: team-ceiling
        instance: research-agents/inventory
        path: supplementalPolicies
        reason: It lists the account's machines.
    guardrails:
      - name: no-metadata
        reason: Cloud credentials are served there.
        deny: { to: { cidr: 169.254.0.0/16 }, port: all }
        except: [{ instance: research-agents/inventory, reason: It lists the account's machines. }]
      - name: own-registry
        reason: Images are scanned there.
        # spec.registry would replace the registry of the image.
        require: object.spec.image.repository.startsWith('registry.example.com/') && !has(object.spec.registry)
      - name: no-secrets-in-git
        reason: The repository is readable by the whole company.
        rules: [plain-text-secret]
