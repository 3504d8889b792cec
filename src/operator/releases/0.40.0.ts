import { series } from '../../data/findings/wording';
import { valueAt } from '../../data/values';
import { described, flag, object, whenAbsent } from '../../kube/schema/build';
import { CLUSTER_DEFAULTS_KIND, INSTANCE_KIND } from '../kinds';
import { resources, sidecarImage } from '../schema/shared-fields';
import { BROWSER_PROFILES, retiredBrowserKeys, retiredKeys } from './0.38.3';
import type { AddedField, AddedFields, ReleaseChanges, ReleaseRule } from './changes';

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

const spec: AddedFields = {
  [INSTANCE_KIND]: [
    {
      path: ['security', 'networkPolicy', 'allowSameNamespaceIngress'],
      schema: whenAbsent(
        'false under `policy: static`, and true under `policy: operator`',
        flag("Let pods in the instance's own namespace reach the application ports.", true),
      ),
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

const browserNeedsColor: ReleaseRule = {
  id: 'browser-needs-color',
  severity: 'error',
  description:
    'With Chromium, the operator adds two browser profiles to the config. From 0.40 it gives them no `color`, which agents before 2026.8.1 require, so the agent exits as it starts. It is a warning where a color may come from outside the render.',
  agents: { before: '2026.8.1' },
  check({ spec, agentConfig }, report, version) {
    if (!spec.chromium?.enabled) return;
    const missing = BROWSER_PROFILES.map((profile) => ['browser', 'profiles', profile, 'color'])
      .filter((path) => valueAt(agentConfig, path) === undefined)
      .map((path) => path.join('.'));
    if (missing.length === 0) return;
    const mayBeElsewhere = !agentConfig || spec.config?.mergeMode === 'merge';
    report(
      ['spec', 'chromium', 'enabled'],
      `Operator ${version} adds browser profiles with no color, and an agent before 2026.8.1 does not start without one. Move spec.image.tag to 2026.8.1 or later, or set ${series(missing, 'and')} in the agent's config, such as to "#4285F4".`,
      mayBeElsewhere ? 'warning' : 'error',
    );
  },
};

export const release: ReleaseChanges = {
  version: '0.40.0',
  spec,
  agentConfig: { drops: retiredKeys },
  rules: [browserNeedsColor],
  fixes: [retiredBrowserKeys],
};
