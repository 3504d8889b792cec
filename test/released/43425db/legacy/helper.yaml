apiVersion: openclaw.rocks/v1alpha1
kind: OpenClawInstance
metadata: { name: helper, namespace: legacy }
spec:
  config: { configMapRef: { name: helper-settings } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: helper-settings, namespace: legacy }
data: { openclaw.json: '{}' }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: helper-from-batch, namespace: legacy }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: openclaw, app.kubernetes.io/instance: helper } }
  policyTypes: [Ingress]
  ingress:
    - from: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: batch } } }]
      ports: [{ port: 18790 }]
