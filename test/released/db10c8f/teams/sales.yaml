instances:
  - name: leads
    egress: { dns: cluster, https: [needed, { host: crm.example.com }] }
    spec: { envFrom: [] }
waive:
  - { rule: no-provider-key, instance: sales/leads, reason: It is given its key by hand. }
