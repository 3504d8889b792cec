import { described, flag, object } from '../../../kube/schema/build';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND } from '../../kinds';
import { resources, sidecarImage } from '../../schema/containers';
import type { AddedField, AddedFields } from '../changes';

const uvImage: AddedField = {
  path: ['runtimeDeps', 'uvImage'],
  schema: described(
    "The image that installs uv and Python. An instance's replaces the cluster's as a whole.",
    sidecarImage('ghcr.io/astral-sh/uv', '0.6-bookworm-slim'),
  ),
};

const collector = object('The sidecar that turns what the agent reports into Prometheus metrics.', {
  image: sidecarImage('otel/opentelemetry-collector', '0.120.0'),
  resources,
});

export const spec: AddedFields = {
  [INSTANCE_KIND]: [
    {
      path: ['security', 'networkPolicy', 'allowSameNamespaceIngress'],
      schema: flag("Let pods in the instance's own namespace reach the application ports.", true),
      policyFeature: 'allowSameNamespaceIngress',
      isPolicyOnly: true,
    },
    {
      path: ['gateway', 'image'],
      schema: described("The proxy sidecar's image.", sidecarImage('docker.io/library/nginx', '1.27-alpine')),
    },
    { path: ['gateway', 'resources'], schema: described("The proxy sidecar's CPU and memory.", resources) },
    { path: ['observability', 'metrics', 'collector'], schema: collector },
    uvImage,
  ],
  [CLUSTER_DEFAULTS_KIND]: [uvImage],
};
