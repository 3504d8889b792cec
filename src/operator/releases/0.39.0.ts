import { posix } from 'node:path';
import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import { formatPath } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { valueAt } from '../../data/values';
import { choice, described, flag, list, object, text, textList, whenAbsent } from '../../kube/schema/build';
import { DATA_KEY } from '../../kube/schema/partial';
import { tcp, udp } from '../../network/policy';
import { may, READ } from '../chart/permissions';
import { ignored, type FieldFacts, type WrittenField } from '../fields/field';
import type { ClusterInstance } from '../instance';
import { INSTANCE_KIND } from '../kinds';
import { hasMetrics } from '../pods';
import { inPod, resources, secretReference, sidecarImage } from '../schema/shared-fields';
import { workspacesOf } from '../workspaces';
import { OTEL_SETTINGS, otelBlock } from './0.38.3';
import type { AddedFields, ReleaseChanges, ReleaseRule } from './changes';

const metricsIngress = object(
  'Who may reach the metrics port. The application allowlists do not grant it.',
  {
    from: whenAbsent(
      '`None` under `policy: static`, unless `allowSameNamespaceIngress` is true, and otherwise `SameNamespace`',
      choice(
        "The instance's namespace, the peers listed here and nobody else, or nobody.",
        ['SameNamespace', 'AllowedPeers', 'None'],
        'SameNamespace',
      ),
    ),
    allowedNamespaces: textList('Namespaces to admit, under AllowedPeers.', 'namespace'),
    allowedCIDRs: textList('Address ranges to admit, under AllowedPeers.', 'cidr'),
    podSelector: described(
      'Narrows allowedNamespaces to these pods. It does not narrow the ranges.',
      k8s.LabelSelector,
    ),
  },
  { typeName: 'MetricsIngress', unsafeIfBlank: ['from', 'podSelector'] },
);

const netbird = object('Access to the agent over a NetBird network.', {
  enabled: flag('Run NetBird.', false),
  image: sidecarImage('docker.io/netbirdio/netbird', 'latest'),
  resources,
  hostname: text("The peer's name. The instance's, if left out."),
  managementURL: text("A management server of your own. NetBird's hosted one, if left out."),
  setupKeySecretRef: secretReference(
    'The Secret that holds the setup key. Each new pod enrols again, so the key must be reusable.',
  ),
  setupKeySecretKey: text('The key in that Secret.', { default: 'setupkey', ...inPod(DATA_KEY) }),
});

const UPDATE_POLICIES = ['CreateOnly', 'Replace'];
const FILE_UPDATE_POLICY =
  "`Replace` makes the files follow Git: an edit overwrites the agent's copy at its next start. `CreateOnly` makes them seeds, which are written only where the volume lacks them. Editing a file is an error until this is set.";

const ONLY_SEEDS = {
  value: 'CreateOnly',
  reason: 'This operator takes only CreateOnly, since it never rewrites a file. Replace makes a file follow Git.',
};

const managedFiles = list(
  'Seeded files that have an update policy of their own.',
  object(
    'One file.',
    {
      path: text('Its path in the workspace.', { minLength: 1, maxLength: 253, pattern: '^[^/].*$' }),
      updatePolicy: choice('Whether it follows its source.', UPDATE_POLICIES, 'Replace'),
    },
    { required: ['path'] },
  ),
  { maxItems: 50 },
);

const spec: AddedFields = {
  [INSTANCE_KIND]: [
    {
      path: ['networking', 'metricsIngress'],
      schema: metricsIngress,
      policyFeature: 'metricsIngress',
      isPolicyOnly: true,
    },
    { path: ['netbird'], schema: netbird, policyFeature: 'netbird' },
    {
      path: ['workspace', 'fileUpdatePolicy'],
      schema: choice(FILE_UPDATE_POLICY, UPDATE_POLICIES, 'CreateOnly'),
      earlier: ONLY_SEEDS,
    },
    { path: ['workspace', 'managedFiles'], schema: managedFiles },
    {
      path: ['workspace', 'additionalWorkspaces', 'fileUpdatePolicy'],
      schema: choice(`${FILE_UPDATE_POLICY} The main workspace's, if left out.`, UPDATE_POLICIES),
      earlier: ONLY_SEEDS,
    },
    { path: ['workspace', 'additionalWorkspaces', 'managedFiles'], schema: managedFiles },
  ],
};

const workspaceFile = object(
  'One file.',
  {
    path: text('Its path in the workspace.'),
    workspace: text('The additional workspace that holds it.'),
    updatePolicy: choice('The policy in force.', UPDATE_POLICIES),
    sourceHash: text('A hash of its source.'),
  },
  { required: ['path', 'updatePolicy'] },
);

const status: AddedFields = {
  [INSTANCE_KIND]: [
    { path: ['managedResources', 'serviceMonitor'], schema: text("The object's name.") },
    { path: ['managedResources', 'workspaceFiles'], schema: list('Files that the operator seeds.', workspaceFile) },
  ],
};

/** With both meshes on, Tailscale wins. */
export function runsNetbird({ netbird, tailscale }: InstanceSpec): boolean {
  return netbird?.enabled === true && !tailscale?.enabled;
}

const OPERATOR_FILES = ['ENVIRONMENT.md', 'BOOTSTRAP.md', 'SELFCONFIG.md', 'selfconfig.sh'];

/** A workspace's ConfigMap may lie outside the render, so with one, any path may name a file. */
function namesNoFile({ spec }: ClusterInstance, { path, value }: WrittenField): boolean {
  const workspace = valueAt(spec, path.slice(0, -3));
  const isSeeded = valueAt(workspace, ['initialFiles', posix.normalize(String(value))]) !== undefined;
  return !isSeeded && !valueAt(workspace, ['configMapRef']) && !OPERATOR_FILES.includes(String(value));
}

const fields: FieldFacts<ClusterInstance> = {
  readers: { NetworkPolicy: ['networking.metricsIngress'] },
  ignored: [
    ignored(
      'networking.metricsIngress.*',
      ({ spec }) => spec.security?.networkPolicy?.enabled === false,
      'while security.networkPolicy.enabled is false',
    ),
    ignored(
      'networking.metricsIngress.*',
      ({ spec }) => !hasMetrics(spec),
      'while observability.metrics.enabled is false',
    ),
    ignored(
      'networking.metricsIngress.{allowedNamespaces,allowedCIDRs,podSelector}',
      (_, { parent }) => parent.from !== 'AllowedPeers',
      'unless metricsIngress.from is AllowedPeers',
    ),
    ignored(
      'networking.metricsIngress.podSelector',
      ({ spec }) => !spec.networking?.metricsIngress?.allowedNamespaces?.length,
      'without allowedNamespaces, which is all that it narrows',
    ),
    ignored('netbird.setupKeySecretKey', (_, { parent }) => !parent.setupKeySecretRef, 'without setupKeySecretRef'),
    ignored('**.managedFiles.path', namesNoFile, "because the workspace's initialFiles has no file of that path", {
      fix: 'Correct the path, or add the file.',
    }),
  ],
};

const twoMeshes: ReleaseRule = {
  id: 'two-meshes',
  severity: 'warning',
  description: 'Tailscale and NetBird are both enabled. The operator runs Tailscale, and leaves NetBird out.',
  check({ spec }, report) {
    if (!spec.netbird?.enabled || runsNetbird(spec)) return;
    report(
      ['spec', 'netbird', 'enabled'],
      'spec.netbird.enabled has no effect beside spec.tailscale.enabled: the operator runs one mesh, and Tailscale wins. Turn one of them off.',
    );
  },
};

const managedFilePath: ReleaseRule = {
  id: 'managed-file-path',
  severity: 'warning',
  description: "A path in a workspace's `managedFiles` leads out of the workspace, or is listed twice.",
  check({ spec }, report) {
    for (const [workspace, { managedFiles = [] }] of workspacesOf(spec)) {
      const earlier = new Set<string>();
      managedFiles.forEach(({ path }, index) => {
        const [file, at] = [posix.join(path, '.'), [...workspace, 'managedFiles', index, 'path']];
        const start = `${formatPath(at)}: ${quote(path)}`;
        if (file === '.' || file.split('/')[0] === '..')
          report(at, `${start} is not a file inside the workspace. Write its path from the top of the workspace.`);
        else if (earlier.has(file)) report(at, `${start} is listed twice. Remove one.`);
        earlier.add(file);
      });
    }
  },
};

const netbirdCannotStart: ReleaseRule = {
  id: 'netbird-cannot-start',
  severity: 'warning',
  description:
    "In 0.39 and 0.40, NetBird's sidecar has a read-only root file system, which is where the stock image creates its socket and its log. This is read from the operator's source, which moves both after 0.40.",
  check({ spec }, report, version) {
    if (!runsNetbird(spec)) return;
    report(
      ['spec', 'netbird', 'enabled'],
      `Operator ${version} runs NetBird on a read-only file system, where its stock image cannot create its socket or its log, so the pod is never ready. Use an image that keeps both in /tmp/netbird, and waive this.`,
    );
  },
};

const netbirdOutsideRegistry: ReleaseRule = {
  id: 'netbird-outside-registry',
  severity: 'warning',
  description: "`registry` redirects the pod's other images and not NetBird's, which is still pulled from Docker Hub.",
  misses: ['repository'],
  check({ spec, clusterDefaults }, report) {
    if (!runsNetbird(spec) || spec.netbird?.image?.repository || !(spec.registry ?? clusterDefaults?.registry)) return;
    report(
      ['spec', 'netbird', 'enabled'],
      "The operator does not apply registry to NetBird's image, so nodes would pull it from Docker Hub. Name your mirror's copy in spec.netbird.image.repository.",
    );
  },
};

export const release: ReleaseChanges = {
  version: '0.39.0',
  spec,
  status,
  fields,
  mesh: {
    name: 'NetBird',
    field: 'netbird',
    secretField: 'setupKeySecretRef',
    isSecretWatched: false,
    followsRegistry: false,
    mounts: { 'netbird-state': '/tmp/netbird' },
    services: { NetBird: ['*.netbird.io', '*.relay.netbird.io'] },
    urlField: 'managementURL',
    otherwise: 'the pod never joins the mesh',
    ports: [tcp(33073), tcp(10000), udp(3478), udp(51820)],
    policyFeature: 'netbird',
  },
  deletesServiceMonitor: true,
  // In its own namespace it now watches only Secrets, and the chart grants that.
  permissions: { inOwnNamespace: [may(READ, '', 'secrets')] },
  // It adds the keys that the user's own `diagnostics.otel` lacks. Earlier releases left such a block alone.
  agentConfig: {
    drops: [otelBlock],
    adds: Object.entries({ enabled: true, ...OTEL_SETTINGS }).map(([key, value]) => ({
      path: [...otelBlock.path, key],
      value,
      applies: hasMetrics,
    })),
  },
  rules: [managedFilePath, twoMeshes, netbirdCannotStart, netbirdOutsideRegistry],
};
