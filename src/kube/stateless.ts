import { groupOf, type KubeObject } from './object';

/** API groups whose objects are only settings, or run pods whose claims are judged apart. */
const GROUPS = [
  'admissionregistration.k8s.io',
  'apiregistration.k8s.io',
  'apps',
  'autoscaling',
  'autoscaling.k8s.io',
  'batch',
  'cert-manager.io',
  'cilium.io',
  'constraints.gatekeeper.sh',
  'coordination.k8s.io',
  'crd.projectcalico.org',
  'discovery.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'gateway.envoyproxy.io',
  'gateway.networking.k8s.io',
  'k8s.ovn.org',
  'keda.sh',
  'kyverno.io',
  'mutations.gatekeeper.sh',
  'networking.gke.io',
  'networking.istio.io',
  'networking.k8s.aws',
  'networking.k8s.io',
  'node.k8s.io',
  'openclaw.rocks',
  'policies.kyverno.io',
  'policy',
  'policy.linkerd.io',
  'policy.networking.k8s.io',
  'projectcalico.org',
  'rbac.authorization.k8s.io',
  'route.openshift.io',
  'scheduling.k8s.io',
  'secrets-store.csi.x-k8s.io',
  'security.istio.io',
  'storage.k8s.io',
  'telemetry.istio.io',
  'templates.gatekeeper.sh',
  'traefik.containo.us',
  'traefik.io',
];

/** By group, where other kinds of that group can hold data. */
const KINDS = new Map([
  [
    '',
    [
      'ConfigMap',
      'Endpoints',
      'LimitRange',
      'Pod',
      'ReplicationController',
      'ResourceQuota',
      'Secret',
      'Service',
      'ServiceAccount',
    ],
  ],
  ['argoproj.io', ['AppProject', 'Rollout']],
  ['bitnami.com', ['SealedSecret']],
  ['cloud.google.com', ['BackendConfig']],
  ['external-secrets.io', ['ClusterExternalSecret', 'ClusterSecretStore', 'ExternalSecret', 'SecretStore']],
  ['monitoring.coreos.com', ['AlertmanagerConfig', 'PodMonitor', 'Probe', 'PrometheusRule', 'ServiceMonitor']],
]);

/** Whether an object is known to hold nothing that Git cannot bring back. Any other kind may be a database. */
export function isStateless(object: KubeObject): boolean {
  const group = groupOf(object);
  return KINDS.get(group)?.includes(object.kind) ?? GROUPS.includes(group);
}
