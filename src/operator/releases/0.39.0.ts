import { posix } from 'node:path';
import * as k8s from '../../../imports/k8s-schemas';
import type { InstanceSpec } from '../../../imports/openclaw';
import { formatPath, type Path } from '../../data/findings/place';
import { quote } from '../../data/findings/wording';
import { choice, described, flag, list, object, text, textList } from '../../kube/schema/build';
import { may, READ } from '../chart/permissions';
import { INSTANCE_KIND } from '../kinds';
import { resources, sidecarImage } from '../schema/containers';
import { hasMetrics, OTEL_SETTINGS, otelBlock } from './0.38.3';
import type { AddedFields, ReleaseChanges, ReleaseRule } from './changes';

const metricsIngress = object(
  'Who may reach the metrics port. The application allowlists do not grant it.',
  {
    from: choice(
      "The instance's namespace, the peers listed here and nobody else, or nobody.",
      ['SameNamespace', 'AllowedPeers', 'None'],
      'SameNamespace',
    ),
    allowedNamespaces: textList('Namespaces to admit, under AllowedPeers.', 'namespace'),
    allowedCIDRs: textList('Address ranges to admit, under AllowedPeers.', 'cidr'),
    podSelector: described(
      'Narrows allowedNamespaces to these pods. It does not narrow the ranges.',
      k8s.LabelSelector,
    ),
  },
  { typeName: 'MetricsIngress', warnIfBlank: ['from', 'podSelector'] },
);

const netbird = object('Access to the agent over a NetBird network.', {
  enabled: flag('Run NetBird.', false),
  image: sidecarImage('docker.io/netbirdio/netbird', 'latest'),
  resources,
  hostname: text("The peer's name. The instance's, if left out."),
  managementURL: text("A management server of your own. NetBird's hosted one, if left out."),
  setupKeySecretRef: described(
    'The Secret that holds the setup key. Each new pod enrols again, so the key must be reusable.',
    k8s.LocalObjectReference,
  ),
  setupKeySecretKey: text('The key in that Secret.', { default: 'setupkey' }),
});

const UPDATE_POLICIES = ['CreateOnly', 'Replace'];
const FILE_UPDATE_POLICY = 'Whether a seeded file is written once, or again at each start after its source changed.';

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

export const spec: AddedFields = {
  [INSTANCE_KIND]: [
    {
      path: ['networking', 'metricsIngress'],
      schema: metricsIngress,
      policyFeature: 'metricsIngress',
      isPolicyOnly: true,
    },
    { path: ['netbird'], schema: netbird, policyFeature: 'netbird' },
    { path: ['workspace', 'fileUpdatePolicy'], schema: choice(FILE_UPDATE_POLICY, UPDATE_POLICIES, 'CreateOnly') },
    { path: ['workspace', 'managedFiles'], schema: managedFiles },
    {
      path: ['workspace', 'additionalWorkspaces', 'fileUpdatePolicy'],
      schema: choice(`${FILE_UPDATE_POLICY} The main workspace's, if left out.`, UPDATE_POLICIES),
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

export const status: AddedFields = {
  [INSTANCE_KIND]: [
    { path: ['managedResources', 'serviceMonitor'], schema: text("The object's name.") },
    { path: ['managedResources', 'workspaceFiles'], schema: list('Files that the operator seeds.', workspaceFile) },
  ],
};

/** With both meshes on, Tailscale wins. */
export function runsNetbird({ netbird, tailscale }: InstanceSpec): boolean {
  return netbird?.enabled === true && !tailscale?.enabled;
}

// What this release adds to the webhook. It is still never registered, so the cluster takes all of these.

export const twoMeshes: ReleaseRule = {
  id: 'two-meshes',
  severity: 'warning',
  description: 'Tailscale and NetBird are both enabled. The operator runs Tailscale, and leaves NetBird out.',
  check({ spec, origin }, report) {
    if (!spec.netbird?.enabled || runsNetbird(spec)) return;
    report(
      origin('netbird', 'enabled'),
      'spec.netbird.enabled has no effect beside spec.tailscale.enabled: the operator runs one mesh, and Tailscale wins. Turn one of them off.',
    );
  },
};

export const netbirdWithoutKey: ReleaseRule = {
  id: 'netbird-without-key',
  severity: 'warning',
  description: 'NetBird is enabled and names no Secret with a setup key, so the pod cannot join the network.',
  misses: ['setupKeySecretRef'],
  check({ spec, origin }, report) {
    if (!runsNetbird(spec) || spec.netbird?.setupKeySecretRef?.name) return;
    report(
      origin('netbird', 'enabled'),
      'NetBird has no setup key, so the pod cannot join the network. Name a Secret with a reusable key in spec.netbird.setupKeySecretRef.',
    );
  },
};

function pathFault(cleaned: string, earlier: ReadonlySet<string>): string | undefined {
  if (cleaned === '.' || cleaned === '..' || cleaned.startsWith('../'))
    return 'is not a file inside the workspace. Write its path from the top of the workspace.';
  return earlier.has(cleaned) ? 'is listed twice. Remove one.' : undefined;
}

export const managedFilePath: ReleaseRule = {
  id: 'managed-file-path',
  severity: 'warning',
  description: "A path in a workspace's `managedFiles` leads out of the workspace, or is listed twice.",
  check({ spec: { workspace }, origin }, report) {
    if (!workspace) return;
    [workspace, ...(workspace.additionalWorkspaces ?? [])].forEach(({ managedFiles = [] }, position) => {
      const parent: Path = position === 0 ? ['workspace'] : ['workspace', 'additionalWorkspaces', position - 1];
      const earlier = new Set<string>();
      managedFiles.forEach(({ path }, index) => {
        const cleaned = posix.join(path, '.');
        const fault = pathFault(cleaned, earlier);
        const at = [...parent, 'managedFiles', index, 'path'];
        if (fault !== undefined) report(origin(...at), `spec.${formatPath(at)}: ${quote(path)} ${fault}`);
        earlier.add(cleaned);
      });
    });
  },
};

export const serviceMonitorDeleted: ReleaseRule = {
  id: 'service-monitor-deleted',
  severity: 'warning',
  description:
    'From 0.39, the operator deletes a ServiceMonitor that is named as an instance, whoever made it, unless the instance asks for one.',
  check({ name, spec, version, originOf }, report) {
    // Where the instance asks for one, derived-name reports the clash on every release.
    if (spec.observability?.metrics?.serviceMonitor?.enabled) return;
    const monitor = originOf('ServiceMonitor', name);
    if (!monitor) return;
    report(
      monitor('metadata', 'name'),
      `Operator ${version} deletes any ServiceMonitor that is named as the instance, so this one would go after each sync. Rename it, or remove it and set spec.observability.metrics.serviceMonitor.enabled.`,
    );
  },
};

export const netbirdCannotStart: ReleaseRule = {
  id: 'netbird-cannot-start',
  severity: 'warning',
  description:
    "In 0.39 and 0.40, NetBird's sidecar keeps its socket and log on a read-only file system, so its stock image probably cannot start. This was read from a later fix to the operator, and not seen in a cluster.",
  check({ spec, origin, version }, report) {
    if (!runsNetbird(spec)) return;
    report(
      origin('netbird', 'enabled'),
      `Operator ${version} runs NetBird with its socket and log on a read-only file system, so the sidecar probably cannot start, and the pod is then never ready. Try it on one instance, and waive this if it runs.`,
    );
  },
};

export const netbirdOutsideRegistry: ReleaseRule = {
  id: 'netbird-outside-registry',
  severity: 'warning',
  description: "`registry` redirects the pod's other images and not NetBird's, which is still pulled from Docker Hub.",
  misses: ['repository'],
  check({ spec, origin, clusterDefaults }, report) {
    if (!runsNetbird(spec) || spec.netbird?.image?.repository || !(spec.registry ?? clusterDefaults.registry)) return;
    report(
      origin('netbird', 'enabled'),
      "The operator does not apply registry to NetBird's image, so nodes would pull it from Docker Hub. Name your mirror's copy in spec.netbird.image.repository.",
    );
  },
};

export const release: ReleaseChanges = {
  version: '0.39.0',
  spec,
  status,
  // In its own namespace it now watches only Secrets, and the chart grants that.
  permissions: { inOwnNamespace: [may(READ, '', 'secrets')] },
  // It completes a block that the user began, which it used to leave alone.
  agentConfig: {
    drops: [otelBlock],
    adds: Object.entries({ enabled: true, ...OTEL_SETTINGS }).map(([key, value]) => ({
      path: [...otelBlock.path, key],
      value,
      applies: hasMetrics,
    })),
  },
  rules: [
    managedFilePath,
    netbirdWithoutKey,
    twoMeshes,
    netbirdCannotStart,
    netbirdOutsideRegistry,
    serviceMonitorDeleted,
  ],
};
